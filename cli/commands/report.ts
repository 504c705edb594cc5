import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { create } from "tar";
import { version } from "../../package.json";
import { clusterLabel } from "../../agent/contract/metadata";
import { messageOf, TerminalError } from "../../agent/core/errors";
import { containersOf } from "../../agent/core/kubernetes/pods";
import { type Cluster, nameOf } from "../cluster";
import { agentPodsOf, readLines, sourcesIn } from "../logs";
import { tell } from "../output";
import { Redactor } from "../redact";
import { assess } from "../status/assess";
import { observe } from "../status/observe";
import { render } from "../status/render";

const tailLines = "5000";

/** Each file's content, by its path. What cannot be read is named in `missing.txt`. */
async function gather(cluster: Cluster): Promise<Map<string, string>> {
    const { client, engine } = cluster;
    // An earlier release ran mysqld in the init container `initialize` too.
    const redactor = new Redactor([engine.name, "initialize"]);
    const missing: string[] = [];
    const optional = <T>(what: string, reading: Promise<T[]>): Promise<T[]> =>
        reading.catch((error: unknown) => (missing.push(`${what}: ${messageOf(error)}`), []));

    const pods = [...cluster.pods.values(), ...(await optional("the agent's pods", agentPodsOf(cluster)))];
    const ownSources = sourcesIn(pods).filter(({ pod, container }) =>
        containersOf(pod).some((each) => each.name === container && redactor.isOwn(each)),
    );
    const readings = ownSources.flatMap((source) =>
        [false, ...(source.restarted ? [true] : [])].map(async (previous): Promise<[string, string]> => {
            const path = `logs/${nameOf(source.pod)}/${source.container}${previous ? ".previous" : ""}.log`;
            const lines = await optional(path, readLines(cluster, source, { tailLines, previous: `${previous}` }));
            return [path, lines.map(({ time, text }) => `${time} ${text}\n`).join("")];
        }),
    );
    const [seen, claims, allEvents, logs] = await Promise.all([
        observe(cluster),
        optional("claims", client.select("persistentvolumeclaims", `${clusterLabel}=${cluster.cluster}`)),
        optional("events", client.list("events", "")),
        Promise.all(readings),
    ]);
    const { jobs, cronJob, answers, now } = seen;
    const objects = { statefulsets: [cluster.statefulSet], pods, claims, jobs, cronjobs: cronJob ? [cronJob] : [] };
    const names = [...Object.values(objects).flat().map(nameOf), ...cluster.members];
    const events = allEvents.filter(({ involvedObject }) => names.includes(involvedObject.name ?? ""));
    const cleaned = Object.entries({ ...objects, events }).map(
        ([kind, list]) => [kind, redactor.object(list)] as const,
    );
    const status = assess(seen);
    const texts: [string, string][] = [
        ["status.txt", `Quorate ${version}, ${now.toISOString()}\n\n${render(status, now)}\n`],
        ["missing.txt", [...missing, ...seen.unread].map((line) => `${line}\n`).join("")],
        ...[...answers].map(([member, { metrics }]): [string, string] => [`metrics/${member}.txt`, metrics]),
        ...logs,
    ];
    for (const line of missing) tell(`Left out ${line}`);
    return new Map([
        ["status.json", redactor.json(status)],
        ["state.json", redactor.json(cluster.state)],
        ...cleaned.map(([kind, list]) => [`objects/${kind}.json`, redactor.json(list)] as const),
        ...texts.flatMap(([path, text]) => (text ? [[path, redactor.text(text)] as const] : [])),
    ]);
}

export async function report(cluster: Cluster, flags: { output?: string }): Promise<void> {
    const stem = `quorate-${cluster.cluster}-${cluster.client
        .now()
        .toISOString()
        .replace(/[-:]|\.\d+/g, "")}`;
    const file = flags.output ?? `${stem}.tar.gz`;
    if (existsSync(file) || !existsSync(dirname(resolve(file))))
        throw new TerminalError(`--output is "${file}". Give a file that does not exist, in a folder that does.`);
    const files = await gather(cluster);
    const folder = mkdtempSync(join(tmpdir(), "quorate-report-"));
    try {
        for (const [path, content] of files) {
            mkdirSync(dirname(join(folder, stem, path)), { recursive: true });
            writeFileSync(join(folder, stem, path), content);
        }
        await create({ file, cwd: folder, gzip: true, portable: true }, [stem]);
    } finally {
        rmSync(folder, { recursive: true });
    }
    console.log(file);
    tell(
        "It holds no password, key or query log. The servers' logs can name your tables, keys and rows, so look before you share it.",
    );
}
