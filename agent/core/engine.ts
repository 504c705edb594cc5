// What an engine supplies to the loops that all engines share. Its part in backups is `EngineBackup`.
import type { EngineContract } from "../contract/engine";
import type { SourceSpec } from "../contract/replication";
import type { ClusterSpec } from "../contract/spec";
import type { ClusterCache } from "./cluster-cache";
import type { RolloutObservation, RolloutPolicy, RolloutStep } from "./decide/rollout-steps";
import type { Start } from "./decide/start";
import type { Sample } from "./exposition";
import type { Peers } from "./peers";
import type { PodContext } from "./pod-context";
import type { Destination, PeerRoute } from "./ports/network";
import type { ClusterRecord } from "./record";
import type { MemberStatus } from "./report";
import type { Volume } from "./volume";

export interface Engine<S extends ClusterSpec> extends EngineContract {
    /** Whether the volume holds data to resume from. */
    holdsData(volume: Volume): boolean;
    /** About how much space another member needs in order to copy this volume's data. */
    copyBytes(volume: Volume): Promise<number>;
    /** In the init container: writes what the server needs in order to start. It throws while it has to wait. */
    prepare(preparation: Preparation<S>): Promise<void>;
    /** In the sidecar: starts to look after the pod's server. */
    supervise(cache: ClusterCache<S>): Supervisor;
    /**
     * In the update's Job: does what must come before the first restart, given the addresses of the members that serve.
     * Returns whether there was anything to do.
     */
    beforeRestarts?(context: PodContext, spec: S, addresses: string[]): Promise<boolean>;
    rollout: RolloutPolicy;
    takeOver?: TakeOver<S>;
    /** Only the Jobs' bundle has it. */
    replication?: Replication<S>;
}

/** An engine's part in `takeOver`. */
export interface TakeOver<S extends ClusterSpec> {
    /** In the init container: what it answers the update's Job, which checks each pod before any member joins. */
    checkRoutes(context: PodContext): PeerRoute[];
    /** In the init container: resolves if a majority of the old cluster serves, and otherwise rejects with the cause. */
    reachOldCluster(context: PodContext, spec: S, record: ClusterRecord): Promise<void>;
    rollout(context: PodContext): TakeOverRollout<S>;
}

export interface MemberAddresses {
    peers: Peers;
    addresses: Map<string, string>;
}

export interface TakeOverRollout<S extends ClusterSpec> {
    /** In place of `decideRollout`. Undefined after a step of its own, and the Job then observes again. */
    next(seen: RolloutObservation, spec: S, pods: MemberAddresses): Promise<RolloutStep | undefined>;
    /** What the user must be told. */
    readonly notes: string[];
}

export interface ReplicationUpdate<S extends ClusterSpec> {
    context: PodContext;
    spec: S;
    source: SourceSpec;
    peers: Peers;
    leader: Destination;
    /** Long work that moves on does not run out of time. */
    progress: { begin(activity: string): void; advance(describe?: () => string): void };
}

/** An engine's part in `replicateFrom`. A `TerminalError` is a refusal, and any other error is retried. */
export interface Replication<S extends ClusterSpec> {
    /** Fails unless the running cluster can follow that source. It changes nothing. */
    checkFollowing(update: ReplicationUpdate<S>): Promise<void>;
    /** Resolves once the follower has what the source had, with what the user must be told. */
    awaitCatchUp(update: ReplicationUpdate<S>): Promise<string[]>;
    /** Resolves once the follower may take writes. */
    preparePromotion(
        update: ReplicationUpdate<S>,
        forced: boolean,
    ): Promise<{ summary: string; notes: string[]; mayHaveLost: boolean }>;
}

export interface Preparation<S extends ClusterSpec> {
    context: PodContext;
    spec: S;
    record: ClusterRecord;
    volume: Volume;
    peers: Peers;
    /** The member that leads the cluster, if one answers. */
    leader?: Destination;
    start: Start;
}

export interface Supervisor {
    status(): Promise<MemberStatus>;
    /** Observes the server, decides and acts, once. */
    reconcile(): Promise<ReconcileResult>;
    /** Whether clients may be sent to this pod, as far as the server's own probes do not tell. */
    ready(): boolean;
    /** Whether the running server could work with certificates that lead to these CAs. */
    accepts(authorities: string): boolean;
    /** Called just before the kubelet stops the server, which will not run in this pod again. */
    prepareToStop?(): Promise<void>;
    /** For a server that has no metrics of its own. */
    metrics?(): Promise<Sample[]>;
    actions: Actions;
    /** Requests that only this engine's agents make of each other. */
    routes: PeerRoute[];
}

export interface ReconcileResult {
    /** What the member is doing, for its log and its pod's annotation. */
    state: string;
    role: string;
    serving: boolean;
    /** How long to wait before the next reconcile. */
    pauseMs: number;
}

/** What the update's Job asks of a member's sidecar. */
export interface Actions {
    /** A leader transfer in etcd, a switchover in MySQL. It does nothing on a member that does not lead. */
    transferLeadership: (request: { to?: string }) => Promise<void>;
    /** Takes a member that is no longer in the cluster record off the server's own member list. */
    removeMember: (request: { member: string }) => Promise<void>;
    /** Takes a member with a `lostClaim` off that list, for the leader's sidecar. Not needed if the server does so. */
    removeLostMember?: (request: { member: string }) => Promise<void>;
    /** Checks that the cluster can move to that minor version, and saves what a rollback would need. */
    prepareUpgrade: (request: { to: string }) => Promise<void>;
    /** Brings accounts and privileges in line with the spec. It may return what the user must be told. */
    provision: () => Promise<string[] | void>;
    /** Applies settings without a restart. Needed only if the status can be `unconfigured`. */
    reconfigure?: () => Promise<void>;
}
