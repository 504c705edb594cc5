import { waitFor } from "../support/wait";
import type { Kubectl } from "./kubectl";

/** With the restricted Pod Security Standard enforced. */
export async function addNamespace(kubectl: Kubectl): Promise<void> {
    const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
    await kubectl.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: kubectl.namespace, labels } });
    await kubectl.run(["wait", "--for=create", "serviceaccount/default"]);
}

/** Returns once its pods have gone, and with them its load on the machine. */
export async function removeNamespace(kubectl: Kubectl): Promise<void> {
    await kubectl.run(["delete", "namespace", kubectl.namespace, "--wait=false", "--ignore-not-found"]);
    await waitFor(`the pods of ${kubectl.namespace} to go`, 120, async () => {
        await kubectl.run(["delete", "pods", "--all", "--now", "--wait=false"]);
        return (await kubectl.list("pods")).length === 0;
    });
}
