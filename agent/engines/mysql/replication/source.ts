// What a source says of itself. An account without SUPER can read all of it.
import { startupScriptFile } from "../config";
import { compact, subtract } from "../gtids";
import { errorNumberOf, type Session } from "../port";
import { literal } from "../sql";

export const channelName = "quorate_source";

export interface SourceState {
    uuid: string;
    /** The name of its replication group, or the empty string. */
    groupName: string;
    executed: string;
    /** The GTIDs that replicas may have already, and that are about to be in `executed`. */
    committing: string;
    purged: string;
    readOnly: boolean;
    superReadOnly: boolean;
    /** As on an Aurora reader. */
    innodbReadOnly: boolean;
    logsGtids: boolean;
}

/** A channel by which the source itself replicates. */
export interface SourceChannel {
    name: string;
    host: string;
    sourceUuid: string;
    running: boolean;
}

/** What could give a read-only source further transactions. */
export interface SourceRole {
    channels: SourceChannel[];
    /** Also true for a member that has dropped out of its group. */
    isSecondary: boolean;
    isQuorate: boolean;
}

const syntaxError = 1064;
export const sourceTimeoutMs = 5000;

export async function readSource(session: Session): Promise<SourceState> {
    const [row] = await session.query<Record<keyof SourceState, string | number>>(
        `SELECT @@server_uuid AS uuid, @@read_only AS readOnly, @@super_read_only AS superReadOnly,
            @@innodb_read_only AS innodbReadOnly,
            @@log_bin AND @@gtid_mode = 'ON' AS logsGtids, @@GLOBAL.gtid_owned AS committing,
            (SELECT MAX(GROUP_NAME) FROM performance_schema.replication_connection_status) AS groupName,
            @@GLOBAL.gtid_purged AS purged, @@GLOBAL.gtid_executed AS executed`,
        sourceTimeoutMs,
    );
    return {
        uuid: String(row?.uuid),
        groupName: String(row?.groupName ?? ""),
        committing: compact(String(row?.committing).replace(/#\d+/g, "")),
        executed: compact(String(row?.executed)),
        purged: compact(String(row?.purged)),
        readOnly: Boolean(row?.readOnly),
        superReadOnly: Boolean(row?.superReadOnly),
        innodbReadOnly: Boolean(row?.innodbReadOnly),
        logsGtids: Boolean(row?.logsGtids),
    };
}

/** For a statement that MySQL has renamed. The rows' keys get the present words. */
export async function queryRenamed(
    session: Session,
    present: string,
    former: string,
): Promise<Record<string, string>[]> {
    const rows = await session.query<Record<string, string>>(present).catch((error: unknown) => {
        if (errorNumberOf(error) !== syntaxError) throw error;
        return session.query<Record<string, string>>(former);
    });
    const renamed = (key: string): string => key.replace("Master", "Source").replace("Slave", "Replica");
    return rows.map((row) => Object.fromEntries(Object.entries(row).map(([key, value]) => [renamed(key), value])));
}

export async function readSourceChannels(session: Session): Promise<SourceChannel[]> {
    return (await queryRenamed(session, "SHOW REPLICA STATUS", "SHOW SLAVE STATUS")).map((row) => ({
        name: row.Channel_Name ?? "",
        host: row.Source_Host ?? "",
        sourceUuid: row.Source_UUID ?? "",
        running: row.Replica_IO_Running !== "No" || row.Replica_SQL_Running !== "No",
    }));
}

export async function readSourceRole(session: Session): Promise<SourceRole> {
    const [row] = await session.query<{ isSecondary: number; isQuorate: number }>(
        `SELECT EXISTS (SELECT 1 FROM performance_schema.replication_group_members
                WHERE MEMBER_ID = @@server_uuid AND MEMBER_STATE != 'OFFLINE' AND MEMBER_ROLE != 'PRIMARY') AS isSecondary,
            @@init_file <=> ${literal(startupScriptFile)} AS isQuorate`,
    );
    const channels = await readSourceChannels(session);
    return { channels, isSecondary: Boolean(row?.isSecondary), isQuorate: Boolean(row?.isQuorate) };
}

export async function usesTls(session: Session): Promise<boolean> {
    const [row] = await session.query<{ Value: string }>("SHOW SESSION STATUS LIKE 'Ssl_cipher'", sourceTimeoutMs);
    return Boolean(row?.Value);
}

/** A server that has none of the follower's transactions is another one under the same name. */
export const sharesHistory = (own: string, source: string): boolean => subtract(own, source) !== compact(own);

/** A GTID set for a message. */
export const briefly = (gtids: string): string => (gtids.length > 300 ? `${gtids.slice(0, 300)}...` : gtids);
