// `backup.verify` for MySQL: checks every table of a backup, and replays the logs after it.
import type { Manifest } from "../../../backup/catalog";
import { DamageError } from "../../../backup/objects";
import { messageOf, TerminalError } from "../../../core/errors";
import { waitUntil } from "../../../core/timing";
import { countOf, subtract } from "../gtids";
import { type OpenSession, type Session, unlimitedMs } from "../port";
import { readArchive } from "./binlog-catalog";
import { type Range, rangeOf } from "./ranges";
import { RelayLogs } from "./relay-logs";
import { carryForward, detach, unpack } from "./restore";
import { type MysqlBackupContext, withServer } from "./scratch-server";
import { listTables, quoted } from "./selection";

/** What mysqld says of flawed data, as against a lack of memory or room, or a setting that only the members have. */
const damageInLog = /corrupt|checksum mismatch|consists of zero bytes|tablespace is missing/i;

/** What the shipper's next pass may take, beyond its pause. */
const shipmentMs = 120_000;

async function checkTables({ progress }: MysqlBackupContext, session: Session): Promise<number> {
    const tables = await listTables(session);
    progress.begin("checking the tables");
    for (const [done, table] of tables.entries()) {
        progress.advance(() => `checking the tables: ${done} of ${tables.length}`);
        const report = await session.query<{ Msg_type: string; Msg_text: string }>(
            `CHECK TABLE ${quoted(table)}`,
            unlimitedMs,
        );
        // CHECK TABLE ends with "Corrupt" for any table that it cannot open, so the line before that is the cause.
        const flaw = report.find(({ Msg_type }) => Msg_type.toLowerCase() === "error");
        if (flaw) throw new TerminalError(`${quoted(table)}: ${flaw.Msg_text}`);
    }
    return tables.length;
}

export async function verifyBackup(
    work: MysqlBackupContext,
    openSession: OpenSession,
    backup: Manifest,
): Promise<string> {
    await unpack(work, backup);
    const count = await withServer(work, openSession, (session) => checkTables(work, session)).catch(
        (error: unknown) => {
            // A table's own name must not decide.
            const cause = messageOf(error).replace(/`[^`]*`|'[^']*'/g, "");
            throw damageInLog.test(cause) ? new DamageError(messageOf(error)) : error;
        },
    );
    return `${count} tables`;
}

export async function verifyLogs(
    work: MysqlBackupContext,
    openSession: OpenSession,
    backup: Manifest,
    intervalSeconds: number,
): Promise<string> {
    const { clock } = work.context;
    const present = clock.now().toISOString();
    let range: Range | undefined;
    const isShipped = async (): Promise<boolean> => {
        range = rangeOf(backup, await readArchive(work.repository.store, work.clusterFolder));
        return range !== undefined && range.through >= present;
    };
    work.progress.begin("waiting for the binary logs to be shipped");
    if (!(await waitUntil(clock, isShipped, intervalSeconds * 1000 + shipmentMs, 2000)) || !range)
        throw new TerminalError("They do not reach the present. See the ShippingFailed and LogGap Events.");
    const logs = new RelayLogs(work, range, "latest");
    await carryForward(work, openSession, logs, (session) => detach(work, session));
    const count = countOf(subtract(logs.expected, backup.position ?? ""));
    return `Replayed the ${count} transactions after it, up to ${range.through}.`;
}
