import type * as pulumi from "@pulumi/pulumi";

/** The arguments of a KubeEtcdService. */
export interface KubeEtcdServiceArgs {
    /**
     * The name of the Service, which etcd's certificate must hold. A change replaces every object.
     * @default "cke-etcd"
     */
    name?: string;
    /**
     * The namespace, which must exist. A change replaces every object.
     * @default "kube-system"
     */
    namespace?: pulumi.Input<string>;
    /** The IPv4 or IPv6 addresses to which the name resolves. Nothing checks their health. Changes apply in place. */
    addresses: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * Members that are listed but left out of DNS, as during a reboot. Changes apply in place.
     * @default none
     */
    notReadyAddresses?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * etcd's client port. A change replaces the Service, and the name does not resolve for a moment.
     * @default 2379
     */
    port?: pulumi.Input<number>;
    /**
     * "IPv4", "IPv6" or both: each gets an EndpointSlice. It is needed only where IPv6 addresses are Outputs.
     * @default the families of the addresses that are plain values, or else IPv4
     */
    ipFamilies?: string[];
}
