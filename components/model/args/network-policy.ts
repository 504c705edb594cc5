import type * as pulumi from "@pulumi/pulumi";

/** Some pods, by `namespace`, `podLabels` or both, or else a range of addresses. */
export interface NetworkPeerArgs {
    /**
     * The pods' namespace.
     * @default the cluster's own
     */
    namespace?: pulumi.Input<string>;
    /**
     * Labels that the pods have.
     * @default every pod of the namespace
     */
    podLabels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * A range such as "192.0.2.0/24", for what is outside Kubernetes.
     * @default none
     */
    cidr?: pulumi.Input<string>;
}

/** Who may reach the members, and what they may reach. It needs a network plugin that enforces NetworkPolicies. */
export interface NetworkPolicyArgs {
    /**
     * Whether to create the policies.
     * @default true, once `networkPolicy` is given
     */
    enabled?: boolean;
    /**
     * Who may reach the client port. Taking one away need not end its open connections.
     * @default nobody
     */
    clients?: pulumi.Input<pulumi.Input<NetworkPeerArgs>[]>;
    /**
     * Who may reach the metrics ports.
     * @default nobody
     */
    scrapers?: pulumi.Input<pulumi.Input<NetworkPeerArgs>[]>;
    /**
     * The API servers' own addresses, as `kubectl get endpointslices -n default kubernetes` shows them.
     * @default any address, on `apiServerPorts`
     */
    apiServerCidrs?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * The API servers' own ports, from the same command.
     * @default [443, 6443]
     */
    apiServerPorts?: pulumi.Input<pulumi.Input<number>[]>;
}
