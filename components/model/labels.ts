/** On a cluster's members and their claims. */
export const clusterLabel = "quorate/cluster";

/** On the agent's pods that are not members, such as those of Jobs. */
export const agentLabel = "quorate/agent";
