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
    const usable = source !== undefined && sharesHistory(executed, source.executed);
    // Making a channel discards its relay logs, which may be all that is left of a source that is gone.
    if (!channel || (!current && usable)) return usable ? "create" : undefined;
    if (channel.limitsSize) return "lift-size-limit";
    const mayRetry = sinceStartSeconds >= retrySeconds;
    if (!channel.applies && (!channel.applierError || mayRetry)) return "start-applier";
    if (channel.receiver === "OFF")
        return usable && (!channel.receiverError || mayRetry) ? "start-receiver" : undefined;
    // After a failover of the source, the receiver would wait a minute for a server that has lost its power.
    const moved = source !== undefined && channel.receiver === "ON" && channel.sourceUuid !== source.uuid;
    return moved && mayRetry ? "stop-receiver" : undefined;
}

/** Why the source's transactions are not arriving. */
export function problemOf({ channel, source, sourceError, executed }: ChannelObservation): string | undefined {
    if (channel && !channel.applies && channel.applierError)
        return `cannot apply a transaction: ${channel.applierError.slice(0, 600)}`;
    if (!source) return sourceError ?? "has not connected yet";
    if (!sharesHistory(executed, source.executed))
        return "is stopped, as the server there has none of this cluster's transactions";
    if (channel?.receiver === "ON") return undefined;
    return channel?.receiverError ? `cannot receive: ${channel.receiverError.slice(0, 600)}` : "has not connected yet";
}
