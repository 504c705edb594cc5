// What the update's Job and the members ask of a follower's sidecars.
import { PeerCall } from "../../../core/peers";
import type { AccountCopy } from "./account-copies";

export interface FollowerStatus {
    /** Why the source's transactions are not arriving. */
    problem?: string;
    /** Why some never will, although later ones may be arriving. */
    missed?: string;
    lagSeconds: number;
    /** Whether transactions that have arrived are still being applied. */
    applying: boolean;
    /** What the source had when it last answered, and when that was. */
    sourceExecuted: string;
    answeredAt?: string;
}

export interface PrimaryStatus {
    executed: string;
    /** The members' server UUIDs. */
    uuids: string[];
    /** Absent until the primary follows. */
    follower?: FollowerStatus;
}

export interface AccountsRequest {
    /** The member first applies these transactions, so that the same grants succeed on each. */
    after: string;
    /** Absent if the source could not be read. */
    copies?: AccountCopy[];
    /** Whether to bring the program's accounts in line too. */
    declared: boolean;
}

export interface AccountsResult {
    notes: string[];
    /** The users who are no longer declared, and are kept as definers. */
    definers: string[];
}

export const followerCalls = {
    primaryStatus: new PeerCall<void, PrimaryStatus>("primaryStatus"),
    /** Each as `database.table`. */
    listTables: new PeerCall<void, string[]>("listTables"),
    /** Takes over the source's accounts and events, and then stops replicating for some seconds. Returns notes. */
    prepareToPromote: new PeerCall<void, string[]>("prepareToPromote"),
    resumeFollowing: new PeerCall("resumeFollowing"),
    setAccounts: new PeerCall<AccountsRequest, AccountsResult>("setAccounts"),
};
