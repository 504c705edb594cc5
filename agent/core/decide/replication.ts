// An update's steps for `replicateFrom`.
import { addressOf, isSameSource } from "../../contract/replication";
import type { ClusterSpec } from "../../contract/spec";
import { type Bootstrapped, leaderOf, type MemberObservation, type RolloutStep } from "./rollout-steps";

/** A program that was left so after a promotion would otherwise fill a lost cluster with the source's stale data. */
export function refusePromotingNew({ replicateFrom }: ClusterSpec): RolloutStep | undefined {
    if (!replicateFrom?.promote) return undefined;
    const why =
        "replicateFrom.promote is true, but the cluster holds no data yet. Remove promote until the cluster has copied its source.";
    return { do: "fail", why };
}

/** These need only a leader, so that a promotion waits neither for a member that is down nor for restarts. */
export function steerFollower({ spec, record }: Bootstrapped, members: MemberObservation[]): RolloutStep | undefined {
    const [wanted, { source, accountsChanging } = {}] = [spec.replicateFrom, record.replication];
    const token = spec.triggers.forcePromotion;
    const forced = Boolean(token) && token !== record.forcedPromotion;
    // The token is marked as used even so, so that it cannot force some later promotion.
    if (!source) return forced ? { do: "record", change: { forcedPromotion: token } } : undefined;
    if (!wanted) {
        const why = `replicateFrom is left out, but the cluster follows ${addressOf(source)} and has not been promoted. Give it again, and set its promote to true first.`;
        return { do: "fail", why };
    }
    if (forced && !wanted.promote) {
        const why = `triggers.forcePromotion is "${token}", but replicateFrom.promote is not true. Set that too, or set the token back.`;
        return { do: "fail", why };
    }
    const leader = leaderOf(members);
    if (!leader || leader.report?.revision !== spec.revision) return undefined;
    if (!forced && !isSameSource(source, wanted.source)) return { do: "follow", through: leader.name };
    if (!wanted.promote) return undefined;
    // Once they are logged, statements for accounts would stop a member whose accounts differ.
    const down = accountsChanging && members.find(({ report }) => !report?.serving);
    if (down) {
        const why = `waiting for ${down.name} before the promotion, as a change to its accounts was cut short. If it does not come back, delete its claim and pod`;
        return { do: "wait", why, member: down.name };
    }
    return { do: "promote", through: leader.name, forced };
}

/** This comes after the restarts, since an agent of an earlier release would go on taking writes. */
export function beginToFollow({ spec, record }: Bootstrapped, leader: string): RolloutStep | undefined {
    const begins = spec.replicateFrom && !spec.replicateFrom.promote && !record.replication?.source;
    return begins ? { do: "follow", through: leader } : undefined;
}
