// What this pod's mysqld says of itself and its group.
import { isMajority } from "../../core/record";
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
    /** Its group_replication_member_weight. */
    weight: number;
    /** The group as this member sees it, itself included. */
    view: GroupMember[];
}

interface Row {
    self: string;
    readOnly: number;
    offline: number;
    version: string;
    weight: number;
    uuid: string | null;
    host: string | null;
    state: MemberState | null;
    role: string | null;
}

const stateQuery = `
    SELECT @@server_uuid AS self, @@super_read_only AS readOnly, @@offline_mode AS offline, @@version AS version,
        @@group_replication_member_weight AS weight, MEMBER_ID AS uuid, MEMBER_HOST AS host, MEMBER_STATE AS state, MEMBER_ROLE AS role
    FROM (SELECT 1) AS always LEFT JOIN performance_schema.replication_group_members ON TRUE`;

export async function readServer(session: Session, timeoutMs = 2000): Promise<ServerState> {
    const rows = await session.query<Row>(stateQuery, timeoutMs);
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
        weight: row?.weight ?? 0,
        view,
    };
}

/** Whether the member is in a group that has a quorum. */
export function isInQuorum({ state, view }: ServerState): boolean {
    const reachable = view.filter((member) => member.state !== "UNREACHABLE");
    return state === "ONLINE" && isMajority(reachable.length, view.length);
}

export const isServing = (server: ServerState | undefined): server is ServerState =>
    server !== undefined && isInQuorum(server) && server.open;

export const membersIn = (server: ServerState | undefined, wanted: MemberState): string[] =>
    server?.view.filter(({ state }) => state === wanted).map(({ name }) => name) ?? [];

export const onlinePrimaryOf = (server: ServerState | undefined): string | undefined =>
    server?.view.find(({ primary, state }) => primary && state === "ONLINE")?.name;

export interface Transactions {
    executed: string;
    /** What the member has in its relay logs. It applies that in a group, and also when it next starts one. */
    received: string;
}

export const positionOf = ({ executed, received }: Transactions): string =>
    [executed, received].filter(Boolean).join(",");

export async function readTransactions(session: Session): Promise<Transactions> {
    const [row] = await session.query<{ executed: string; received: string | null }>(
        `SELECT @@gtid_executed AS executed, (
            SELECT RECEIVED_TRANSACTION_SET FROM performance_schema.replication_connection_status
            WHERE CHANNEL_NAME = 'group_replication_applier') AS received`,
        2000,
    );
    return { executed: row?.executed ?? "", received: row?.received ?? "" };
}

/** A clone goes on when the session that began it is gone. */
export async function isCloning(session: Session): Promise<boolean> {
    const query = "SELECT 1 FROM performance_schema.clone_status WHERE STATE = 'In Progress'";
    return (await session.query(query, 2000)).length > 0;
}

/** The member from which this one is catching up. */
export async function readRecoveryDonor(session: Session): Promise<string | undefined> {
    const [row] = await session.query<{ host: string }>(
        `SELECT HOST AS host FROM performance_schema.replication_connection_configuration
        WHERE CHANNEL_NAME = 'group_replication_recovery'`,
        2000,
    );
    return row?.host.split(".")[0];
}

/** Whether ALTER TABLE or its like is running, which a switchover would have to end. */
export async function isChangingSchema(session: Session): Promise<boolean> {
    const query = `SELECT 1 FROM performance_schema.metadata_locks
        WHERE OBJECT_TYPE = 'TABLE' AND LOCK_TYPE IN ('SHARED_UPGRADABLE', 'SHARED_NO_WRITE') AND LOCK_STATUS = 'GRANTED'`;
    return (await session.query(query, 2000)).length > 0;
}

/** Whether a change of primary is waiting for the other members to become read-only. */
export async function awaitsReadOnlyMembers(session: Session): Promise<boolean> {
    const query = `SELECT 1 FROM performance_schema.events_stages_current
        WHERE EVENT_NAME LIKE 'stage/group_rpl/Primary Election%super_read_only' AND END_EVENT_ID IS NULL`;
    return (await session.query(query, 2000)).length > 0;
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
