// MySQL's backups are physical: a clone of a replica, shut down cleanly, as a tar file.
import type { EngineBackup, LoadedData } from "../../../backup/engine-backup";
import { storedCredentials } from "../../../backup/members";
import type { RestoreSpec } from "../../../contract/backup";
import { mysqlPort, type MysqlSpec } from "../../../contract/mysql";
import type { Destination } from "../../../core/ports/network";
import { compact } from "../gtids";
import { type OpenScriptSession, type OpenSession, type Session, withSession } from "../port";
import { readDeclared } from "../provision";
import { applyDefaultTimeZone } from "../time-zones";
import { pruneLogs } from "./binlog-catalog";
import { clonableMembers, cloneFrom } from "./clone";
import { copyTables, refuseExisting } from "./copy-tables";
import { type LoadRequest, loadSql } from "./dump";
import { readInitSql } from "./init-sql";
import { readExecuted } from "./replay";
import { detach, restoreBackup } from "./restore";
import {
    addTimeZones,
    dataIn,
    initialize,
    type MysqlScratch,
    withoutGroupReplication,
    withServer,
} from "./scratch-server";
import { keepOnly } from "./selection";
import { verifyBackup, verifyLogs } from "./verify";

async function load(
    work: MysqlScratch,
    [openSession, openScript]: [OpenSession, OpenScriptSession],
    request: Omit<LoadRequest, "declared">,
    restore?: RestoreSpec,
): Promise<LoadedData> {
    const { context, spec } = work;
    const declared = await readDeclared(context, spec, (await context.statefulSet()).metadata?.uid);
    await initialize(work);
    const adapted = await withServer(work, openSession, async (session) => {
        await addTimeZones(work, openSession);
        await applyDefaultTimeZone(session, spec.settings);
        const lines = await loadSql(session, openScript, { ...request, declared });
        lines.push(...(await keepOnly(session, restore ?? {})));
        await detach(work, session);
        return lines;
    });
    return { directory: dataIn(work), adapted };
}

async function asRoot<T>(
    { context, spec }: MysqlScratch,
    openSession: OpenSession,
    { address }: Destination,
    use: (session: Session) => Promise<T>,
): Promise<T> {
    const { password = "" } = (await readDeclared(context, spec)).accounts.find(({ name }) => name === "root") ?? {};
    const { ca } = await storedCredentials(context, spec.certificates.server);
    return withSession(() => openSession({ host: address, port: mysqlPort, user: "root", password, ca }), use);
}

export const mysqlBackup = (openSession: OpenSession, openScript: OpenScriptSession): EngineBackup<MysqlSpec> => ({
    usableSources: clonableMembers,

    async capture(work, { address }, bytes) {
        await cloneFrom(work, openSession, address, bytes);
        // A clone is finished by its first start, and only data that was shut down cleanly opens in a later version.
        const position = compact(await withServer(work, openSession, readExecuted, withoutGroupReplication));
        return { name: "data.tar", content: work.context.packFolder(dataIn(work)), position };
    },

    restore: (work, choice, restore) => restoreBackup(work, openSession, choice, restore),

    importFile(work, content, restore) {
        const { file = "", database } = restore;
        return load(
            work,
            [openSession, openScript],
            { argument: "restore", database, files: [[file, content]] },
            restore,
        );
    },

    async initialize(work) {
        const { initSql = {} } = work.spec;
        const files = await readInitSql(work.context, initSql);
        return load(work, [openSession, openScript], { argument: "initSql", database: initSql.database, files });
    },

    verify: (work, backup) => verifyBackup(work, openSession, backup),
    verifyLogs: (work, backup, intervalSeconds) => verifyLogs(work, openSession, backup, intervalSeconds),
    pruneLogs,

    tables: {
        check(work, { into = "", tables = [] }, leader) {
            const names = tables.map((table) => table.slice(table.indexOf(".") + 1));
            return asRoot(work, openSession, leader, (primary) => refuseExisting(primary, into, names));
        },
        copy: (work, { into = "" }, leader) =>
            withServer(work, openSession, async (session) => {
                const script = await openScript();
                const count = work.progress.transfer(`copying the tables to ${leader.member}`);
                return asRoot(work, openSession, leader, (primary) =>
                    copyTables({ session, script }, primary, into, count),
                ).finally(() => script.close());
            }),
    },
});
