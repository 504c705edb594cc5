// Finds what a fault is to strike.
import type { PersistentVolume, PersistentVolumeClaim, Pod as PodObject } from "kubernetes-types/core/v1";
import { Kubectl } from "../clients/kubectl";
import { sandboxEnvironment } from "../environment";

/** A pod as it was when looked up. Faults can be set and lifted with it while the API server is down. */
export interface Pod {
    readonly name: string;
    readonly uid: string;
    readonly node: string;
    /** One for each IP family. */
    readonly addresses: readonly string[];
    /** By container name. A restarted container has a new ID, so look the pod up again. */
    readonly containerIds: Readonly<Record<string, string>>;
}

const kubectlIn = (namespace: string): Kubectl => new Kubectl(namespace, sandboxEnvironment());

export async function findPod(namespace: string, name: string): Promise<Pod> {
    const { metadata, spec, status }: PodObject = await kubectlIn(namespace).pod(name);
    if (status?.podIPs === undefined) {
        throw new Error(`The pod ${namespace}/${name} has not started.`);
    }
    const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
    const ids = containers.map(({ name, containerID = "" }) => [name, containerID.replace(/^.*\//, "")] as const);
    return {
        name,
        uid: metadata?.uid ?? "",
        node: spec?.nodeName ?? "",
        addresses: status.podIPs.map(({ ip = "" }) => ip),
        containerIds: Object.fromEntries(ids),
    };
}

export async function findVolume(namespace: string, claim: string): Promise<PersistentVolume> {
    const kubectl = kubectlIn(namespace);
    const { spec } = await kubectl.get<PersistentVolumeClaim>("pvc", claim);
    if (spec?.volumeName === undefined) {
        throw new Error(`The claim ${namespace}/${claim} is not bound.`);
    }
    return kubectl.get("persistentvolume", spec.volumeName);
}
