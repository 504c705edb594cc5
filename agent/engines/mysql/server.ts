// What this pod's mysqld says of itself and its group.
import type { Session } from "./port";

export type MemberState = "OFFLINE" | "RECOVERING" | "ONLINE" | "UNREACHABLE" | "ERROR";

export interface GroupMember {
    name: string;
    uuid: string;
    state: MemberState;
    primary: boolean;
}

export interface ServerState {
    state: MemberState;
    primary: boolean;
    writable: boolean;
    /** Whether ordinary clients are let in. */
    open: boolean;
    version: string;
    /** The group as this member sees it, itself included. */
    view: GroupMember[];
}

interface Row {
    self: string;
    readOnly: number;
    offline: number;
    version: string;
    uuid: string | null;
    host: string | null;
    state: MemberState | null;
    role: string | null;
}

const stateQuery = `
    SELECT @@server_uuid AS self, @@super_read_only AS readOnly, @@offline_mode AS offline, @@version AS version,
        MEMBER_ID AS uuid, MEMBER_HOST AS host, MEMBER_STATE AS state, MEMBER_ROLE AS role
    FROM (SELECT 1) AS always LEFT JOIN performance_schema.replication_group_members ON TRUE`;

export async function readServer(session: Session): Promise<ServerState> {
    const rows = await session.query<Row>(stateQuery, 2000);
    const view = rows.flatMap(({ uuid, host, state, role }): GroupMember[] =>
        uuid && host && state ? [{ name: host.split(".")[0] ?? "", uuid, state, primary: role === "PRIMARY" }] : [],
    );
    const [row] = rows;
    const own = view.find(({ uuid }) => uuid === row?.self);
    return {
        state: own?.state ?? "OFFLINE",
        primary: own?.state === "ONLINE" && own.primary,
        writable: !row?.readOnly,
        open: !row?.offline,
        version: row?.version ?? "",
        view,
    };
}

/** All that the member has applied, and all that it has received and will apply when it next starts a group. */
export async function readTransactions(session: Session): Promise<string> {
    const [row] = await session.query<{ executed: string; received: string | null }>(
        `SELECT @@gtid_executed AS executed, (
            SELECT RECEIVED_TRANSACTION_SET FROM performance_schema.replication_connection_status
            WHERE CHANNEL_NAME = 'group_replication_applier') AS received`,
        2000,
    );
    return [row?.executed, row?.received].filter(Boolean).join(",");
}

/** The age of the oldest transaction that the member is applying. */
export async function readLagSeconds(session: Session): Promise<number> {
    const [row] = await session.query<{ seconds: number | null }>(
        `SELECT MAX(TIMESTAMPDIFF(SECOND, APPLYING_TRANSACTION_ORIGINAL_COMMIT_TIMESTAMP, NOW(6))) AS seconds
        FROM performance_schema.replication_applier_status_by_worker
        WHERE CHANNEL_NAME = 'group_replication_applier' AND APPLYING_TRANSACTION != ''`,
        2000,
    );
    return Number(row?.seconds ?? 0);
}
