// What the KubernetesCluster component and its agent both know of the `ecs.yun.com/v1` resource.
import type { ObjectMeta } from "kubernetes-types/meta/v1";

export const resourceType = {
    group: "ecs.yun.com",
    version: "v1",
    kind: "KubernetesCluster",
    plural: "kubernetesclusters",
} as const;

export const annotationKeys = {
    /** A request to the controller, which replaces it with the result. */
    operation: "app.kubernetes.io/operation",
    /** The controller's record of the spec at its last success. It holds the SSH key. */
    spec: "app.kubernetes.io/spec",
    /** The spec's generation and the retry token for which the controller was last asked. */
    attempt: "quorate/attempt",
    /** Marks a resource that no controller took up, which is therefore safe to edit or delete. */
    unattended: "quorate/unattended",
} as const;

export type Phase = "" | "Prechecking" | "Creating" | "Running" | "Scaling" | "Failed" | "Terminating";

export interface ResourceSpec {
    cluster?: { nodeList?: { ip?: string }[] | null };
}

export interface ClusterResource {
    metadata?: ObjectMeta;
    spec?: ResourceSpec;
    status?: { phase?: Phase; reason?: string; jobName?: string };
}

/** What one update asks of its Job. */
export interface UpdateRequest {
    name: string;
    retry: string;
    skipAwait: boolean;
    timeoutSeconds: number;
    /** The Secret that receives the `UpdateResult`. */
    secretName: string;
}

export interface UpdateResult {
    phase: string;
    kubeconfig?: string;
}
