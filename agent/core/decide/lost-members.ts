// `replaceLostMembersAfterSeconds`: when the leader's sidecar gives up a member's volume, and the steps that follow.
import type { PodWhereabouts } from "../kubernetes/lost-pods";
import { type ClusterRecord, type Membership, servesAsMajority } from "../record";
import type { Report } from "../report";

/** A member whose node looks lost, or whose replacement is under way. */
export interface AbsentMember {
    name: string;
    pod?: PodWhereabouts;
    claim?: { uid: string; terminating: boolean };
    /** For how long `staysLost` has held without a break. */
    lostSeconds: number;
}

export interface LossObservation {
    /** Undefined while the argument is not set. */
    afterSeconds?: number;
    record: ClusterRecord;
    /** Those of the members that answered, the leader's own included. */
    reports: Report[];
    /** Whether the engine can take a member off the server's member list. If not, the server drops one by itself. */
    removesFromList: boolean;
    absent: AbsentMember[];
}

export type LossStep =
    | { do: "give-up"; member: string; membership: Membership; why: string }
    | { do: "remove-from-list"; member: string }
    | { do: "delete-claim"; member: string; uid: string }
    | { do: "delete-pod"; member: string; uid: string }
    | { do: "finish"; member: string; membership: Membership };

const isListed = (reports: Report[], member: string): boolean =>
    reports.some(({ serving, memberList }) => serving && memberList?.includes(member));

type Servers = Pick<LossObservation, "reports" | "removesFromList">;

/** A server that its peers have not dropped still runs, and would keep its successor out. */
const isStillInGroup = ({ reports, removesFromList }: Servers, member: string): boolean =>
    !removesFromList && isListed(reports, member);

/** Whether nothing shows a sign of the member's life. Between two pods there is none either way. */
export function staysLost(seen: Servers, { name, pod }: Pick<AbsentMember, "name" | "pod">): boolean {
    if (seen.reports.some(({ member }) => member === name) || isStillInGroup(seen, name)) return false;
    return !pod || pod.awaitsScheduler || pod.lost !== undefined;
}

function othersAreSound({ record: { memberships }, reports }: LossObservation, name: string): boolean {
    const others = reports.filter(({ member }) => member !== name);
    // A sidecar that is locked out of its server could neither remove the member nor add its successor.
    return servesAsMajority(others, memberships) && !others.some(({ lockedOut }) => lockedOut);
}

function continueReplacement(
    seen: LossObservation,
    { name: member, pod, claim }: AbsentMember,
    { lostClaim, phase }: Membership,
): LossStep | undefined {
    // With the argument removed the agent may delete no claim, and the member joins on whichever it has.
    if (seen.afterSeconds === undefined || (claim && claim.uid !== lostClaim)) {
        // Only `lostClaim` tells the old server, while it is still in the group, from its successor.
        return isStillInGroup(seen, member) ? undefined : { do: "finish", member, membership: { phase } };
    }
    if (claim && !claim.terminating) {
        if (!othersAreSound(seen, member)) return undefined;
        return seen.removesFromList && isListed(seen.reports, member)
            ? { do: "remove-from-list", member }
            : { do: "delete-claim", member, uid: claim.uid };
    }
    // The old pod holds the claim back. One that the StatefulSet made while the claim was going stays Pending.
    return pod && { do: "delete-pod", member, uid: pod.uid };
}

/** The leader's next step. All that it needs in order to resume is in the record, so any leader can take it. */
export function decideLoss(seen: LossObservation): LossStep | undefined {
    const { afterSeconds, record, absent } = seen;
    for (const member of absent) {
        const membership = record.memberships[member.name];
        if (membership?.lostClaim) return continueReplacement(seen, member, membership);
    }
    if (afterSeconds === undefined || record.recoveringFrom) return undefined;
    for (const { name, pod, claim, lostSeconds } of absent) {
        const membership = record.memberships[name];
        if (!membership || !claim || !pod?.lost || lostSeconds < afterSeconds || !othersAreSound(seen, name)) continue;
        const phase = membership.phase === "joining" ? "joining" : "rebuilding";
        return { do: "give-up", member: name, membership: { phase, lostClaim: claim.uid }, why: pod.lost };
    }
    return undefined;
}
