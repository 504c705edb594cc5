// Keys of annotations and labels. They are released, and keep their spelling.

export const annotations = {
    /** On the StatefulSet: the `ClusterSpec`, as JSON. */
    spec: "quorate/description",
    /** On the StatefulSet: when an update last made its controller try again to create a pod. */
    retried: "quorate/retried",
    /** On a pod: what its member is doing, or waiting for. */
    state: "quorate/state",
    /** On a pod: why its init container waits for a person, and the fix. */
    fault: "quorate/fault",
    /** On a claim: what its volume holds, and a copy of the cluster record. */
    volume: "quorate/volume",
    /** On a TLS Secret: when its certificate expires. */
    expires: "quorate/expires",
} as const;

export const roleLabel = "quorate/role";

/** On a cluster's members and their claims. */
export const clusterLabel = "quorate/cluster";

/** On the agent's pods that are not members, such as those of Jobs. */
export const agentLabel = "quorate/agent";
