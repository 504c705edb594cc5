import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, TerminalError } from "../../agent/core/errors";
import { type Cluster, memberOf, nameOf, reread } from "../cluster";
import { isForbidden } from "../kubernetes/client";
import { agentPodsOf, type Line, linesOf, readLines, type Source, sourcesIn } from "../logs";
import { tell } from "../output";

interface LogsFlags {
    follow?: boolean;
    previous?: boolean;
    jobs?: boolean;
    container?: string;
    tail?: number;
    since?: number;
}

const defaultTail = 100;
const pollMs = 1000;

const labelOf = ({ pod, container }: Source): string => `${nameOf(pod)}/${container}`;
const print = (source: Source, { text }: Line): void => console.log(`[${labelOf(source)}] ${text}`);

/** Also follows the containers that start later, as those of a member that restarts. `printed` is by container id. */
async function follow(
    cluster: Cluster,
    findSources: () => Promise<Source[]>,
    printed: Map<string, string>,
    since: string,
): Promise<never> {
    const busy = new Set<string>();
    async function attach(source: Source): Promise<void> {
        const { id, running } = source;
        busy.add(id);
        const after = printed.get(id) ?? "";
        try {
            for await (const line of linesOf(cluster, source, { follow: "true", sinceTime: after || since })) {
                if (line.time <= after) continue;
                print(source, line);
                printed.set(id, line.time);
            }
            if (!running) return;
        } catch {
            // The next pass tries again, from the last line.
        }
        busy.delete(id);
    }
    for (;;) {
        for (const source of await findSources().catch(() => [])) if (!busy.has(source.id)) void attach(source);
        await sleep(pollMs);
    }
}

export async function logs(cluster: Cluster, given: string | undefined, flags: LogsFlags): Promise<number> {
    const member = given === undefined ? undefined : memberOf(cluster, "MEMBER", given);
    const { container, previous, since, tail = since === undefined ? defaultTail : undefined } = flags;
    const began = cluster.client.now().toISOString();
    async function allSources(current: Cluster): Promise<Source[]> {
        const members = [...current.pods.values()].filter((pod) => nameOf(pod) === (member ?? nameOf(pod)));
        return sourcesIn(flags.jobs ? await agentPodsOf(current) : members);
    }
    const isWanted = (source: Source): boolean =>
        source.container === (container ?? source.container) && (!previous || source.restarted);
    const all = await allSources(cluster);
    const sources = all.filter(isWanted);
    if (container !== undefined && all.length > 0 && !all.some((source) => source.container === container))
        throw new TerminalError(
            `--container is "${container}". Give one of: ${[...new Set(all.map((each) => each.container))].join(", ")}.`,
        );
    if (sources.length === 0) tell(previous ? "No container has restarted." : "No container has started.");

    const query = {
        ...(tail !== undefined && { tailLines: `${tail}` }),
        ...(since !== undefined && { sinceSeconds: `${since}` }),
        ...(previous && { previous: "true" }),
    };
    const results = await Promise.allSettled(sources.map((source) => readLines(cluster, source, query)));
    const lines = sources.flatMap((source, index) => {
        const result = results[index];
        return result?.status === "fulfilled" ? result.value.map((line) => ({ source, line })) : [];
    });
    const printed = new Map<string, string>();
    for (const { source, line } of lines.toSorted((a, b) => Date.parse(a.line.time) - Date.parse(b.line.time))) {
        print(source, line);
        printed.set(source.id, line.time);
    }
    for (const [index, result] of results.entries()) {
        const source = sources[index];
        if (result.status === "fulfilled" || !source) continue;
        if (isForbidden(result.reason)) throw result.reason;
        tell(`Cannot read the log of ${labelOf(source)}: ${messageOf(result.reason)}`);
    }
    if (flags.follow)
        return follow(cluster, async () => (await allSources(await reread(cluster))).filter(isWanted), printed, began);
    return results.length > 0 && results.every(({ status }) => status === "rejected") ? 1 : 0;
}
