// What a follower's primary does with its channel from the source.
import type { ChannelState } from "./channel";
import { sharesHistory, type SourceState } from "./source";

export interface ChannelObservation {
    channel?: ChannelState;
    /** Absent while the source does not answer. */
    source?: SourceState;
    /** Why it does not. */
    sourceError?: string;
    executed: string;
    /** Whether the record says that the source uses GTIDs again. */
    reusesGtids?: boolean;
    /** Whether this sidecar made the channel, for the login that the Secrets hold now. */
    current: boolean;
    /** Since a thread of the channel was last started. */
    sinceStartSeconds: number;
}

export type ChannelStep = "create" | "lift-size-limit" | "start-applier" | "start-receiver" | "stop-receiver";

/** A thread that has failed is started again after this, since most causes pass or are mended. */
const retrySeconds = 3;

export function decideChannel(seen: ChannelObservation): ChannelStep | undefined {
    const { channel, source, executed, current, sinceStartSeconds } = seen;
    const usable = source !== undefined && !seen.reusesGtids && sharesHistory(executed, source.executed);
    // Making a channel discards its relay logs, which may be all that is left of a source that is gone.
    if (!channel || (!current && usable)) return usable ? "create" : undefined;
    if (channel.limitsSize) return "lift-size-limit";
    const mayRetry = sinceStartSeconds >= retrySeconds;
    if (!channel.applies && (!channel.applierError || mayRetry)) return "start-applier";
    if (channel.receiver === "OFF")
        return usable && (!channel.receiverError || mayRetry) ? "start-receiver" : undefined;
    if (seen.reusesGtids) return "stop-receiver";
    // After a failover of the source, the receiver would wait a minute for a server that has lost its power.
    const moved = source !== undefined && channel.receiver === "ON" && channel.sourceUuid !== source.uuid;
    return moved && mayRetry ? "stop-receiver" : undefined;
}

export interface ApplierFailure {
    error: string;
    /** The GTID set at which the applier stopped. */
    executed: string;
}

/** Each new attempt clears the channel's error, so the failure counts until a transaction has been applied. */
export function lastingFailure(
    before: ApplierFailure | undefined,
    channel: ChannelState | undefined,
    executed: string,
): ApplierFailure | undefined {
    if (channel?.applierError && !channel.applies) return { error: channel.applierError, executed };
    return before?.executed === executed ? before : undefined;
}

/** Why the source's transactions are not arriving. */
export function problemOf(
    { channel, source, sourceError, executed }: Omit<ChannelObservation, "current" | "sinceStartSeconds">,
    failure?: ApplierFailure,
): string | undefined {
    if (failure) return `cannot apply a transaction: ${failure.error.slice(0, 600)}`;
    if (!source) return sourceError ?? "has not connected yet";
    if (!sharesHistory(executed, source.executed))
        return "is stopped, as the server there has none of this cluster's transactions";
    if (channel?.receiver === "ON") return undefined;
    return channel?.receiverError ? `cannot receive: ${channel.receiverError.slice(0, 600)}` : "has not connected yet";
}
