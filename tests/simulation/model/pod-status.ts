// A pod's status, as its kubelet tells the API server.
import type { ContainerStatus, PodStatus } from "kubernetes-types/core/v1";
import type { Container, Member, Pod } from "./member";
import type { World } from "./world";

const failureThreshold = 2;

function statusOf(name: string, { starts, startedAt, lastExit }: Container, running: boolean): ContainerStatus {
    const status = { name, image: "", imageID: "", ready: running, restartCount: Math.max(0, starts - 1) };
    if (running) return { ...status, state: { running: { startedAt: `second ${startedAt}` } } };
    if (!lastExit) return { ...status, state: { waiting: { reason: "PodInitializing" } } };
    if (starts === 1 || lastExit.exitCode === 0) return { ...status, state: { terminated: lastExit } };
    return { ...status, state: { waiting: { reason: "CrashLoopBackOff" } }, lastState: { terminated: lastExit } };
}

const condition = (type: string, holds: boolean) => ({ type, status: holds ? "True" : "False" });

const readiness = (ready: boolean, containersReady = ready) => [
    condition("Ready", ready),
    condition("ContainersReady", containersReady),
    condition("PodScheduled", true),
];

function podStatus(world: World, { nodeLost }: Member, pod: Pod, ready: boolean): PodStatus {
    const { stage, address, containers, server } = pod;
    if (stage === "pending") {
        const message = nodeLost ? "4 node(s) didn't match PersistentVolume's node affinity" : "no node";
        return { conditions: [{ ...condition("PodScheduled", false), message }] };
    }
    return {
        podIP: address,
        conditions: readiness(ready),
        containerStatuses: [statusOf(world.servers.name, containers.server, server !== undefined)],
    };
}

/** Whether the API server has the pod as ready and not deleted, which Services and disruption budgets go by. */
export function isAvailable({ api }: World, { name }: Member): boolean {
    const { metadata, status } = api.find("pods", name) ?? {};
    return !metadata?.deletionTimestamp && status?.conditions?.[0]?.status === "True";
}

export function reportStatus(world: World, member: Member, pod: Pod): void {
    if (!world.apiUp || world.orphans.includes(member)) return;
    const { stage, server, containers, failedProbes } = pod;
    // The node controller marks the pods of a silent node as unready, and can tell nothing else of them.
    const silent = (!world.reachesApi(member) || member.kubeletDead === true) && stage !== "pending";
    const ready = server !== undefined && failedProbes < failureThreshold && (world.servers.isReady?.(member) ?? true);
    const digest = silent ? "silent" : `${stage} ${ready} ${!server} ${containers.server.starts}`;
    if (digest === pod.reported) return;
    pod.reported = digest;
    const containersReady = world.api.get("pods", member.name).status?.conditions?.[1]?.status === "True";
    world.api.patch("pods", member.name, {
        status: silent ? { conditions: readiness(false, containersReady) } : podStatus(world, member, pod, ready),
    });
}
