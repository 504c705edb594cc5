import { IMAGES } from "../sandbox";
import type { Kubectl } from "../sandbox/clients/kubectl";
import { startPod } from "../sandbox/clients/pod";
import { containerPids, findPod } from "../sandbox/faults";

export async function pidOf(kubectl: Kubectl, pod: string, container: string): Promise<number> {
    return containerPids(await findPod(kubectl.namespace, pod), container)[0] ?? 0;
}

/** Starts a pod with a Node that does nothing, and returns its PID. */
export async function startBystander(kubectl: Kubectl, node?: string): Promise<number> {
    await startPod(kubectl, {
        name: "node",
        node,
        image: IMAGES.node,
        command: ["node", "-e", "setInterval(() => {}, 250)"],
    });
    return pidOf(kubectl, "node", "client");
}
