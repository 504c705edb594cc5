// `hibernate`: an update first brings the cluster to its spec, then marks the record, and then stops the members.
import { holdsItsData } from "../record";
import {
    type Bootstrapped,
    leaderOf,
    type MemberObservation,
    type RolloutPolicy,
    type RolloutStep,
    timeouts,
    waitFor,
} from "./rollout-steps";

/** In place of the end of an update. */
export function beginHibernation(members: MemberObservation[], note?: string): RolloutStep {
    const leader = leaderOf(members);
    const busyWith = leader?.report?.busyWith;
    return busyWith
        ? { do: "wait", why: `waiting to hibernate, as ${leader.name} is running ${busyWith}` }
        : { do: "hibernate", note };
}

function staysDown({ record }: Bootstrapped, member: MemberObservation): boolean {
    const { name, report, missing, unreadySeconds, faultSeconds } = member;
    if (report?.fault ?? report?.lockedOut ?? missing?.refusal?.current) return true;
    if (faultSeconds > timeouts.faultSeconds) return true;
    const copiesData = report !== undefined && !holdsItsData(record.memberships[name]);
    return !copiesData && Math.max(unreadySeconds, missing?.seconds ?? 0) > timeouts.hibernationSeconds;
}

/** Success would tell the user that the source may be retired. */
const awaitsPromotion = ({ spec, record }: Bootstrapped): boolean =>
    spec.replicateFrom?.promote === true && record.replication?.source !== undefined;

/**
 * A broken member must not keep the others running. But a first start, an upgrade, a recovery or a promotion has to end
 * first, and a new image must be tried on one member at a time.
 */
export function hibernateDegraded(seen: Bootstrapped, members: MemberObservation[]): RolloutStep | undefined {
    const { spec, record } = seen;
    const upgrades =
        record.version !== spec.version || record.upgradingTo || members.some(({ hasOtherImage }) => hasOtherImage);
    if (!spec.hibernate || upgrades || record.recoveringFrom || awaitsPromotion(seen)) return undefined;
    const down = members.find((member) => staysDown(seen, member));
    if (!down) return undefined;
    const state = down.report?.fault ?? down.pod?.fault ?? down.pod?.state ?? "it has no pod";
    const note = `${down.name} was not sound when the cluster began to hibernate (${state}). The update that wakes the cluster will wait for it, and finish any other change.`;
    return beginHibernation(members, note);
}

/** The members stop from the last to the first, and one that leads hands over as it stops. So the leader goes last. */
function stopMembers(seen: Bootstrapped, policy: RolloutPolicy): RolloutStep {
    const { members, scale, hibernation } = seen;
    const left = members.slice(scale).filter(({ pod }) => pod);
    const stopping = left.find(({ lost }) => !lost);
    if (stopping) return waitFor(stopping);
    if (scale === 0) {
        const notes = left.map(({ name, lost }) => `The pod ${name} is still there, as ${lost}.`);
        return { do: "finish-hibernation", note: notes.join(" ") || undefined };
    }
    const serving = members.flatMap(({ report }) => (report?.serving ? [report] : []));
    const awaited = policy.awaitedBeforeStop?.(serving, hibernation?.backups ?? {});
    if (!awaited) return { do: "scale", to: scale - 1 };
    return (hibernation?.seconds ?? 0) < timeouts.hibernationSeconds
        ? { do: "wait", why: `waiting for ${awaited}` }
        : {
              do: "scale",
              to: scale - 1,
              note: `Hibernation went on after ${timeouts.hibernationSeconds} s of waiting for ${awaited}.`,
          };
}

/** For a cluster whose record says that it hibernates. */
export function decideWhileHibernating(seen: Bootstrapped, policy: RolloutPolicy): RolloutStep {
    const { spec, record, members, authorityChange } = seen;
    // The members would all start with the new version at once, with no checks and no backup.
    if (spec.version !== record.version) {
        const why = `version is ${spec.version}, but the cluster hibernates with ${record.version}. Set it back, and upgrade once the cluster is awake.`;
        return { do: "fail", why };
    }
    const token = spec.triggers.recover;
    // Left unused, the token could take a slow start for a lost majority.
    if (spec.hibernate && token && token !== record.recovered) {
        const note =
            "triggers.recover does nothing in hibernation. To recover, change it in the update that wakes the cluster.";
        return { do: "record", change: { recovered: token }, note };
    }
    if (spec.hibernate && awaitsPromotion(seen))
        return {
            do: "fail",
            why: "replicateFrom.promote is true, but the cluster hibernates. Remove hibernate, so that it can catch up.",
        };
    if (spec.hibernate) return stopMembers(seen, policy);
    // The members could not reach each other under a CA that has expired, and so could never be moved to its successor.
    if (authorityChange && !members.some(({ pod }) => pod)) return { do: "change-authority", change: authorityChange };
    return { do: "wake" };
}
