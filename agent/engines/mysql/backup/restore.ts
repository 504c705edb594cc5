// Restores a backup on the scratch server, and carries it forward by its logs.
import type { Choice, Manifest } from "../../../backup/catalog";
import type { RestoredBackup } from "../../../backup/engine-backup";
import { fetchBackup } from "../../../backup/restore";
import type { RestoreSpec } from "../../../contract/backup";
import { subtract } from "../gtids";
import { type OpenSession, type Session, unlimitedMs } from "../port";
import { literal } from "../sql";
import { type Archive, readArchive } from "./binlog-catalog";
import { chooseRange, type Range, rangeOf, targetOf } from "./ranges";
import { relayFile, RelayLogs } from "./relay-logs";
import { checkExecuted, replay } from "./replay";
import {
    addTimeZones,
    dataIn,
    type MysqlBackupContext,
    type MysqlScratch,
    withoutGroupReplication,
    withServer,
} from "./scratch-server";
import { keepOnly } from "./selection";

/** Each channel is named, since RESET REPLICA ALL alone passes over Group Replication's channels. */
async function resetChannels(session: Session): Promise<void> {
    const channels = await session.query<{ name: string }>(
        "SELECT Channel_name AS name FROM mysql.slave_relay_log_info",
    );
    for (const { name } of channels) await session.query(`RESET REPLICA ALL FOR CHANNEL ${literal(name)}`, unlimitedMs);
}

/** Clears the old cluster's replication state. GTIDs that are in no log make later members clone the first. */
export async function detach(
    { context }: MysqlScratch,
    session: Session,
    gtids = `${context.randomUuid()}:1`,
): Promise<void> {
    await resetChannels(session);
    await session.query("RESET BINARY LOGS AND GTIDS");
    await session.query(`SET GLOBAL gtid_purged = ${literal(gtids)}`);
}

export const unpack = (work: MysqlBackupContext, backup: Manifest): Promise<void> =>
    fetchBackup(work, backup, () => work.context.folderSink(dataIn(work)));

/** Replays `logs`, if any, with a start of the server for each batch. `finish` gets the last start's session. */
export async function carryForward(
    work: MysqlBackupContext,
    openSession: OpenSession,
    logs: RelayLogs | undefined,
    finish: (session: Session) => Promise<void>,
): Promise<void> {
    const { context, spec, progress } = work;
    // A table that the members made in InnoDB, in place of a disabled engine, must be replayed so too.
    const forReplay = { disabled_storage_engines: spec.settings.disabled_storage_engines ?? "" };
    do {
        const files = await logs?.fetchBatch();
        const apply = async (session: Session): Promise<void> => {
            // The logs may name a time zone, and an older backup has none.
            await addTimeZones(work, openSession);
            if (logs && files)
                await replay({ clock: context.clock, progress }, session, relayFile(work, 1), logs.expected);
            else if (logs) await checkExecuted(session, logs.expected);
            await (logs?.ended === false ? resetChannels(session) : finish(session));
        };
        await withServer(work, openSession, apply, logs ? forReplay : withoutGroupReplication);
    } while (logs?.ended === false);
}

function reachOf({ through }: Range, until: string, { firstLeftOut }: RelayLogs): string {
    const target = targetOf(until);
    if (target === "latest") return `with its logs up to ${through}`;
    if ("time" in target) return `with its logs up to ${until}`;
    const committed = new Date(firstLeftOut?.time ?? 0).toISOString();
    return `with its logs up to just before ${until}, which was committed at ${committed}`;
}

async function logsLeftOut({ repository, clusterFolder }: MysqlBackupContext, backup: Manifest): Promise<string[]> {
    // A backup alone needs no logs, so a flaw in them does not stand in its way.
    const archive = await readArchive(repository.store, clusterFolder).catch((): Archive => new Map());
    const range = rangeOf(backup, archive);
    if (!range || !subtract(range.run.after, backup.position ?? "")) return [];
    return [`The logs after the backup, up to ${range.through}, were left out, as restore.until is not set.`];
}

export async function restoreBackup(
    work: MysqlBackupContext,
    openSession: OpenSession,
    choice: Choice,
    restore: RestoreSpec,
    /** Makes the data a new cluster's, and returns what the user must be told. */
    finish = async (session: Session): Promise<string[]> => {
        const lines = await keepOnly(session, restore);
        await detach(work, session);
        return lines;
    },
): Promise<RestoredBackup> {
    const { until } = restore;
    const notes: string[] = [];
    const run = async (backup: Manifest, logs?: RelayLogs): Promise<RestoredBackup> => {
        await unpack(work, backup);
        await carryForward(work, openSession, logs, async (session) => {
            notes.push(...(await finish(session)));
        });
        return { directory: dataIn(work), backup, passedOver: notes };
    };
    if (until) {
        const archive = await readArchive(work.repository.store, work.clusterFolder);
        const range = chooseRange(archive, choice, until, restore.backup !== undefined);
        const logs = new RelayLogs(work, range, targetOf(until));
        return { ...(await run(range.backup, logs)), reach: reachOf(range, until, logs) };
    }
    const newest = choice.candidates.at(-1);
    if (!newest) throw new Error("there is no backup");
    notes.push(...(await logsLeftOut(work, newest)));
    return run(newest);
}
