import type { DonorStatus } from "./donors";
import type { MemberState } from "./server";

export interface MysqlStatus extends DonorStatus {
    /** Absent while mysqld does not answer. */
    state?: MemberState;
    /** Whether the member is in the midst of an attempt to join, during which its state is still OFFLINE. */
    joining?: boolean;
    /** The members through which it is joining. An agent of format version 1 does not tell. */
    seeds?: string[];
    /** Whether it is copying a peer, which it does outside the group. */
    cloning?: boolean;
}
