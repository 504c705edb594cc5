// Point-in-time recovery (PITR): carries restored data forward, by giving mysqld archived binary logs as relay logs.
import { getObject } from "../../../backup/objects";
import { TerminalError } from "../../../core/errors";
import { waitUntil } from "../../../core/timing";
import { compact, containsAll } from "../gtids";
import { type Session, unlimitedMs } from "../port";
import { literal } from "../sql";
import { firstBeyond, logsOf, type Range, readSegment, type Target } from "./binlog-catalog";
import { magicBytes, type Transaction, transactionsIn } from "./binlog-file";
import { type MysqlBackupContext, relayStem } from "./scratch-server";

const relayFile = (work: MysqlBackupContext, number: number): string =>
    `${relayStem(work)}.${String(number).padStart(6, "0")}`;

function isPast(target: Target, { gtid, time }: Transaction): boolean {
    if (target === "latest") return false;
    return "time" in target ? time > target.time : gtid === target.gtid;
}

/**
 * Writes the relay logs, cut off just before the target. Returns their last untagged GTID, or undefined if they are
 * empty.
 */
export async function fetchLogs(
    work: MysqlBackupContext,
    { backup, run }: Range,
    target: Target,
): Promise<string | undefined> {
    const { store } = work.repository;
    const { disk, fileSink, truncate } = work.context;
    const folder = logsOf(work.clusterFolder, backup.history);
    const files: string[] = [];
    let reached = backup.position ?? "";
    let last: string | undefined;
    for (let number = await firstBeyond(store, folder, run, reached), cut = false; number < run.end && !cut; number++) {
        const segment = await readSegment(store, folder, number);
        if (!segment || !containsAll(reached, segment.before)) {
            throw new TerminalError(
                `The binary logs in ${store.name} have a gap after ${reached}. Give an earlier restore.until.`,
            );
        }
        const file = relayFile(work, files.length + 1);
        await getObject(work.repository, folder, segment.data, fileSink(file));
        files.push(file);
        for (const transaction of transactionsIn(disk, file)) {
            cut = isPast(target, transaction);
            if (cut) {
                truncate(file, transaction.offset);
                break;
            }
            last = transaction.gtid ?? last ?? "";
        }
        reached = compact(`${reached},${segment.after}`);
        if (cut) reached = run.after;
    }
    // The search above takes a missing manifest for a pruned one.
    if (!containsAll(reached, run.after))
        throw new TerminalError(`The binary logs in ${store.name} are missing after ${reached}.`);
    disk.replace(`${relayStem(work)}.index`, files.map((file) => `${file}\n`).join(""));
    return last;
}

interface ReplicaStatus {
    Replica_SQL_Running: string;
    Replica_SQL_Running_State: string;
    Last_SQL_Error: string;
}

export async function replayLogs(work: MysqlBackupContext, session: Session, last: string): Promise<void> {
    const channel = "FOR CHANNEL ''";
    const start = `RELAY_LOG_FILE = ${literal(relayFile(work, 1))}, RELAY_LOG_POS = ${magicBytes}`;
    await session.query(`CHANGE REPLICATION SOURCE TO SOURCE_HOST = 'none.invalid', ${start} ${channel}`);
    await session.query(`START REPLICA SQL_THREAD ${channel}`);
    await waitUntil(
        work.context.clock,
        async () => {
            const [status] = await session.query<ReplicaStatus>(`SHOW REPLICA STATUS ${channel}`, unlimitedMs);
            if (status?.Replica_SQL_Running !== "Yes") {
                const [worker] = await session.query<{ message: string }>(
                    "SELECT MAX(LAST_ERROR_MESSAGE) AS message FROM performance_schema.replication_applier_status_by_worker",
                );
                throw new TerminalError(
                    `mysqld cannot replay the binary logs: ${worker?.message || status?.Last_SQL_Error}`,
                );
            }
            const [row] = await session.query<{ done: number }>(
                `SELECT GTID_SUBSET(${literal(last)}, @@gtid_executed) AND NOT EXISTS (
                SELECT 1 FROM performance_schema.replication_applier_status_by_worker WHERE APPLYING_TRANSACTION != '') AS done`,
            );
            return row?.done === 1 && status.Replica_SQL_Running_State.includes("read all relay log");
        },
        unlimitedMs,
    );
    await session.query(`STOP REPLICA ${channel}`, unlimitedMs);
}
