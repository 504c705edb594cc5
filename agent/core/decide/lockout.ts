import {
    type Bootstrapped,
    leaderOf,
    type MemberObservation,
    reasonToRestart,
    type RolloutStep,
} from "./rollout-steps";

/**
 * Fails the update while the leader's server does not let its sidecar in, and so before any change of membership that
 * could not be finished. Restarts go ahead, as they need no login and may be the cure.
 */
export function failOnLockout(seen: Bootstrapped, members: MemberObservation[]): RolloutStep | undefined {
    const { spec, record } = seen;
    const leader = leaderOf(members);
    if (!leader?.report?.lockedOut) return undefined;
    if (leader.report.revision !== spec.revision)
        return { do: "wait", why: `waiting for ${leader.name} to read the spec`, member: leader.name };
    const resizes = members.length !== spec.replicas || seen.scale > members.length;
    const upgrades = record.version !== undefined && record.version !== spec.version;
    if (!resizes && !upgrades && members.some((member) => reasonToRestart(seen, member))) return undefined;
    return { do: "fail", why: `${leader.name}: ${leader.report.lockedOut}` };
}
