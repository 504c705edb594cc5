// Moves the cluster record from one phase of the take-over to the next.
import type { EventReason } from "../../../contract/events";
import type { TakeOverPhase } from "../../../contract/take-over";
import type { PodContext } from "../../../core/pod-context";
import type { ClusterRecord } from "../../../core/record";
import { swapRecord } from "../../../core/record-store";

const events: Record<TakeOverPhase, [EventReason, string]> = {
    joining: ["TakingOver", "The members join the old cluster again."],
    abandoning: ["Abandoning", "The members leave the old cluster."],
    abandoned: ["Abandoned", "The members have left the old cluster."],
    removing: ["RemovingOldMembers", "Removing the old members, as takeOver.removeOldMembers asks."],
    "trusting-own-ca": ["MovingPeerTls", "The old members are gone. The peers are to trust the cluster's own CA."],
    "showing-own-certificate": ["MovingPeerTls", "The peers are to show certificates of the cluster's own CA."],
    complete: ["TakenOver", "The peers are to trust the cluster's own CA alone, and need nothing of the old cluster."],
};

/** It does nothing if the record has changed since it was observed. */
export async function enterPhase(context: PodContext, record: ClusterRecord, phase: TakeOverPhase): Promise<void> {
    if (!record.takeOver) return;
    // Nothing that the members had served with holds for a later attempt.
    const left = phase === "abandoned" ? { memberships: {}, version: undefined, leaving: undefined } : {};
    if (await swapRecord(context, record, { ...record, ...left, takeOver: { ...record.takeOver, phase } }))
        await context.recordEvent(...events[phase]);
}
