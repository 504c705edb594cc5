// The design's promises. This folder judges them from the model's own state, and never by the code under test.

export type Promised =
    | "no acknowledged write is lost"
    | "the only copy of a write is never deleted"
    | "a minority accepts no write"
    | "writes resume while a majority is sound"
    | "the members agree"
    | "a cluster is bootstrapped once"
    | "no change to the record is overwritten"
    | "a restart never changes membership"
    | "a member is stopped only while the rest hold a quorum"
    | "the leader is stopped last"
    | "voluntary disruptions never overlap"
    | "a deposed primary never takes its label back"
    | "the labels of a settled cluster are true"
    | "a member's own data is not refused"
    | "a recovery is asked for"
    | "a member is replaced only once its node has stayed lost"
    | "a member is replaced only while a majority is sound"
    | "no claim is deleted whose volume is in the record"
    | "a replaced member's old self stays out"
    | "a lost member is replaced"
    | "members join only an old cluster that reaches them"
    | "the old cluster stays as it was until the second step"
    | "quorum never depends on a member that has not caught up"
    | "peers understand each other in every phase"
    | "voters leave the old cluster before they stop"
    | "a successful update serves as specified"
    | "the cluster heals by itself"
    | "a corrected update repairs the cluster";

export class Violation extends Error {
    constructor(
        readonly promised: Promised,
        detail: string,
    ) {
        super(`Broken: ${promised}. ${detail}`);
    }
}
