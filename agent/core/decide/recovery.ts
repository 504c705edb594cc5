import { holdsItsData, votersOf } from "../record";
import type { Report } from "../report";
import {
    type Bootstrapped,
    leaderOf,
    type MemberObservation,
    type RolloutPolicy,
    type RolloutStep,
    timeouts,
    waitFor,
} from "./rollout-steps";

/** The steps that `triggers.recover` asks for, once a majority is lost. */
export function recoverOnRequest(
    seen: Bootstrapped,
    members: MemberObservation[],
    policy: RolloutPolicy,
): RolloutStep | undefined {
    const { spec, record } = seen;
    const token = spec.triggers.recover;
    if (!token || token === record.recovered) return undefined;
    // The token is marked as used even while the cluster serves, so that it cannot act in some later outage.
    if (leaderOf(seen.members)) return { do: "record", change: { recovered: token } };

    const voters = members.filter(({ name }) => votersOf(record.memberships).includes(name));
    const isIntact = ({ name, volumeInfo }: MemberObservation): boolean =>
        holdsItsData(record.memberships[name]) &&
        (!volumeInfo || volumeInfo.volume === record.memberships[name]?.volume);
    const intact = voters.filter(isIntact);
    const answering = (members: MemberObservation[]): Report[] =>
        members.flatMap(({ name, report }) =>
            report?.position !== undefined && report.volume === record.memberships[name]?.volume ? [report] : [],
        );
    const survivors = answering(intact);
    const mayBeStarting = seen.outageSeconds < timeouts.startSeconds;
    if (mayBeStarting && policy.recoversAlone(survivors, voters.length, voters.length - intact.length))
        return undefined;
    if (seen.outageSeconds < timeouts.outageSeconds)
        return { do: "wait", why: "making sure that the majority is lost" };

    // A member that is only slow to start may be the most advanced of all.
    const starting = intact.find(({ pod, report }) => {
        if (!pod || pod.fault || report?.position !== undefined) return false;
        return (mayBeStarting && pod.scheduled) || (pod.serverRunning && !pod.terminating && report !== undefined);
    });
    if (starting) return waitFor(starting);
    const candidates = intact.length > 0 ? survivors : answering(members);
    if (candidates.length > 0) return { do: "recover", keep: policy.survivorsToKeep(candidates) };
    if (intact.length === 0 && members.every(({ volumeInfo }) => volumeInfo && !volumeInfo.holdsData)) {
        const why = spec.replicateFrom
            ? "No member holds data, and replicateFrom copies only into a new cluster. Declare one under another name."
            : "No member holds data, and restore acts only on a new cluster. Restore under another name, or remove restore to start empty.";
        return (spec.restore ?? spec.replicateFrom) ? { do: "fail", why } : { do: "bootstrap-again" };
    }
    return {
        do: "wait",
        why: "waiting for a member that holds data to answer. To start empty, delete every member's claim and pod",
    };
}
