// Whether each event is enabled at the source. Replication does not carry that, so a promotion takes it from here.
import type { StoredEvent } from "../event-dictionary";
import type { Session } from "../port";
import { sourceTimeoutMs } from "./source";

type Named = Pick<StoredEvent, "schemaName" | "name">;

const keyOf = ({ schemaName, name }: Named): string => JSON.stringify([schemaName, name]);

export class SourceEvents {
    /** Each with the source's Unix time at which it held. */
    private statuses = new Map<string, { status: "ENABLED" | "DISABLED"; at: number }>();

    async read(source: Session): Promise<void> {
        const rows = await source.query<Named & { status: string; at: number }>(
            `SELECT EVENT_SCHEMA AS schemaName, EVENT_NAME AS name, STATUS AS status, UNIX_TIMESTAMP() AS at
            FROM information_schema.EVENTS`,
            sourceTimeoutMs,
        );
        const before = this.statuses;
        this.statuses = new Map();
        for (const { status, at, ...event } of rows) {
            // A source that has become a replica may no longer know.
            const known = status === "ENABLED" || status === "DISABLED" ? { status, at } : before.get(keyOf(event));
            if (known) this.statuses.set(keyOf(event), known as { status: "ENABLED" | "DISABLED"; at: number });
        }
    }

    /** Those of the member's events that differ, each with the source's status. One that was altered since is left. */
    changesTo(events: StoredEvent[]): StoredEvent[] {
        return events.flatMap((event) => {
            const { status = event.status, at = 0 } = this.statuses.get(keyOf(event)) ?? {};
            return status !== event.status && event.altered <= at ? [{ ...event, status }] : [];
        });
    }
}
