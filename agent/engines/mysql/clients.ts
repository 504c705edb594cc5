// Ends the connections that are in the way of a change of primary.
import { mysqlAccounts } from "../../contract/mysql";
import type { Clock } from "../../core/ports/clock";
import type { Session } from "./port";
import { literal } from "./sql";

/** Ends clients' connections, so that their pools dial the Service again. Returns how many there were. */
export function disconnectClients(session: Session): Promise<number> {
    const spared = ["system user", "event_scheduler", "mysql.session", ...Object.values(mysqlAccounts)].map(literal);
    return endConnections(
        session,
        `SELECT ID AS id FROM performance_schema.processlist WHERE USER NOT IN (${spared.join(", ")}) AND HOST != 'localhost'`,
    );
}

/**
 * Ends the connections, local ones and events too, that hold FLUSH TABLES WITH READ LOCK, LOCK TABLES, or a lock for
 * which replication or a change to read-only waits.
 */
export function endLockHolders(session: Session): Promise<number> {
    return endConnections(
        session,
        `SELECT DISTINCT PROCESSLIST_ID AS id FROM performance_schema.metadata_locks AS held
        JOIN performance_schema.threads ON THREAD_ID = OWNER_THREAD_ID
        WHERE NAME IN ('thread/sql/one_connection', 'thread/sql/event_worker') AND PROCESSLIST_ID != CONNECTION_ID()
            AND LOCK_STATUS = 'GRANTED' AND OBJECT_TYPE != 'USER LEVEL LOCK' AND (
                OBJECT_TYPE = 'GLOBAL' AND LOCK_TYPE = 'SHARED'
                OR LOCK_TYPE IN ('SHARED_READ_ONLY', 'SHARED_NO_READ_WRITE')
                OR EXISTS (
                    SELECT 1 FROM performance_schema.metadata_locks AS awaited
                    WHERE awaited.LOCK_STATUS = 'PENDING' AND awaited.OWNER_THREAD_ID != held.OWNER_THREAD_ID
                        AND (awaited.OBJECT_TYPE, awaited.OBJECT_SCHEMA, awaited.OBJECT_NAME)
                            <=> (held.OBJECT_TYPE, held.OBJECT_SCHEMA, held.OBJECT_NAME)))`,
    );
}

async function endConnections(session: Session, query: string): Promise<number> {
    const connections = await session.query<{ id: number }>(query, 3000);
    // A client may have left by itself since.
    for (const { id } of connections) await session.query(`KILL ${id}`).catch(() => undefined);
    return connections.length;
}

/** Awaits `work`, which another session does. Once that has taken `graceMs`, ends every connection that it may wait for. */
export async function withoutWaitingForClients(
    clock: Clock,
    session: Session,
    graceMs: number,
    work: Promise<void>,
): Promise<void> {
    let ended = false;
    const evict = async (): Promise<void> => {
        await disconnectClients(session).catch(() => 0);
        if (!ended) await endLockHolders(session).catch(() => 0);
        if (!ended) cancel = clock.setTimer(1000, () => void evict());
    };
    let cancel = clock.setTimer(graceMs, () => void evict());
    try {
        await work;
    } finally {
        ended = true;
        cancel();
    }
}
