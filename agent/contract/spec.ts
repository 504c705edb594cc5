// The cluster as the program wants it. During an upgrade a running agent reads specs from a newer release, so fields
// are added and never changed.
import type { RestoreSpec } from "./backup";
import type { Certificates } from "./certificates";
import type { ReplicationSpec } from "./replication";
import type { TakeOverSpec } from "./take-over";

export interface ClusterSpec {
    format: 1;
    engine: string;
    /** Changes with every change to the cluster, so that a Job can tell whether it is still the current one. */
    revision: string;
    firstOrdinal: number;
    replicas: number;
    maxReplicas: number;
    headlessService: string;
    clusterDomain: string;
    /** Major and minor, as in "3.7". */
    version: string;
    storage: { bytes: number; size: string; className?: string };
    certificates: Certificates;
    triggers: {
        recover?: string;
        rotateCa?: string;
        retireCa?: string;
        retirePasswords?: string;
        forcePromotion?: string;
    };
    /** The keys of labels that each pod gets with its own ordinal or name, which a pod template cannot give. */
    memberLabels?: { ordinal?: string; name?: string };
    /**
     * An update's Job ends only once this Service accepts connections. One that leads to a proxy comes after the Job,
     * which then dials `checkedHost`.
     */
    service?: { host: string; port: number; checkedHost?: string };
    /** The member that an update leaves as the leader. */
    preferredLeader?: string;
    /** Every member's peer URL, by name, when the other members run in other Kubernetes clusters. */
    spread?: Record<string, string>;
    /** A running cluster that the members join, in place of bootstrapping one. */
    takeOver?: TakeOverSpec;
    /** For how long a member's node may be lost before the member is rebuilt on another. Absent, it never is. */
    replaceLostMembersAfterSeconds?: number;
    /** Where the data comes from if the cluster has yet to be bootstrapped. */
    restore?: RestoreSpec;
    /** The server that the cluster follows, or has followed until its promotion. */
    replicateFrom?: ReplicationSpec;
    /** A restore with `into`. It has a field of its own, since it has no part in the bootstrap. */
    tableRestore?: RestoreSpec;
    /** Whether, with no `restore`, the update's Job makes that data from the engine's own arguments. */
    initializes?: true;
    /** Whether an update ends by stopping every member. */
    hibernate?: true;
}

/** The part of a spec that issuing certificates needs. */
export type TlsSpec = Pick<ClusterSpec, "certificates" | "triggers">;

/** Holds a `TlsSpec`, where there is no StatefulSet to carry a whole spec. */
export const tlsVariable = "QUORATE_CERTIFICATES";
