// Which events the primary runs. Replication does not carry that, so the primary keeps it in a replicated table.
import type { StoredEvent } from "./event-dictionary";

/** Whether an event was enabled when it had last been altered at that time. */
export interface EventState extends Pick<StoredEvent, "schemaName" | "name" | "altered"> {
    enabled: boolean;
}

export interface EventSteps {
    /** With the status that each is to get on this member. */
    alter: StoredEvent[];
    record: EventState[];
    forget: EventState[];
    /** These stay off. */
    unknown: StoredEvent[];
}

/** Undefined on a member that has the event from replication. */
export function stateOf({ schemaName, name, altered, status }: StoredEvent): EventState | undefined {
    return status === "REPLICA_SIDE_DISABLED"
        ? undefined
        : { schemaName, name, altered, enabled: status === "ENABLED" };
}

const keyOf = ({ schemaName, name }: StoredEvent | EventState): string => JSON.stringify([schemaName, name]);
export const versionOf = (event: StoredEvent | EventState): string => keyOf(event) + event.altered;

/** `onPeers` is what the other members know, as a former primary does of a change that it had no time to record. */
export function decideEvents(events: StoredEvent[], recorded: EventState[], onPeers: EventState[]): EventSteps {
    const keys = new Set(events.map(keyOf));
    const steps: EventSteps = {
        alter: [],
        record: [],
        forget: recorded.filter((state) => !keys.has(keyOf(state))),
        unknown: [],
    };
    const records = new Map(recorded.map((state) => [versionOf(state), state]));
    for (const event of events) {
        const [own, record] = [stateOf(event), records.get(versionOf(event))];
        const known = [own, record].filter((state) => state !== undefined);
        if (known.length === 0) known.push(...onPeers.filter((state) => versionOf(state) === versionOf(event)));
        // An event that has had its last run is disabled without being altered, and only where it ran.
        const state = known.find(({ enabled }) => !enabled) ?? known[0];
        if (!state) {
            steps.unknown.push(event);
            continue;
        }
        if (state.enabled !== own?.enabled)
            steps.alter.push({ ...event, status: state.enabled ? "ENABLED" : "DISABLED" });
        if (state.enabled !== record?.enabled && event.settled) steps.record.push(state);
    }
    return steps;
}
