// Point-in-time recovery (PITR): carries restored data forward, by having mysqld apply relay logs.
import type { Progress } from "../../../backup/progress";
import { TerminalError } from "../../../core/errors";
import type { Clock } from "../../../core/ports/clock";
import { Stopwatch, waitUntil } from "../../../core/timing";
import { countOf, subtract } from "../gtids";
import { type Session, unlimitedMs } from "../port";
import { literal } from "../sql";
import { magicBytes } from "./binlog-file";

const channel = "FOR CHANNEL ''";
/** The applier is idle for a moment between transactions, too. */
const idleSeconds = 5;

/**
 * mysqld's errors for an account, role or grant that is missing or exists. A follower changes its accounts outside the
 * binary log, so a statement from after its promotion may not fit an earlier backup.
 */
const accountErrors = [1133, 1141, 1147, 1269, 1396, 1403, 1410, 3523, 3527, 3530];

interface ReplicaStatus {
    Replica_SQL_Running: string;
    Replica_SQL_Running_State: string;
    Last_SQL_Error: string;
}

export async function readExecuted(session: Session): Promise<string> {
    const [row] = await session.query<{ gtids: string }>("SELECT @@gtid_executed AS gtids", unlimitedMs);
    return row?.gtids ?? "";
}

/** With no binary log, replica_skip_errors would leave the GTID out of the executed set. */
async function skip(session: Session, gtid: string): Promise<void> {
    const empty = [`SET gtid_next = ${literal(gtid)}`, "BEGIN", "COMMIT", "SET gtid_next = AUTOMATIC"];
    for (const statement of [...empty, `START REPLICA SQL_THREAD ${channel}`])
        await session.query(statement, unlimitedMs);
}

async function isBusy(session: Session): Promise<boolean> {
    const [status] = await session.query<ReplicaStatus>(`SHOW REPLICA STATUS ${channel}`, unlimitedMs);
    const [workers] = await session.query<{ message: string; errno: number; applying: string }>(
        `SELECT MAX(LAST_ERROR_MESSAGE) AS message, MAX(LAST_ERROR_NUMBER) AS errno, MAX(APPLYING_TRANSACTION) AS applying
        FROM performance_schema.replication_applier_status_by_worker WHERE CHANNEL_NAME = ''`,
        unlimitedMs,
    );
    if (status?.Replica_SQL_Running !== "Yes" && workers?.applying && accountErrors.includes(workers.errno))
        return skip(session, workers.applying).then(() => true);
    if (status?.Replica_SQL_Running !== "Yes")
        throw new TerminalError(`mysqld cannot replay the binary logs: ${workers?.message || status?.Last_SQL_Error}`);
    return Boolean(workers?.applying) || !status.Replica_SQL_Running_State.includes("read all relay log");
}

/** Fails unless the server has executed just these transactions. A group's own set has holes, so sets are compared. */
export async function checkExecuted(session: Session, expected: string): Promise<void> {
    const executed = await readExecuted(session);
    const [missing, extra] = [subtract(expected, executed), subtract(executed, expected)];
    const fix = "Give another restore.backup, or an earlier restore.until.";
    if (missing) throw new TerminalError(`After the replay of the binary logs, the data lacks ${missing}. ${fix}`);
    if (extra) throw new TerminalError(`After the replay of the binary logs, the data also has ${extra}. ${fix}`);
}

/** Applies the relay logs from `firstFile` on, after which the server must have executed `expected`. */
export async function replay(
    { clock, progress }: { clock: Clock; progress: Progress },
    session: Session,
    firstFile: string,
    expected: string,
): Promise<void> {
    const countLeft = async (): Promise<number> => countOf(subtract(expected, await readExecuted(session)));
    const [total, stopwatch] = [await countLeft(), new Stopwatch(clock)];
    progress.begin(`replaying ${total} transactions`);
    const start = `RELAY_LOG_FILE = ${literal(firstFile)}, RELAY_LOG_POS = ${magicBytes}`;
    await session.query(`CHANGE REPLICATION SOURCE TO SOURCE_HOST = 'none.invalid', ${start} ${channel}`, unlimitedMs);
    await session.query(`START REPLICA SQL_THREAD ${channel}`, unlimitedMs);
    let left = total;
    const hasEnded = async (): Promise<boolean> => {
        const [before, busy] = [left, await isBusy(session)];
        left = await countLeft();
        const works = busy || left !== before;
        if (works) progress.advance(() => `replaying transactions: ${total - left} of ${total}`);
        return (!busy && left === 0) || stopwatch.seconds("idle", !works) > idleSeconds;
    };
    await waitUntil(clock, hasEnded, unlimitedMs, 100);
    await session.query(`STOP REPLICA ${channel}`, unlimitedMs);
    await checkExecuted(session, expected);
}
