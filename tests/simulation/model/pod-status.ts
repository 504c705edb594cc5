// A pod's status, as its kubelet tells the API server.
import type { ContainerStatus, PodStatus } from "kubernetes-types/core/v1";
import { containerNames } from "../../../agent/contract/names";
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

const readiness = (ready: boolean) => [{ type: "Ready", status: ready ? "True" : "False" }];

function podStatus(world: World, { stage, address, containers, server }: Pod, ready: boolean): PodStatus {
    if (stage === "pending") return { conditions: [{ type: "PodScheduled", status: "False", message: "no node" }] };
    const initializing = stage === "initializing";
    return {
        podIP: address,
        conditions: readiness(ready),
        initContainerStatuses: initializing ? [statusOf(containerNames.initialize, containers.initialize, false)] : [],
        containerStatuses: [statusOf(world.servers.name, containers.server, server !== undefined)],
    };
}

/** Whether the API server has the pod as ready and not deleted, which Services and disruption budgets go by. */
export function isAvailable({ api }: World, { name }: Member): boolean {
    const { metadata, status } = api.find("pods", name) ?? {};
    return !metadata?.deletionTimestamp && status?.conditions?.[0]?.status === "True";
}

export function reportStatus(world: World, member: Member, pod: Pod): void {
    if (!world.apiUp) return;
    const { stage, server, containers, failedProbes } = pod;
    // The node controller marks the pods of a silent node as unready, and can tell nothing else of them.
    const silent = (!world.reachesApi(member) || member.kubeletDead === true) && stage !== "pending";
    const ready = server !== undefined && failedProbes < failureThreshold && (world.servers.isReady?.(member) ?? true);
    const digest = silent
        ? "silent"
        : `${stage} ${ready} ${!server} ${containers.initialize.starts} ${containers.server.starts}`;
    if (digest === pod.reported) return;
    pod.reported = digest;
    world.api.patch("pods", member.name, {
        status: silent ? { conditions: readiness(false) } : podStatus(world, pod, ready),
    });
}
