// MySQL's backups are physical: a clone of a replica, shut down cleanly, as a tar file.
import { backupFolderOf } from "../../../backup/catalog";
import type { EngineBackup, LoadedData } from "../../../backup/engine-backup";
import { getObject } from "../../../backup/objects";
import { refuseNewer } from "../../../backup/restore";
import type { MysqlSpec } from "../../../contract/mysql";
import { TerminalError } from "../../../core/errors";
import { compact } from "../gtids";
import { type OpenScriptSession, type OpenSession, type Session, unlimitedMs } from "../port";
import { readDeclared } from "../provision";
import { identifier, isUsersSchema, literal } from "../sql";
import { applyDefaultTimeZone } from "../time-zones";
import { chooseRange, pruneLogs, readRanges, targetOf } from "./binlog-catalog";
import { clonableMembers, cloneFrom } from "./clone";
import { type LoadRequest, loadSql } from "./dump";
import { readInitSql } from "./init-sql";
import { fetchLogs, replayLogs } from "./replay";
import { addTimeZones, dataIn, initialize, type MysqlScratch, withServer } from "./scratch-server";

/** Clears the old cluster's replication state. A new GTID that is in no log makes later members clone the first. */
async function detach({ context }: MysqlScratch, session: Session): Promise<void> {
    // Each channel is named, since RESET REPLICA ALL alone passes over Group Replication's channels.
    const channels = await session.query<{ name: string }>(
        "SELECT Channel_name AS name FROM mysql.slave_relay_log_info",
    );
    for (const { name } of channels) await session.query(`RESET REPLICA ALL FOR CHANNEL ${literal(name)}`, unlimitedMs);
    await session.query("RESET BINARY LOGS AND GTIDS");
    await session.query(`SET GLOBAL gtid_purged = '${context.randomUuid()}:1'`);
}

async function load(
    work: MysqlScratch,
    [openSession, openScript]: [OpenSession, OpenScriptSession],
    request: Omit<LoadRequest, "declared">,
): Promise<LoadedData> {
    const { context, spec } = work;
    const declared = await readDeclared(context, spec, (await context.statefulSet()).metadata?.uid);
    await initialize(work);
    const adapted = await withServer(work, openSession, async (session) => {
        await addTimeZones(work, openSession);
        await applyDefaultTimeZone(session, spec.settings);
        const lines = await loadSql(session, openScript, { ...request, declared });
        await detach(work, session);
        return lines;
    });
    return { directory: dataIn(work), adapted };
}

export const mysqlBackup = (openSession: OpenSession, openScript: OpenScriptSession): EngineBackup<MysqlSpec> => ({
    usableSources: clonableMembers,

    async capture(work, { address }) {
        await cloneFrom(work, openSession, address);
        // A clone is finished by its first start, and only data that was shut down cleanly opens in a later version.
        const [row] = await withServer(work, openSession, (session) =>
            session.query<{ gtids: string }>("SELECT @@gtid_executed AS gtids"),
        );
        return {
            name: "data.tar",
            content: work.context.packFolder(dataIn(work)),
            position: compact(row?.gtids ?? ""),
        };
    },

    async restore(work, candidates, until) {
        const { repository, clusterFolder } = work;
        const range =
            until &&
            chooseRange(await readRanges(repository.store, clusterFolder, candidates), until, candidates.at(-1));
        const backup = range ? range.backup : candidates.at(-1);
        if (!backup) throw new Error("there is no backup");
        refuseNewer(backup, work.spec);
        await getObject(
            repository,
            backupFolderOf(clusterFolder, backup.id),
            backup.data,
            work.context.folderSink(dataIn(work)),
        );
        const last = range ? await fetchLogs(work, range, targetOf(until)) : undefined;
        const replay = async (session: Session): Promise<void> => {
            // The logs may name a time zone, and an older backup has none.
            await addTimeZones(work, openSession);
            if (last !== undefined) await replayLogs(work, session, last);
            await detach(work, session);
        };
        // A table that the members made in InnoDB, in place of a disabled engine, must be replayed so too.
        await withServer(work, openSession, replay, {
            disabled_storage_engines: work.spec.settings.disabled_storage_engines ?? "",
        });
        return { directory: dataIn(work), backup };
    },

    importFile: (work, content, { file = "", database }) =>
        load(work, [openSession, openScript], { argument: "restore", database, files: [[file, content]] }),

    async initialize(work) {
        const { initSql = {} } = work.spec;
        const files = await readInitSql(work.context, initSql);
        return load(work, [openSession, openScript], { argument: "initSql", database: initSql.database, files });
    },

    inspect: (work) =>
        withServer(work, openSession, async (session) => {
            const tables = await session.query<{ schemaName: string; name: string }>(
                `SELECT TABLE_SCHEMA AS schemaName, TABLE_NAME AS name FROM information_schema.TABLES
                WHERE TABLE_TYPE = 'BASE TABLE' AND ${isUsersSchema("TABLE_SCHEMA")}`,
                unlimitedMs,
            );
            for (const { schemaName, name } of tables) {
                const table = `${identifier(schemaName)}.${identifier(name)}`;
                const report = await session.query<{ Msg_type: string; Msg_text: string }>(
                    `CHECK TABLE ${table}`,
                    unlimitedMs,
                );
                const flaw = report.find(({ Msg_type }) => Msg_type.toLowerCase() === "error");
                if (flaw) throw new TerminalError(`${table}: ${flaw.Msg_text}`);
            }
            return `${tables.length} tables`;
        }),

    pruneLogs,
});
