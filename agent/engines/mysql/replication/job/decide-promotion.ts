// Whether a follower may take writes. Two writable servers, or a write left behind, is what it must prevent.
import { containsAll, countOf, subtract } from "../../gtids";
import type { PrimaryStatus } from "../calls";
import { copyAnew, describeDivergence } from "../divergence";
import { briefly, channelName, sharesHistory, type SourceRole, type SourceState } from "../source";

export interface PromotionObservation {
    address: string;
    own: PrimaryStatus;
    /** Absent if it does not answer. */
    source?: SourceState & SourceRole;
    sourceError?: string;
    forced: boolean;
    /** For how long the source's GTID set has stayed as it is, and for how long it has been looked at. */
    quietSeconds: number;
    watchedSeconds: number;
    /** For how long replication has had a problem. */
    problemSeconds: number;
}

export type PromotionStep =
    { do: "promote" } | { do: "force" } | { do: "wait"; why: string } | { do: "refuse"; why: string };

/** read_only alone lets accounts with SUPER write, so the source must also be seen to stay as it is. */
const quietEnoughSeconds = 1;
const mostWritingSeconds = 5;
/** Long enough for the primary to connect again, or to copy a definer that a view lacks. */
export const mostProblemSeconds = 20;

/** Why the source may still get writes, and the fix. */
function whyOpen({ own, source, quietSeconds, watchedSeconds }: PromotionObservation): string | undefined {
    if (!source) return undefined;
    // Its primary is read-only for a moment in each failover, and its agent undoes a SET GLOBAL.
    if (source.isQuorate && !source.channels.some(({ name, running }) => name === channelName && running))
        return "is a Quorate cluster that is no follower. Give it replicateFrom with this cluster's host, which makes it read-only";
    if (!source.readOnly)
        return "is not read-only. Run this there, or on a managed service set its read_only: SET PERSIST super_read_only = ON";
    if (source.isSecondary || source.innodbReadOnly)
        return "is not the primary of its group, which may take writes. Set replicateFrom.host to the group's primary";
    const upstream = source.channels.find(({ running, sourceUuid }) => running && !own.uuids.includes(sourceUuid));
    if (upstream) {
        const fix = source.isQuorate
            ? "Have it follow this cluster"
            : "Make that read-only, and once it has caught up run STOP REPLICA";
        return `still replicates from ${upstream.host}. ${fix}`;
    }
    if (watchedSeconds > mostWritingSeconds && !source.superReadOnly && quietSeconds < quietEnoughSeconds)
        return "still takes writes, since read_only does not hold for accounts with SUPER. Run this there: SET PERSIST super_read_only = ON";
    return undefined;
}

export function decidePromotion(seen: PromotionObservation): PromotionStep {
    const { address, own, source, forced } = seen;
    const { follower } = own;
    if (!follower) return { do: "wait", why: "waiting for the primary to follow" };
    const refuse = (why: string): PromotionStep => {
        if (!forced) return { do: "refuse", why: `The cluster was not promoted, as the source ${address} ${why}` };
        return follower.applying ? { do: "wait", why: "applying what the source has sent" } : { do: "force" };
    };
    const force = "If it is gone for good, set triggers.forcePromotion, which may lose its last writes.";
    if (!source) return refuse(`does not answer: ${seen.sourceError}. ${force}`);
    const open = whyOpen(seen);
    if (open) return refuse(open.includes("SET PERSIST") ? `${open};` : `${open}.`);
    if (!containsAll(own.executed, source.executed)) {
        const left = countOf(subtract(source.executed, own.executed));
        if (!follower.problem || seen.problemSeconds <= mostProblemSeconds)
            return { do: "wait", why: `applying the source's last transactions: ${left} left` };
        return refuse(`has ${left} transactions that the cluster lacks, and replication ${follower.problem}`);
    }
    const missed =
        follower.missed ?? (source.logsGtids ? undefined : describeDivergence({ cause: "gtids-off", at: "present" }));
    if (missed) return refuse(`may have writes that the cluster lacks. Replication ${missed}. ${copyAnew}.`);
    if (!sharesHistory(own.executed, source.executed))
        return refuse(`has none of this cluster's transactions, so it is not the server that was followed. ${force}`);
    const settled = source.superReadOnly || seen.quietSeconds >= quietEnoughSeconds;
    return settled ? { do: "promote" } : { do: "wait", why: "making sure that the source takes no writes" };
}

/** What a forced promotion leaves behind. */
export function describeLoss({
    address,
    own,
    source,
}: Pick<PromotionObservation, "address" | "own" | "source">): string {
    const missing = subtract(source?.executed ?? own.follower?.sourceExecuted ?? "", own.executed);
    const answeredAt = own.follower?.answeredAt;
    const known = missing
        ? `It lacks ${countOf(missing)} transactions of the source (${briefly(missing)}).`
        : "It has every transaction that the source is known to have had.";
    const unknown = own.follower?.missed
        ? `Replication ${own.follower.missed}.`
        : source
          ? "Nothing that the source commits from now on arrives."
          : `Whatever the source committed ${answeredAt ? `after ${answeredAt}, when it last answered,` : "beyond that"} may be lost.`;
    return `Promoted the cluster by force, without ${address}. ${known} ${unknown} It has ${briefly(own.executed.replaceAll("\n", ""))}. Keep every client from the source.`;
}
