// The arguments that all data components spell alike.
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { BackupArgs, RestoreArgs } from "./backup";
import type { MonitoringArgs } from "./monitoring";
import type { NetworkPolicyArgs } from "./network-policy";
import type { ResourcesArgs } from "./resources";

export type { ResourcesArgs };

/** A value that Pulumi's schema inference cannot describe more closely. It is checked at preview all the same. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Untyped = any;

/** Each member's persistent volume. */
export interface StorageArgs {
    /**
     * The size of each volume, at least 1Gi. A larger one grows the claims in place, and a smaller one is refused.
     * @default "8Gi" for etcd, "20Gi" for MySQL
     */
    size?: pulumi.Input<string>;
    /**
     * The StorageClass. It can be corrected until the first volume is bound, and not afterwards.
     * @default the Kubernetes cluster's default class
     */
    className?: pulumi.Input<string>;
    /**
     * Whether the volumes outlive `pulumi destroy`. With false, a destroy deletes the data. Changing it restarts nothing.
     * @default true
     */
    retain?: pulumi.Input<boolean>;
}

/**
 * Where members may run. A change restarts them one at a time. The agent's other pods keep to the same nodes, by
 * `nodeSelector`, `tolerations` and the `nodeAffinity` in `affinity`.
 */
export interface SchedulingArgs {
    /**
     * Whether members must be on different nodes, as against only preferring it. It needs a node for each member.
     * @default false
     */
    requireSeparateNodes?: pulumi.Input<boolean>;
    /**
     * Whether members must be spread evenly over the zones, as against only preferring it. Nodes need a zone label.
     * @default false
     */
    spreadOverZones?: pulumi.Input<boolean>;
    /**
     * Labels that a node must have.
     * @default none
     */
    nodeSelector?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * Taints that members tolerate.
     * @default none
     */
    tolerations?: pulumi.Input<pulumi.Input<k8s.types.input.core.v1.Toleration>[]>;
    /**
     * Further affinity. A `podAntiAffinity` here replaces Quorate's own.
     * @default none
     */
    affinity?: pulumi.Input<k8s.types.input.core.v1.Affinity>;
    /**
     * The members' PriorityClass, which must exist.
     * @default none
     */
    priorityClassName?: pulumi.Input<string>;
}

/** Where images are pulled from. A change restarts the pods, a cluster's members one at a time. */
export interface RegistryArgs {
    /**
     * A registry, perhaps with a path, that takes the place of the host in each default image. With "example.com/m",
     * `docker.io/library/mysql` becomes `example.com/m/library/mysql`.
     * @default the makers' own registries
     */
    mirror?: pulumi.Input<string>;
    /**
     * Secrets in the namespace, which must exist, with which every pod pulls its images.
     * @default none
     */
    pullSecretNames?: pulumi.Input<pulumi.Input<string>[]>;
    /**
     * The agent's image in full, for a mirror with other paths. It must be a copy of the default.
     * @default the Node image that this release pins, from `mirror`
     */
    agentImage?: pulumi.Input<string>;
}

/** How a Service for clients is exposed. Changes apply in place, and restart nothing. */
export interface ServiceArgs {
    /**
     * "ClusterIP", "NodePort" or "LoadBalancer". Put the name or address that outside clients use in `tls.extraNames`.
     * @default "ClusterIP"
     */
    type?: pulumi.Input<string>;
    /**
     * Annotations for the Service, such as those that ask for an internal load balancer.
     * @default none
     */
    annotations?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * The address ranges that a load balancer lets in.
     * @default all
     */
    loadBalancerSourceRanges?: pulumi.Input<pulumi.Input<string>[]>;
}

/** One-off actions. Each is a string that acts once each time it changes. */
export interface TriggersArgs {
    /** Restarts the members one at a time, the leader last. Removing it restarts them too. */
    restart?: pulumi.Input<string>;
    /** Checks the cluster against the program again, and finishes whatever is left to do. */
    retry?: pulumi.Input<string>;
    /** Moves to a new CA. The old one stays trusted until `retireCa`. */
    rotateCa?: pulumi.Input<string>;
    /** Stops trusting earlier CAs. Clients that have not taken up their new Secret are then refused. */
    retireCa?: pulumi.Input<string>;
    /** After a lost majority, restarts from the most advanced survivor. It can lose acknowledged writes. */
    recover?: pulumi.Input<string>;
}

export interface ClusterArgs {
    /**
     * The name from which the Kubernetes objects' names are made. It cannot be changed.
     * @default the Pulumi name
     */
    name?: string;
    /**
     * The namespace, which must exist. It cannot be changed.
     * @default "default"
     */
    namespace?: pulumi.Input<string>;
    /**
     * The number of members: odd, and at most 7 for etcd or 9 for MySQL. Members join and leave one at a time.
     * @default 3
     */
    replicas?: pulumi.Input<number>;
    /**
     * The server's version. A minor version such as "3.7" stands for the patch release that this package pins.
     * A change restarts the members one at a time. There is no downgrade to an earlier minor version.
     * @default "3.7" for etcd, "8.4" for MySQL
     */
    version?: pulumi.Input<string>;
    /**
     * The server's image, which must hold `version` laid out as the stock image is. A change restarts the members.
     * @default the makers' own image of `version`
     */
    image?: pulumi.Input<string>;
    /**
     * A mirror and pull secrets for every image. A change restarts the members.
     * @default the makers' own registries, with no credentials
     */
    registry?: RegistryArgs;
    /** Each member's persistent volume. */
    storage?: StorageArgs;
    /**
     * The server's CPU and memory. Given, it replaces the default whole. MySQL sizes its caches by the memory limit.
     * A change restarts the members.
     * @default etcd requests 100m and 512Mi; MySQL requests 200m and 2Gi, and is limited to 2Gi
     */
    resources?: ResourcesArgs;
    /**
     * The CPU and memory of each of the agent's containers, except those that take or restore a backup. Given, it
     * replaces the default whole. A change restarts the members.
     * @default requests 10m and 64Mi, limited to 256Mi; the shipper of binary logs requests 128Mi, limited to 512Mi
     */
    agentResources?: ResourcesArgs;
    /**
     * Whether to leave every pod's user, group and fsGroup IDs to the platform, as OpenShift demands. No pod starts on
     * a platform that assigns none. A change restarts the members.
     * @default false: 65532 for etcd, 999 for MySQL
     */
    platformUserIds?: pulumi.Input<boolean>;
    /**
     * Where members may run. A change restarts the members.
     * @default any node, preferably apart
     */
    scheduling?: SchedulingArgs;
    /**
     * For how long a member's node may be lost before the member's claim and pod are deleted, so that it is rebuilt on
     * another node. That happens only while a majority serves. A node that is drained of a member with a local volume
     * counts as lost. At least 60, and longer than a reboot takes. It needs three members. A change restarts nothing.
     * @default never: the member waits for its node
     */
    replaceLostMembersAfterSeconds?: pulumi.Input<number>;
    /**
     * Labels for the pods and the other objects. A change restarts the members.
     * @default none
     */
    labels?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * Annotations for the pods. They win over Quorate's own for service meshes and autoscalers. A change restarts the
     * members.
     * @default none
     */
    annotations?: pulumi.Input<Record<string, pulumi.Input<string>>>;
    /**
     * The Service that clients use, which for MySQL is the primary's. A change restarts nothing.
     * @default a ClusterIP
     */
    service?: ServiceArgs;
    /**
     * The Kubernetes cluster's DNS domain, for the full names in certificates and in MySQL's discovery. A change issues
     * the certificates again, with no restart.
     * @default "cluster.local"
     */
    clusterDomain?: pulumi.Input<string>;
    /**
     * A PodMonitor, alerts and a Grafana dashboard. A change restarts nothing.
     * @default none of them, though the members serve metrics either way
     */
    monitoring?: MonitoringArgs;
    /**
     * NetworkPolicies that let in only the named clients. A change restarts nothing.
     * @default none
     */
    networkPolicy?: NetworkPolicyArgs;
    /**
     * Backups, on a schedule and on request. A change restarts nothing.
     * @default no backups
     */
    backup?: BackupArgs;
    /**
     * The data that a new cluster begins with: a backup, a point in time (PITR), or a file for a migration. Setting or
     * changing it on a cluster that exists fails the update.
     * @default it begins empty
     */
    restore?: RestoreArgs;
    /**
     * Whether to stop every member, keep the volumes, and suspend backups and alerts. Clients lose service until it is
     * removed. Other changes meanwhile take effect when the cluster wakes, and `image` and the minor version cannot change.
     * @default false
     */
    hibernate?: boolean;
    /**
     * Whether a destroy, a removal from the program or a rename without an alias fails. Changing it restarts nothing.
     * @default false
     */
    deletionProtection?: boolean;
    /**
     * How long an update may take before it fails. Raise it where a member's copy or the backup before an upgrade takes
     * long. For a restore it limits only the time without progress. Changing it restarts nothing.
     * @default 300, and 100 more for each member
     */
    timeoutSeconds?: pulumi.Input<number>;
}
