import type * as pulumi from "@pulumi/pulumi";
import type { EtcdArgs } from "../etcd-cluster/args";
import type { Untyped } from "../model/args/cluster";

/** What may be changed of one of a lockserver's Services. */
export interface ServiceOverridesArgs {
    /**
     * Annotations for the Service. Changes apply in place.
     * @default none
     */
    annotations?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * A fixed address, or "None". It cannot be changed.
     * @default one that Kubernetes picks, and "None" for the peer Service
     */
    clusterIP?: pulumi.Input<string>;
}

/** The arguments of an EtcdLockserver. */
export interface EtcdLockserverArgs extends EtcdArgs {
    /**
     * The name of the VitessCluster that uses this lockserver. It sets the `planetscale.com/cluster` label and the
     * root path, and cannot be changed.
     * @default no label, and the root path /vitess/global
     */
    vitessCluster?: string;
    /**
     * Where Vitess's pods mount the client Secret. It shapes the `flags` output and nothing else.
     * @default "/etc/vitess/topo-tls"
     */
    tlsMountPath?: pulumi.Input<string>;
    /** Overrides for the `<name>-client` Service. */
    clientService?: ServiceOverridesArgs;
    /** Overrides for the `<name>-peer` Service. It takes a `clusterIP` only with `localMemberIndex`. */
    peerService?: ServiceOverridesArgs;
    /**
     * Whether to create the `<name>-client` Service. The outputs name it either way. Changing it to false deletes the
     * Service.
     * @default true
     */
    createClientService?: boolean;
    /**
     * Whether to create the `<name>-peer` Service. Changing it to false deletes the Service.
     * @default true
     */
    createPeerService?: boolean;
    /**
     * Whether to create a PodDisruptionBudget. Changing it restarts nothing.
     * @default true
     */
    createPDB?: boolean;
    /**
     * A zone that all members must run in. A change restarts them, and fails if their volumes are elsewhere.
     * @default members prefer different zones
     */
    zone?: pulumi.Input<string>;
    /**
     * Environment variables for etcd's container. Its own `ETCD_` options go in `extraFlags`. A change restarts the members.
     * @default none
     */
    extraEnv?: pulumi.Input<Untyped[]>;
    /**
     * Further volumes for the pods. A change restarts the members.
     * @default none
     */
    extraVolumes?: pulumi.Input<Untyped[]>;
    /**
     * Further mounts for etcd's container. A change restarts the members.
     * @default none
     */
    extraVolumeMounts?: pulumi.Input<Untyped[]>;
    /**
     * Containers that run before etcd starts. A change restarts the members.
     * @default none
     */
    initContainers?: pulumi.Input<Untyped[]>;
    /**
     * Containers that run beside etcd. A change restarts the members.
     * @default none
     */
    sidecarContainers?: pulumi.Input<Untyped[]>;
    /**
     * For a lockserver spread over three Kubernetes clusters: which member, from 1 to 3, runs in this one.
     * It cannot be changed.
     * @default all members run in this one
     */
    localMemberIndex?: number;
    /**
     * The three URLs at which the spread members reach each other, the same in every stack. They cannot be changed.
     * With https, every stack needs the same `tls.caSecretName` CA.
     * @default none
     */
    advertisePeerURLs?: pulumi.Input<pulumi.Input<string>[]>;
}

/** What a VitessCluster takes as `globalLockserver.external`. */
export interface VitessLockserver {
    /** Always "etcd2". */
    implementation: string;
    /** The client Service's host and port. */
    address: string;
    /** The key under which Vitess keeps its global topology. */
    rootPath: string;
}
