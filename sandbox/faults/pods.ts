import { findCgroup, freeze, processesIn, setFrozen } from "../node/cgroups";
import type { Pod } from "./objects";

/** The host's PIDs of a container's processes, lowest first. */
export function containerPids(pod: Pod, container: string): number[] {
    const cgroup = findCgroup(pod.containerIds[container] ?? "");
    if (cgroup === undefined) {
        throw new Error(`The pod ${pod.name} has no running container ${container}.`);
    }
    return processesIn(cgroup).sort((a, b) => a - b);
}

export function killContainer(pod: Pod, container: string): void {
    for (const pid of containerPids(pod, container)) process.kill(pid, "SIGKILL");
}

/** Stops every process of a pod, like a hung machine whose kernel still acknowledges packets. */
export async function freezePod(pod: Pod): Promise<void> {
    const cgroup = findCgroup(`pod${pod.uid}`);
    if (cgroup === undefined) {
        throw new Error(`The pod ${pod.name} is not running.`);
    }
    await freeze(cgroup, `the pod ${pod.name}`);
}

/** Does nothing to a pod that is gone. */
export function thawPod(pod: Pod): void {
    const cgroup = findCgroup(`pod${pod.uid}`);
    if (cgroup !== undefined) {
        setFrozen(cgroup, false);
    }
}
