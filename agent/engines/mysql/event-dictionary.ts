// The scheduled events as this member's data dictionary has them.
import type { Session } from "./port";
import { account, definerOf, identifier } from "./sql";

export interface StoredEvent {
    schemaName: string;
    name: string;
    definer: string;
    /** A member stores each event that it has from replication as REPLICA_SIDE_DISABLED, enabled or not. */
    status: "ENABLED" | "DISABLED" | "REPLICA_SIDE_DISABLED";
    /** When it was last created or altered, in Unix time. It is the same on every member. */
    altered: number;
    /** Whether that second is over, so that any further change has another time. */
    settled: number;
    characterSet: string;
    collation: string;
}

export async function readEvents(session: Session): Promise<StoredEvent[]> {
    // In a zone with summer time, one hour of local times is ambiguous.
    await session.query("SET time_zone = '+00:00', terminology_use_previous = NONE");
    return session.query<StoredEvent>(
        `SELECT EVENT_SCHEMA AS schemaName, EVENT_NAME AS name, DEFINER AS definer, STATUS AS status,
            UNIX_TIMESTAMP(LAST_ALTERED) AS altered, LAST_ALTERED < NOW() AS settled,
            CHARACTER_SET_CLIENT AS characterSet, COLLATION_CONNECTION AS collation
        FROM information_schema.EVENTS`,
    );
}

const clauses = { ENABLED: "ENABLE", DISABLED: "DISABLE", REPLICA_SIDE_DISABLED: "DISABLE ON REPLICA" };

/**
 * Stores the event's status on this member alone. ALTER EVENT would also take the caller, the time and the
 * character set from the session, so each is given as it was.
 */
export async function alterEvent(session: Session, event: StoredEvent): Promise<void> {
    const { schemaName, name, status, altered, characterSet, collation } = event;
    const { user, host } = definerOf(event.definer);
    await session.query(
        `SET sql_log_bin = OFF, timestamp = ${altered}, collation_connection = ${collation}, character_set_client = ${characterSet}`,
    );
    try {
        await session.query(
            `ALTER DEFINER = ${account(user, host)} EVENT ${identifier(schemaName)}.${identifier(name)} ${clauses[status]}`,
        );
    } finally {
        await session.query(
            `SET sql_log_bin = ON, timestamp = DEFAULT, collation_connection = utf8mb4_bin, character_set_client = utf8mb4`,
        );
    }
}
