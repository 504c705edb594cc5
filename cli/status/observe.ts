// Gathers what `status` judges. All that may hang is asked at once, so that the answer takes one time limit at most.
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { Event, Pod } from "kubernetes-types/core/v1";
import { agentLabel } from "../../agent/contract/metadata";
import { claimName, containerNames } from "../../agent/contract/names";
import { messageOf } from "../../agent/core/errors";
import { whereaboutsOf } from "../../agent/core/kubernetes/lost-pods";
import { isRunning } from "../../agent/core/kubernetes/pods";
import { ApiError } from "../../agent/core/ports/kubernetes";
import { type Cluster, nameOf } from "../cluster";
import { isForbidden } from "../kubernetes/client";
import { readMetrics } from "../kubernetes/port-forward";
import { agentPodsOf } from "../logs";

/** `node` is a kubelet that is out of reach, and `forbidden` means that nobody was asked. */
export type Silence = "node" | "agent" | "forbidden";

export interface Answer {
    /** The sidecar's metrics and the server's, as far as they came. */
    metrics: string;
    /** Why the sidecar's did not, although it should be running. */
    silence?: Silence;
}

export interface Observation {
    cluster: Cluster;
    now: Date;
    answers: Map<string, Answer>;
    /** The Jobs of the agent, for updates and backups. */
    jobs: Job[];
    cronJob?: CronJob;
    /** Read only for a cluster with a proxy. */
    agentPods?: Pod[];
    /** Of the StatefulSet, the members and their claims. */
    warnings: Event[];
    /** What could not be read, and why. */
    unread: string[];
}

export async function askMember(
    { client, engine, timeoutMs }: Cluster,
    pod: Pod | undefined,
    unread?: Set<string>,
): Promise<Answer> {
    if (!pod?.spec?.nodeName) return { metrics: "" };
    if (whereaboutsOf(pod, client.now()).lost) return { metrics: "", silence: "node" };
    const ask = async (container: string, port: number | undefined): Promise<Answer> => {
        if (!port || !isRunning(pod, container)) return { metrics: "" };
        try {
            return { metrics: await readMetrics(client, nameOf(pod), port, timeoutMs) };
        } catch (error) {
            if (isForbidden(error))
                unread?.add("lag, disk use and certificates, for lack of the right to get and create pods/portforward");
            const unreachable =
                error instanceof ApiError && (error.status === 0 || /error dialing backend/.test(error.message));
            return { metrics: "", silence: isForbidden(error) ? "forbidden" : unreachable ? "node" : "agent" };
        }
    };
    const [sidecar, server] = await Promise.all([
        ask(containerNames.sidecar, engine.metricsPort),
        ask(engine.name, engine.serverMetricsPort),
    ]);
    return { ...sidecar, metrics: sidecar.metrics + server.metrics };
}

export async function askMembers(cluster: Cluster, unread?: Set<string>): Promise<Map<string, Answer>> {
    const answers = cluster.members.map(
        async (member) => [member, await askMember(cluster, cluster.pods.get(member), unread)] as const,
    );
    return new Map(await Promise.all(answers));
}

const runsAgentOf = ({ cluster }: Cluster, job: Job["spec"]): boolean =>
    job?.template.metadata?.labels?.[agentLabel] === cluster;

export async function findCronJob(cluster: Cluster): Promise<CronJob | undefined> {
    return (await cluster.client.select("cronjobs", "")).find(({ spec }) =>
        runsAgentOf(cluster, spec?.jobTemplate.spec),
    );
}

export async function observe(cluster: Cluster): Promise<Observation> {
    const { client, members } = cluster;
    const unread = new Set<string>();
    const optional = <T>(what: string, reading: Promise<T>): Promise<T | undefined> =>
        reading.catch((error: unknown) => void unread.add(`${what}: ${messageOf(error)}`));
    const [answers, jobs = [], cronJob, events = [], agentPods] = await Promise.all([
        askMembers(cluster, unread),
        optional("updates", client.select("jobs", "")),
        optional("backups", findCronJob(cluster)),
        optional("warnings", client.list("events", "type=Warning")),
        cluster.engine.proxiesOf?.(cluster.spec) && optional("proxies", agentPodsOf(cluster)),
    ]);
    const subjects = [cluster.cluster, ...members, ...members.map(claimName)];
    return {
        cluster,
        now: client.now(),
        answers,
        jobs: jobs.filter(({ spec }) => runsAgentOf(cluster, spec)),
        cronJob,
        agentPods,
        warnings: events.filter(({ involvedObject }) => subjects.includes(involvedObject.name ?? "")),
        unread: [...unread].toSorted(),
    };
}
