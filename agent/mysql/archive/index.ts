// MySQL's backups are physical: a clone of a replica, shut down cleanly, as a tar file.
import { randomUUID } from "node:crypto";
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Archiver } from "../../archive/archiver";
import { folderOf } from "../../archive/catalog";
import { folderSink, packFolder } from "../../archive/folders";
import { refuseNewer } from "../../archive/restore";
import { getSealed } from "../../archive/sealing";
import { mysqlAccounts, type MysqlDescription, ports } from "../../description";
import { bracketed } from "../../http";
import { Refusal } from "../../log";
import { compact } from "../gtids";
import { readPasswords } from "../passwords";
import { identifier, literal, type Session } from "../session";
import { chooseRange, pruneLogs, readRanges, targetOf } from "./binlog-catalog";
import { loadDump, systemSchemas } from "./dump";
import { fetchLogs, replayLogs } from "./replay";
import { dataIn, initialize, unhurriedMs, withServer, type Work } from "./scratch-server";

/** Forgets the old cluster. The one GTID that is in no log makes every further member clone the first. */
async function detach(session: Session): Promise<void> {
    // By name, since the statement alone passes over Group Replication's channels.
    const channels = await session.query<{ name: string }>(
        "SELECT Channel_name AS name FROM mysql.slave_relay_log_info",
    );
    for (const { name } of channels) await session.query(`RESET REPLICA ALL FOR CHANNEL ${literal(name)}`, unhurriedMs);
    await session.query("RESET BINARY LOGS AND GTIDS");
    await session.query(`SET GLOBAL gtid_purged = '${randomUUID()}:1'`);
}

async function cloneFrom(work: Work, address: string): Promise<void> {
    const { replication } = await readPasswords(work.site, work.description);
    const host = bracketed(address);
    const copy = join(work.scratch, "copy");
    await initialize(work);
    await withServer(work, async (session) => {
        await session.query(`SET GLOBAL clone_valid_donor_list = ${literal(`${host}:${ports.mysql}`)}`);
        await session.query(
            `CLONE INSTANCE FROM ${literal(mysqlAccounts.replication)}@${literal(host)}:${ports.mysql}
                IDENTIFIED BY ${literal(replication)} DATA DIRECTORY = ${literal(copy)} REQUIRE SSL`,
            unhurriedMs,
        );
    });
    rmSync(dataIn(work), { recursive: true });
    renameSync(copy, dataIn(work));
}

export const mysqlArchiver: Archiver<MysqlDescription> = {
    async capture(work, { address }) {
        await cloneFrom(work, address);
        // A clone is finished by its first start, and only data that was shut down cleanly opens in a later version.
        const [row] = await withServer(work, (session) =>
            session.query<{ gtids: string }>("SELECT @@gtid_executed AS gtids"),
        );
        return { name: "data.tar", content: packFolder(dataIn(work)), position: compact(row?.gtids ?? "") };
    },

    async restore(work, candidates, until) {
        const { shelf, home } = work;
        const range = until && chooseRange(await readRanges(shelf.store, home, candidates), until, candidates.at(-1));
        const backup = range ? range.backup : candidates.at(-1);
        if (!backup) throw new Error("there is no backup");
        refuseNewer(backup, work.description);
        await getSealed(shelf, folderOf(home, backup.id), backup.data, folderSink(dataIn(work)));
        const last = range ? await fetchLogs(work, range, targetOf(until)) : undefined;
        await withServer(work, async (session) => {
            if (last !== undefined) await replayLogs(work, session, last);
            await detach(session);
        });
        return { directory: dataIn(work), backup };
    },

    async importFile(work, content) {
        await initialize(work);
        await withServer(work, async (session) => {
            await loadDump(session, content);
            await detach(session);
        });
        return dataIn(work);
    },

    inspect: (work) =>
        withServer(work, async (session) => {
            const tables = await session.query<{ home: string; name: string }>(
                `SELECT TABLE_SCHEMA AS home, TABLE_NAME AS name FROM information_schema.TABLES
                WHERE TABLE_TYPE = 'BASE TABLE' AND TABLE_SCHEMA NOT IN (${systemSchemas.map(literal).join(", ")})`,
                unhurriedMs,
            );
            for (const { home, name } of tables) {
                const table = `${identifier(home)}.${identifier(name)}`;
                const report = await session.query<{ Msg_type: string; Msg_text: string }>(
                    `CHECK TABLE ${table}`,
                    unhurriedMs,
                );
                const flaw = report.find(({ Msg_type }) => Msg_type.toLowerCase() === "error");
                if (flaw) throw new Refusal(`${table}: ${flaw.Msg_text}`);
            }
            return `${tables.length} tables`;
        }),

    pruneLogs,
};
