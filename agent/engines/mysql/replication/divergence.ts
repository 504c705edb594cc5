// The two ways in which a follower misses writes although its GTID set comes to hold the source's.
import type { Divergence } from "../../../contract/replication";
import { subtract } from "../gtids";
import { sharesHistory, type SourceState } from "./source";

/** Of the GTIDs that the source itself gives out, the UUIDs under which the follower has more. */
function uuidsAhead(executed: string, source: SourceState): string[] {
    const extra = subtract(executed, `${source.executed},${source.committing}`);
    return [source.uuid, source.groupName].filter((uuid) => uuid !== "" && extra.includes(uuid));
}

/** `executed` must have been read before the source was. */
export function divergenceOf(executed: string, source: SourceState): Divergence["cause"] | undefined {
    if (!sharesHistory(executed, source.executed)) return undefined;
    const ahead = uuidsAhead(executed, source);
    if (ahead.includes(source.uuid)) return "gtids-reused";
    // For a moment after a failover, the name may lead to a replica that is behind or keeps no log.
    if (source.superReadOnly || source.innodbReadOnly) return undefined;
    if (ahead.length > 0) return "gtids-reused";
    return source.logsGtids ? undefined : "gtids-off";
}

/** Follows "replication". */
export function describeDivergence({ cause, at }: Divergence): string {
    return cause === "gtids-off"
        ? `has missed whatever the source wrote while it logged no GTIDs, as at ${at}`
        : `is stopped, since at ${at} the source had lost transactions that the cluster has, and would use their GTIDs again`;
}

export const copyAnew = "Copy the source into a new cluster";
