// What a sidecar observes for a take-over, what it reports of it, and the steps that it can take.
import type { TakeOverPhase } from "../../../contract/take-over";
import type { Member } from "../port";
import type { PeerSetup } from "./peer-setup";

export interface UnlistedUrl {
    member: string;
    id: string;
    url: string;
}

export interface MemberTakeOver {
    phase: TakeOverPhase;
    /**
     * What a majority at the old endpoints says of this member. It is asked only while this member does not serve.
     * `revisionBefore` is the cluster's at the observation before this one.
     */
    fromOld?: { entry?: Member; revisionBefore?: bigint };
    /** An old member that leads, and for how long one has. */
    oldLeader?: { member: Member; seconds: number };
    /** While the members leave: an old voter that this member leads, and is connected to. */
    oldFollower?: Member;
    /** A member that listens on another peer URL than its entry has: this one, or on the leader any. */
    unlisted?: UnlistedUrl;
}

export type TakeOverStep =
    | { do: "ask-for-promotion"; id: string }
    | { do: "take-old-leadership"; from: Member; id: string }
    | { do: "return-leadership"; to: Member }
    | ({ do: "update-peer-url" } & UnlistedUrl);

export interface TakeOverStatus {
    /** What etcd was started with. */
    setup: PeerSetup;
    urlIsListed: boolean;
    /** Absent while the member cannot read the list. */
    oldMembers?: { name: string; learner: boolean; connected: boolean }[];
}
