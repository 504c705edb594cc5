import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { waitFor } from "../../../sandbox/support/wait";

/** Pods with these are evicted 5 s after Kubernetes gives their node up, and not after the usual 300. */
export const shortTolerations = ["not-ready", "unreachable"].map((taint) => ({
    key: `node.kubernetes.io/${taint}`,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 5,
}));

/** As before a node's upgrade. It respects disruption budgets, and leaves the node cordoned. */
export function drain(kubectl: Kubectl, worker: string) {
    return kubectl.run(["drain", worker, "--delete-emptydir-data", "--timeout=180s"]);
}

export async function readiness(kubectl: Kubectl, worker: string): Promise<string> {
    return (await kubectl.get<any>("node", worker)).status.conditions.find(({ type }) => type === "Ready").status;
}

/** Kubernetes takes about 50 s to decide so. */
export function becomesUnreachable(kubectl: Kubectl, worker: string) {
    return waitFor(`${worker} to be unreachable`, 90, async () => (await readiness(kubectl, worker)) === "Unknown");
}
