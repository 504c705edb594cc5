import { join } from "node:path";
import { buildStep, cacheEntry } from "../support/cache";
import type { Step } from "../support/progress";
import { installCondaPackages } from "./conda";
import type { GoModuleName } from "./go";

export const KUBERNETES_VERSION = "1.34.3";

const PACKAGES = [`kubernetes=${KUBERNETES_VERSION}`, "coredns=1.8.4"];

const entry = cacheEntry("kubernetes", PACKAGES);
const prefix = "conda";

/** Holds kubectl, kubeadm and the nodes' daemons. */
export const kubernetesPrograms = join(entry, prefix, "bin");

/** The control plane's etcd. With conda-forge's 3.4.16, the API server fails each watch of a kind that is idle. */
export const objectStoreModule: GoModuleName = "etcd-3.7";

export function kubernetesStep(): Step {
    return buildStep(`installing Kubernetes ${KUBERNETES_VERSION}`, entry, (folder) =>
        installCondaPackages(PACKAGES, join(folder, prefix), join(entry, prefix)),
    );
}
