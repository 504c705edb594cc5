import type { Kubectl } from "../../../sandbox/clients/kubectl";
import { claimDirectory } from "../../../sandbox/faults";
import { WORKERS } from "../../../sandbox/node/addresses";

/** Returns the host's folder behind the new claim, which is bound to a worker at once, and not by its first pod. */
export async function addClaim(kubectl: Kubectl, name: string, storage = "1Gi") {
    const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } };
    const metadata = { name, annotations: { "volume.kubernetes.io/selected-node": WORKERS[0] } };
    await kubectl.apply({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec });
    await kubectl.run(["wait", `pvc/${name}`, "--for=jsonpath={.status.phase}=Bound"]);
    return claimDirectory(kubectl.namespace, name);
}
