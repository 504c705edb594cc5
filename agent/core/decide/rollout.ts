import { firstDataKey, initializedKey, isMajority, newestCopy, restoreKey } from "../record";
import { isOlder, minorOf } from "../versions";
import { failOnFault } from "./faults";
import { decideWhileHibernating, hibernateDegraded } from "./hibernation";
import { failOnLockout } from "./lockout";
import { recoverOnRequest } from "./recovery";
import { failOnRefusal } from "./refused-pods";
import { refusePromotingNew, steerFollower } from "./replication";
import {
    type Bootstrapped,
    leaderOf,
    type MemberObservation,
    reasonToRestart,
    type RolloutObservation,
    type RolloutPolicy,
    type RolloutStep,
    timeouts,
    waitFor,
} from "./rollout-steps";
import { changeServing } from "./serving";
import { awaitGrowth, claimsCanGo, finishGrowthOfStopped, growClaims, refuseStorage } from "./storage";

/** The next step from the cluster as it runs towards the cluster of the spec. */
export function decideRollout(seen: RolloutObservation, policy: RolloutPolicy): RolloutStep {
    const { record } = seen;
    if (!record) return decideBeforeBootstrap(seen, policy);
    const bootstrapped = { ...seen, record };
    if (record.hibernatingSince) return decideWhileHibernating(bootstrapped, policy);
    const members = seen.members.filter(({ name }) => name in record.memberships);
    const needed = members.length + (record.leaving ? 1 : 0);
    if (seen.scale < needed) return { do: "scale", to: needed };
    return (
        refuseImpossible(bootstrapped, members, policy) ??
        growClaims(seen, members) ??
        finishGrowthOfStopped(seen, members) ??
        replaceStuck(seen, seen.members.slice(0, needed)) ??
        recoverOnRequest(bootstrapped, members, policy) ??
        hibernateDegraded(bootstrapped, members) ??
        failOnLockout(bootstrapped, members) ??
        steerFollower(bootstrapped, members) ??
        removeFormerMembers(bootstrapped, members) ??
        abandonBrokenMember(bootstrapped, members) ??
        awaitServing(bootstrapped, members, policy) ??
        awaitGrowth(seen, members) ??
        changeServing(bootstrapped, members)
    );
}

function decideBeforeBootstrap(seen: RolloutObservation, policy: RolloutPolicy): RolloutStep {
    const { spec, members, claimTemplate } = seen;
    const copy = newestCopy(members.map(({ volumeInfo }) => volumeInfo?.record));
    if (copy) return { do: "restore-record", record: copy };
    const { bytes, className } = spec.storage;
    const templateDiffers = claimTemplate.bytes !== bytes || claimTemplate.className !== className;
    if (templateDiffers && claimsCanGo(seen)) {
        if (seen.scale > 0) return { do: "scale", to: 0 };
        return members.some(({ pod }) => pod)
            ? { do: "wait", why: "waiting for the pods to go" }
            : { do: "correct-claims" };
    }
    if (seen.scale !== spec.replicas) return { do: "scale", to: spec.replicas };
    const initialMembers = members.slice(0, spec.replicas);
    return (
        replaceStuck(seen, initialMembers) ??
        failOnFault(seen, initialMembers, policy) ??
        failOnRefusal(seen, initialMembers) ??
        restoreOnto(seen, initialMembers) ??
        waitFor(initialMembers.find(({ volumeInfo }) => !volumeInfo) ?? initialMembers[0])
    );
}

function restoreOnto(seen: RolloutObservation, initialMembers: MemberObservation[]): RolloutStep | undefined {
    const [first] = initialMembers;
    const empty =
        initialMembers.every(({ volumeInfo }) => volumeInfo) &&
        !seen.members.some(({ volumeInfo }) => volumeInfo?.holdsData);
    if (!firstDataKey(seen.spec) || !empty || !first?.pod || first.pod.terminating) return undefined;
    return (
        refusePromotingNew(seen.spec) ??
        growClaims(seen, initialMembers) ??
        awaitGrowth(seen, [first]) ?? { do: "restore-data", member: first.name }
    );
}

function refuseImpossible(
    seen: Bootstrapped,
    members: MemberObservation[],
    policy: RolloutPolicy,
): RolloutStep | undefined {
    const { spec, record } = seen;
    // Success would tell the user that the cluster holds the data that was asked for.
    if (spec.restore && restoreKey(spec.restore) !== record.restored) {
        const origin =
            record.restored && record.restored !== initializedKey ? "was restored from other data" : "exists already";
        const why = `restore is set, but the cluster ${origin}, and a restore never overwrites data. Remove restore, or restore under another name.`;
        return { do: "fail", why };
    }
    if (record.version && isOlder(spec.version, record.version)) {
        const why = `version is ${spec.version}, but the cluster runs ${record.version} and cannot be downgraded. Set version back.`;
        return { do: "fail", why };
    }
    const ahead = members.find(({ report }) => report?.version && isOlder(spec.version, minorOf(report.version)));
    if (ahead && !policy.rollsBackMixedVersions) {
        const why = `version is ${spec.version}, but ${ahead.name} has upgraded its data to ${ahead.report?.version}. Finish that upgrade, or delete the member's claim and pod so that it is cloned.`;
        return { do: "fail", why };
    }
    return refuseStorage(seen, members);
}

/** A pod that serves nobody costs nothing to replace, and the new spec may be its cure. */
function replaceStuck(seen: RolloutObservation, members: MemberObservation[]): RolloutStep | undefined {
    for (const member of members) {
        const { pod, report } = member;
        const why = reasonToRestart(seen, member);
        if (!why || !pod || pod.ready || pod.terminating || report?.serving) continue;
        if (!pod.serverRunning || member.notServingSeconds > timeouts.unreadySeconds) {
            return { do: "replace-pod", member: member.name, why };
        }
    }
    return scheduleAgain(seen, members);
}

/** When a pod goes whose anti-affinity kept another off its node, kube-scheduler 1.34 retries that one only after five minutes. */
function scheduleAgain({ podRevision }: RolloutObservation, members: MemberObservation[]): RolloutStep | undefined {
    if (members.some(({ pod }) => pod && pod.revision !== podRevision)) return undefined;
    const repelled = members.find(
        ({ pod, unreadySeconds }) =>
            pod?.state?.includes("existing pods anti-affinity") &&
            !pod.terminating &&
            unreadySeconds > timeouts.unreadySeconds,
    );
    const why = "the pods whose anti-affinity kept it off its node may have gone";
    return repelled && { do: "replace-pod", member: repelled.name, why };
}

/** Finishes the removal of pods that are no longer in the cluster record. */
function removeFormerMembers(seen: Bootstrapped, members: MemberObservation[]): RolloutStep | undefined {
    // Members in other Kubernetes clusters are on the server's member list, but only other stacks record them.
    if (seen.spec.spread) return undefined;
    const leader = leaderOf(members);
    const former = seen.members.slice(members.length);
    const listed = former.find(({ name }) => leader?.report?.memberList?.includes(name));
    if (leader && listed) {
        if (listed.report?.serving && listed.unreadySeconds < timeouts.drainSeconds) {
            return { do: "wait", why: `waiting for clients to leave ${listed.name}` };
        }
        return { do: "remove-from-list", member: listed.name, through: leader.name };
    }
    const leading = former.find(({ report }) => report?.leader);
    if (leading) return { do: "transfer-leadership", from: leading.name };
    if (leader && seen.record.leaving) return { do: "record", change: { leaving: undefined } };
    return leader && seen.scale > members.length ? { do: "scale", to: members.length } : undefined;
}

/** Lets a scale-up that failed be reverted, although its last member never served. */
function abandonBrokenMember(seen: Bootstrapped, members: MemberObservation[]): RolloutStep | undefined {
    const last = members.at(-1);
    const rest = members.slice(0, seen.spec.replicas);
    if (!last || members.length <= seen.spec.replicas || isServing(seen, last)) return undefined;
    const staying = members.slice(0, -1).filter(({ name }) => seen.record.memberships[name]?.phase !== "joining");
    if (!isMajority(staying.filter((member) => isServing(seen, member)).length, staying.length)) return undefined;
    return leaderOf(rest) && rest.every((member) => isServing(seen, member))
        ? { do: "remove-membership", member: last.name }
        : undefined;
}

function awaitServing(
    seen: Bootstrapped,
    members: MemberObservation[],
    policy: RolloutPolicy,
): RolloutStep | undefined {
    const lagging = members.filter((member) => !isServing(seen, member));
    const [first] = lagging;
    if (!first) return seen.spec.spread ? undefined : awaitOneLeader(members);
    // A member whose peers run in other Kubernetes clusters cannot serve until their stacks are deployed.
    const neverServed = seen.spec.spread && !seen.record.version;
    if (neverServed && first.aloneSeconds > timeouts.aloneSeconds && !reasonToRestart(seen, first)) {
        return { do: "finish", waitingForPeers: true };
    }
    return (
        failOnFault(seen, lagging, policy) ??
        failOnRefusal(seen, lagging) ??
        waitFor(lagging.find(({ report }) => !report) ?? first)
    );
}

/** A MySQL member can serve in a group that the others have abandoned, and is then no part of their majority. */
function awaitOneLeader(members: MemberObservation[]): RolloutStep | undefined {
    const leader = leaderOf(members);
    if (!leader) return { do: "wait", why: "waiting for a leader" };
    const apart = members.find(
        ({ name, report }) => report?.memberList?.includes(name) && leader.report?.memberList?.includes(name) === false,
    );
    return apart && { do: "wait", why: `waiting for ${apart.name} to join the group of ${leader.name}` };
}

function isServing({ spec, record, trust }: Bootstrapped, { name, pod, report }: MemberObservation): boolean {
    const current = report?.revision === spec.revision && report.trust === trust;
    return Boolean(
        current &&
        report.serving &&
        pod?.ready &&
        !pod.terminating &&
        record.memberships[name]?.phase === "established",
    );
}
