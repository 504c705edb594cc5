import type { Recovery, Report } from "../cluster/engine";
import { votersOf } from "../cluster/record";
import { type Founded, leaderOf, type MemberObservation, patience, type RolloutStep, waitFor } from "./steps";

export function recoverOnRequest(
    seen: Founded,
    seated: MemberObservation[],
    recovery: Recovery,
): RolloutStep | undefined {
    const { description, record } = seen;
    const token = description.triggers.recover;
    if (!token || token === record.recovered) return undefined;
    // The request is used up either way, so that it cannot act in some later outage.
    if (leaderOf(seen.members)) return { do: "record", change: { recovered: token } };

    const voters = seated.filter(({ name }) => votersOf(record.seats).includes(name));
    const isIntact = ({ name, note }: MemberObservation): boolean =>
        record.seats[name]?.standing === "established" && (!note || note.volume === record.seats[name].volume);
    const intact = voters.filter(isIntact);
    const answering = (members: MemberObservation[]): Report[] =>
        members.flatMap(({ name, report }) =>
            report?.position !== undefined && report.volume === record.seats[name]?.volume ? [report] : [],
        );
    const survivors = answering(intact);
    const patient = seen.outageSeconds < patience.startSeconds;
    if (patient && recovery.comesBackAlone(survivors, voters.length, voters.length - intact.length)) return undefined;
    if (seen.outageSeconds < patience.outageSeconds)
        return { do: "wait", why: "making sure that the majority is lost" };

    // One that is only slow to start may be the most advanced of all.
    const starting = intact.find(({ pod, report }) => {
        if (!pod || pod.fault || report?.position !== undefined) return false;
        return (patient && pod.scheduled) || (pod.serverRunning && !pod.terminating && report !== undefined);
    });
    if (starting) return waitFor(starting);
    const candidates = intact.length > 0 ? survivors : answering(seated);
    if (candidates.length > 0) return { do: "recover", keep: recovery.keep(candidates) };
    if (intact.length === 0 && seated.every(({ note }) => note && !note.holdsData)) {
        const why =
            "No member holds data, and restore acts only on a new cluster. Restore under another name, or remove restore to start empty.";
        return description.restore ? { do: "fail", why } : { do: "found-again" };
    }
    return {
        do: "wait",
        why: "waiting for a member that holds data to answer. To start empty, delete every member's claim and pod",
    };
}
