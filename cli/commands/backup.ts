import type { Job } from "kubernetes-types/batch/v1";
import type { Pod } from "kubernetes-types/core/v1";
import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { jobFrom } from "../../agent/backup/unasked";
import { messageOf, onChange, TerminalError } from "../../agent/core/errors";
import { endOf } from "../../agent/core/kubernetes/jobs";
import { isReady, summaryOf } from "../../agent/core/kubernetes/pods";
import { latestOf, refusalIn } from "../../agent/core/kubernetes/refusals";
import { type Cluster, nameOf, refuseWhileHibernating, suggest, suggestKubectl } from "../cluster";
import { mayPass } from "../kubernetes/client";
import { oneLine, tell } from "../output";
import { findCronJob } from "../status/observe";

/** Long enough for an autoscaler to bring a node. */
const mostStartSeconds = 600;
const pollMs = 1000;

/** Prints the logs of a Job's pods as they grow. It reads them anew each time, which survives any broken connection. */
class JobLog {
    private readonly lines = new Map<string, string[]>();

    constructor(private readonly cluster: Cluster) {}

    async follow(pod: Pod): Promise<void> {
        const [name, container = ""] = [nameOf(pod), pod.spec?.containers[0]?.name];
        const content = await this.cluster.client
            .log(name, { container })
            .then(text)
            .catch(() => "");
        const [printed, lines] = [this.lines.get(name) ?? [], content.split("\n").slice(0, -1)];
        const last = printed.at(-1);
        // The kubelet may have rotated the log, so the place is found by its line.
        const fresh = lines.slice(last === undefined ? 0 : lines.lastIndexOf(last) + 1);
        for (const line of fresh) tell(oneLine(line.replace(/^\d{4}-\S+Z /, "")));
        this.lines.set(name, [...printed, ...fresh].slice(-100));
    }

    get storedId(): string | undefined {
        return /Stored (\S+), taken from/.exec([...this.lines.values()].flat().join("\n"))?.[1];
    }
}

async function awaitJob(cluster: Cluster, name: string): Promise<string> {
    const { client } = cluster;
    const [log, show] = [new JobLog(cluster), onChange((state) => tell(oneLine(state)))];
    let ranAt = performance.now();
    const giveUp = async (job: Job, why: string): Promise<never> => {
        await client.delete("jobs", name, job.metadata?.uid);
        throw new TerminalError(`The backup could not start: ${why}`);
    };
    async function look(): Promise<string | undefined> {
        const job = await client.get("jobs", name);
        const pods = await client.select("pods", `batch.kubernetes.io/controller-uid=${job.metadata?.uid}`);
        const pending = pods.find(({ status }) => status?.phase === "Pending");
        for (const pod of pods) if (pod !== pending) await log.follow(pod);
        const end = endOf(job);
        if (end?.type === "Failed")
            throw new TerminalError(
                `The backup failed: ${end.message ?? ""}. See: ${suggestKubectl(cluster, `describe job ${name}`)}`,
            );
        if (end) return log.storedId ?? storedByEvent(cluster, pods);
        if (pods.length === 0) {
            const refusal = latestOf(
                await client.list("events", `involvedObject.uid=${job.metadata?.uid},reason=FailedCreate`),
            );
            if (refusal) await giveUp(job, `Kubernetes refuses its pod: ${refusalIn(refusal)}`);
        }
        if (pods.length > 0 && !pending) ranAt = performance.now();
        const { fault, state = "starting" } = pending ? summaryOf(pending, "") : {};
        if (pending) show(`The pod ${nameOf(pending)} waits: ${fault ?? state}`);
        if (performance.now() - ranAt > mostStartSeconds * 1000) await giveUp(job, fault ?? state);
        return undefined;
    }
    for (;;) {
        const id = await look().catch((error: unknown) => {
            if (!mayPass(error)) throw error;
            show(messageOf(error));
        });
        if (id) return id;
        await sleep(pollMs);
    }
}

/** For a pod whose log is out of reach, as when its node has gone. */
async function storedByEvent(cluster: Cluster, pods: Pod[]): Promise<string> {
    const events = await cluster.client.list("events", `involvedObject.name=${cluster.cluster},reason=BackupTaken`);
    const own = events.find(({ source }) => pods.some((pod) => nameOf(pod) === source?.host));
    const [, id] = /Stored (\S+),/.exec(own?.message ?? "") ?? [];
    if (!id)
        throw new TerminalError(
            `The backup is stored, but its id is out of reach. See: ${suggest(cluster, "backups")}`,
        );
    return id;
}

export async function backup(cluster: Cluster): Promise<void> {
    const { client, name } = cluster;
    refuseWhileHibernating(cluster);
    const cronJob = await findCronJob(cluster);
    if (!cronJob) throw new TerminalError(`${name} has no store for backups. Give it backup, and run pulumi up.`);
    if (![...cluster.pods.values()].some(isReady))
        throw new TerminalError(
            `No member of ${name} serves, so there is nothing to back up. See: ${suggest(cluster, "status")}`,
        );
    await client.require([
        ...["create", "get", "delete"].map((verb) => ({ verb, group: "batch", resource: "jobs" })),
        { verb: "get", resource: "pods", subresource: "log" },
        { verb: "list", resource: "events" },
    ]);
    const job = `${nameOf(cronJob)}-${randomBytes(3).toString("hex")}`;
    await client.create("jobs", jobFrom(cronJob, job, { "cronjob.kubernetes.io/instantiate": "manual" }));
    tell(`Started job/${job}. It goes on if this command is interrupted.`);
    console.log(await awaitJob(cluster, job));
}
