import type { RolloutPolicy } from "../../core/decide/rollout-steps";
import { isMajority } from "../../core/record";
import { decideDefragmentation, isBelowQuota, isWorthDefragmenting, refusesWrites, remedyFor } from "./decide-space";
import { decideOnDiskFault, replaceUnreadyLeader } from "./decide-unsound";
import { type EtcdObservation, type EtcdStep, othersHoldQuorum, type Space } from "./observation";
import { type Alarm, alarmKinds } from "./port";
import { decideInTakeOver } from "./take-over/decide-member";
import { isOld } from "./take-over/member-list";

export function needsPeers({ crash, server, disk }: Pick<EtcdObservation, "crash" | "server" | "disk">): boolean {
    if (disk.fault) return true;
    return server ? server.alarms.length > 0 || isWorthDefragmenting(server.space) : crash !== undefined;
}

/** The next step of an etcd member's sidecar. */
export function decideEtcd(seen: EtcdObservation): EtcdStep {
    const { server, recovery } = seen;
    if (!seen.isMember) return { do: "nothing", state: "leaving the cluster" };
    // In a destroy the pod is terminating already.
    if (seen.takeOver?.oldFollower) return { do: "return-leadership", to: seen.takeOver.oldFollower };
    if (seen.terminating) return { do: "nothing", state: "stopping" };
    if (recovery.asked && !recovery.forced && !(server?.leader && seen.members.length === 1)) {
        return { do: "restart-pod", why: "the cluster is to be recovered from its data" };
    }
    if (seen.defragmentsAtStart && (server ?? seen.crash))
        return { do: "end-defragmentation", succeeded: server !== undefined };
    const urgent = decideInTakeOver(seen) ?? decideOnDiskFault(seen);
    if (urgent) return urgent;
    if (!server) return decideWhileDown(seen);
    if (server.learner) return { do: "nothing", state: "catching up as a learner" };
    if (!server.hasLeader) return { do: "nothing", state: "waiting for a majority to elect a leader" };
    if (!seen.started) return { do: "mark-started" };
    if (recovery.asked) return { do: "end-recovery" };
    const role = server.leader ? "leading" : "following";
    if (server.loginFailure) return { do: "nothing", state: `${role}, but ${server.loginFailure}` };

    const corrupt = server.alarms.some(({ kind, memberId }) => kind === alarmKinds.corrupt && memberId === server.id);
    if (corrupt && othersHoldQuorum(seen))
        return { do: "set-data-aside", why: "its data differs from the other members'" };
    const alarm = server.leader ? server.alarms.find((raised) => isResolved(seen, raised, server.space)) : undefined;
    if (alarm) return { do: "clear-alarm", alarm };
    const learner = seen.members.find((entry) => entry.isLearner && entry.name !== "" && !isOld(entry));
    // Beside old members, any of which may lead, a learner asks for its promotion itself.
    if (server.leader && learner && seen.takeOver?.phase !== "joining") return { do: "promote", learner };

    const diskWarning = seen.disk.fault && `its disk is ${seen.disk.fault}`;
    const warning = refusesWrites(seen) ? `refusing writes: ${remedyFor(seen, server.space)}` : diskWarning;
    const state = warning ? `${role}, but ${warning}` : role;
    return replaceUnreadyLeader(seen, server) ?? decideDefragmentation(seen, server) ?? { do: "nothing", state };
}

/** An initial member's static list is of no use once the cluster has changed, so that member joins anew too. */
const rejoin = ({ started }: EtcdObservation): EtcdStep => ({
    do: "set-data-aside",
    why: started ? "its data is gone" : "etcd could not join with the member list that it was given",
});

function decideWhileDown(seen: EtcdObservation): EtcdStep {
    const { crash, peers, disk } = seen;
    // The end of etcd's log need not name the disk, and the data must not be blamed.
    if (crash && disk.fault) return { do: "nothing", state: `etcd keeps stopping, as its disk is ${disk.fault}` };
    if (seen.defragmentsAtStart) return { do: "nothing", state: "defragmenting" };
    if (!crash || crash.count < 2) return { do: "nothing", state: "waiting for etcd to start and reach a majority" };
    // No flag causes these errors, and an empty member has nothing to lose by asking for a new member list.
    const staleList =
        /member count is unequal|error validating peerURLs|already been bootstrapped|cannot fetch cluster info/;
    const isLed = peers.some(({ leader }) => leader) || seen.takeOver?.fromOld !== undefined;
    if (!seen.holdsData && staleList.test(crash.message) && isLed) return rejoin(seen);
    // If another member serves with the same image and flags, and etcd was not killed or short of disk, the data is at
    // fault.
    const setupWorks =
        /permanently removed/.test(crash.message) ||
        peers.some(({ serving, setup }) => serving && setup === seen.setup);
    const ownFailure =
        crash.exitCode <= 2 && !/no space left|permission denied|read-only file system/i.test(crash.message);
    if (!setupWorks || !ownFailure) return { do: "nothing", state: "etcd keeps stopping" };
    if (!othersHoldQuorum(seen)) {
        return { do: "nothing", state: "etcd keeps stopping, and its data is kept while the others lack a majority" };
    }
    if (!seen.holdsData) return rejoin(seen);
    if (seen.started || /removed|tocommit/.test(crash.message))
        return { do: "set-data-aside", why: "etcd cannot start on its data" };
    return { do: "nothing", state: "etcd keeps stopping" };
}

function isResolved(seen: EtcdObservation, alarm: Alarm, own: Space): boolean {
    if (alarm.kind === alarmKinds.corrupt) {
        // Member 0 stands for a mismatch with no majority, which only a person can judge.
        return (
            alarm.memberId !== "0" && seen.members.length > 0 && !seen.members.some(({ id }) => id === alarm.memberId)
        );
    }
    // An old member has a quota of its own, and tells nothing of its space.
    return isBelowQuota(seen, own) && !seen.members.some((entry) => entry.id === alarm.memberId && isOld(entry));
}

export const etcdRollout: RolloutPolicy = {
    optionsArgument: "extraFlags",
    // etcd keeps the cluster's version at that of its oldest member.
    rollsBackMixedVersions: true,
    recoversAlone: (survivors, voters) => isMajority(survivors.length, voters),
    // etcd can restart from one member alone, and the others then copy it.
    survivorsToKeep: (survivors) =>
        survivors
            .toSorted((a, b) => Number(b.position) - Number(a.position))
            .slice(0, 1)
            .map(({ member }) => member),
};
