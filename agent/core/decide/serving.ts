// An update's steps once every member serves: upgrades, restarts, scaling, and what comes last.
import { minorOf } from "../versions";
import { beginHibernation } from "./hibernation";
import { beginToFollow } from "./replication";
import {
    type Bootstrapped,
    type MemberObservation,
    reasonToRestart,
    type RolloutObservation,
    type RolloutStep,
} from "./rollout-steps";

/** The changes that need every member to serve, since they may take one away. */
export function changeServing(seen: Bootstrapped, members: MemberObservation[]): RolloutStep {
    const { spec, record } = seen;
    const followersFirst = members.toReversed().toSorted((a, b) => Number(a.report?.leader) - Number(b.report?.leader));
    const leader = followersFirst.at(-1)?.name ?? "";

    // A wrong image is caught at the first member that runs it, while the others can still go back.
    const other = members.find(
        (member) => !reasonToRestart(seen, member) && minorOf(member.report?.version ?? "") !== spec.version,
    );
    if (other) {
        const runs = minorOf(other.report?.version ?? "");
        return {
            do: "fail",
            why: `version is ${spec.version}, but the image runs ${runs}. Make version and image agree.`,
        };
    }
    // A cluster of fewer than three cannot spare a member for a restart, so it reaches its size first.
    const early = members.length < 3 && record.version === spec.version ? resize(seen, members) : undefined;
    if (early) return early;

    if (record.version && record.version !== spec.version && record.upgradingTo !== spec.version) {
        return { do: "prepare-upgrade", through: leader };
    }
    // A second change of the CA must wait until every member has taken up the first.
    const trustSettled = members.every(({ report }) => !report?.restartFor);
    if (seen.authorityChange && trustSettled) return { do: "change-authority", change: seen.authorityChange };

    const outdated = followersFirst.find((member) => reasonToRestart(seen, member) ?? member.report?.unconfigured);
    if (outdated) {
        const why = reasonToRestart(seen, outdated);
        if (!why) return { do: "reconfigure", member: outdated.name };
        if (outdated.report?.remotePeersUp === false) {
            return { do: "wait", why: "waiting for the members in the other Kubernetes clusters, before a restart" };
        }
        return (
            awaitSafeTransfer(outdated, members) ?? {
                do: "restart",
                member: outdated.name,
                why,
                alone: members.length < 3,
            }
        );
    }
    if (record.version !== spec.version || record.upgradingTo) {
        return { do: "record", change: { version: spec.version, upgradingTo: undefined } };
    }
    return resize(seen, members) ?? settle(seen, members, leader);
}

/** The leadership moves only when its clients would not have to wait for its successor, nor lose long work. */
function awaitSafeTransfer({ name, report }: MemberObservation, members: MemberObservation[]): RolloutStep | undefined {
    if (!report?.leader) return undefined;
    const others = members.filter((member) => member.name !== name);
    const reasons = others.flatMap((other) =>
        other.report?.cannotLead ? `${other.name} ${other.report.cannotLead}` : [],
    );
    const noSuccessor = others.length > 0 && reasons.length === others.length;
    const why = report.busyWith ? `it is running ${report.busyWith}` : noSuccessor ? reasons.join(", and ") : undefined;
    return why === undefined
        ? undefined
        : { do: "wait", why: `waiting to move the leadership from ${name}, as ${why}` };
}

function resize(
    { spec, members: ordinals }: RolloutObservation,
    members: MemberObservation[],
): RolloutStep | undefined {
    const [last, next] = [members.at(-1), ordinals[members.length]];
    if (next && members.length < spec.replicas) {
        return next.pod
            ? { do: "wait", why: `waiting for the former ${next.name} to stop` }
            : { do: "add-membership", member: next.name };
    }
    if (!last || members.length <= spec.replicas) return undefined;
    // The first member stays whatever the size, so with it as the target the leader changes only once.
    if (last.report?.leader)
        return (
            awaitSafeTransfer(last, members) ?? {
                do: "transfer-leadership",
                from: last.name,
                to: spec.preferredLeader ?? members[0]?.name,
            }
        );
    return { do: "remove-membership", member: last.name };
}

function settle(seen: Bootstrapped, members: MemberObservation[], leader: string): RolloutStep {
    const { spec, record, provisioned } = seen;
    const { size, bytes } = spec.storage;
    const preferred = spec.preferredLeader;
    const other = members.find(({ name }) => name === leader && name !== preferred);
    if (preferred && other)
        return awaitSafeTransfer(other, members) ?? { do: "transfer-leadership", from: leader, to: preferred };
    // The same `restore.into` may be wanted again, after another accident.
    if (record.restoredInto && !spec.tableRestore) return { do: "record", change: { restoredInto: undefined } };
    const follow = beginToFollow(seen, leader);
    if (follow) return follow;
    if (!provisioned) return { do: "provision", through: leader };
    // The size is recorded last, since from then on a smaller size is refused, and a failed update must be revertible.
    if (record.storage?.bytes !== bytes) return { do: "record", change: { storage: { size, bytes } } };
    return spec.hibernate ? beginHibernation(members) : { do: "finish" };
}
