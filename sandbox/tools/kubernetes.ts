import { join } from "node:path";
import { buildStep, cacheEntry } from "../support/cache";
import type { Step } from "../support/progress";
import { installCondaPackages } from "./conda";

export const KUBERNETES_VERSION = "1.34.3";

// This etcd stores the control plane's objects, and is in no image.
const PACKAGES = [`kubernetes=${KUBERNETES_VERSION}`, "coredns=1.8.4", "etcd=3.4.16"];

const entry = cacheEntry("kubernetes", PACKAGES);
const prefix = "conda";

/** Holds kubectl, kubeadm and the nodes' daemons. */
export const kubernetesPrograms = join(entry, prefix, "bin");

export function kubernetesStep(): Step {
    return buildStep(`installing Kubernetes ${KUBERNETES_VERSION}`, entry, (folder) =>
        installCondaPackages(PACKAGES, join(folder, prefix), join(entry, prefix)),
    );
}
