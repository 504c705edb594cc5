/** `failing` is any other error, as when the kernel has made the file system read-only. */
export type DiskFault = "stalled" | "full" | "failing";

/** A server's status, as its sidecar finds it. `peers.ts` sends it, with keys that never change. */
export interface MemberStatus {
    /** In the cluster, in touch with a majority, and caught up. */
    serving: boolean;
    /** The etcd leader, or the MySQL primary once it takes writes. */
    leader: boolean;
    /** Whether the member has fallen further behind than clients may see. */
    lagging?: boolean;
    /** Why clients would wait if the member were made the leader now, in words that follow its name. */
    cannotLead?: string;
    /** What a transfer of the leadership would cut short on this member. */
    busyWith?: string;
    diskFault?: DiskFault;
    /** In full, as in "3.7.5". */
    version?: string;
    /** The server's own member list, which may differ from the cluster record. */
    memberList?: string[];
    /** How far the member's data reaches, in the engine's own terms. */
    position?: string;
    /** Why the member must restart in order to match the spec. */
    restartFor?: string;
    /** Why the member cannot come to serve without a change, and the fix. It fails an update. */
    fault?: string;
    /** Why the sidecar cannot manage the server, although that may serve, and the fix. It fails an update. */
    lockedOut?: string;
    /** Whether the server's settings differ from the spec, in a way that may need no restart. */
    unconfigured?: boolean;
    /** Whether the member reaches every member that runs in another Kubernetes cluster. */
    remotePeersUp?: boolean;
}

/** A member's status, as its sidecar sends it to another agent. */
export type Report<C extends MemberStatus = MemberStatus> = C & {
    member: string;
    volume: string;
    /** The revision of the spec that the status was compared with. */
    revision: string;
    /** A fingerprint of the CAs that the member has been given. */
    trust: string;
    /** The `historyOf` the member's record. It is absent where a recovery might not show in it, and in earlier releases. */
    history?: string;
    /** The cluster record as the member knows it, in the stored format. Older agents send none. */
    record?: string;
};
