import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { claimDirectory } from "../../../sandbox/faults";

/** Returns the host's folder behind the new claim. */
export async function addClaim(kubectl: Kubectl, name: string, storage = "1Gi") {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } };
    await kubectl.apply({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name }, spec });
    await kubectl.run(["wait", `pvc/${name}`, "--for=jsonpath={.status.phase}=Bound"]);
    return claimDirectory(kubectl.namespace, name);
}
