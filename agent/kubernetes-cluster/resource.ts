import { type ClusterResource, resourceType } from "../contract/kubernetes-cluster";
import type { Ports } from "../core/ports";

export const kubernetesClusters = `${resourceType.group}/${resourceType.version}/${resourceType.plural}` as const;

declare module "../core/ports/kubernetes" {
    interface Kinds {
        [kubernetesClusters]: ClusterResource;
    }
}

/** The ports that this agent needs. */
export type ResourcePorts = Pick<Ports, "api" | "clock" | "log">;
