// A member's side of binary log shipping: it says which logs it has, and reads them out.
import { join } from "node:path";
import { PeerCall, PeerStream } from "../../../core/peers";
import type { PodContext } from "../../../core/pod-context";
import type { Clock } from "../../../core/ports/clock";
import type { Disk } from "../../../core/ports/disk";
import type { PeerRoute } from "../../../core/ports/network";
import { compact, containsAll } from "../gtids";
import { type OpenSession, type Session, withSession } from "../port";
import { literal } from "../sql";
import { preambleBytes } from "./binlog-file";

export interface LogFile {
    name: string;
    /** The file's length, which always is the end of a transaction. */
    bytes: number;
    /** The member's executed GTIDs at the file's start and end. */
    before: string;
    after: string;
}

export interface LogListing {
    /** Everything that the member had committed by this time is listed. */
    at: string;
    /**
     * Oldest first, from the newest file that leaves no gap after the archive, or from the oldest if each leaves one.
     */
    files: LogFile[];
}

export interface LogStretch {
    file: string;
    from: number;
    to: number;
}

export const listLogsCall = new PeerCall<{ archived?: string }, LogListing>("listLogs");
export const readLogStream = new PeerStream<LogStretch>("readLog");

export function binlogRoutes(
    { clock, disk }: PodContext,
    dataDirectory: string,
    openSession: OpenSession,
): PeerRoute[] {
    return [
        listLogsCall.route(({ archived }) => withSession(openSession, (session) => listLogs(clock, session, archived))),
        readLogStream.route((stretch) => readLog(disk, dataDirectory, stretch)),
    ];
}

/** The GTIDs that were logged before that file, from its header. */
export async function readPreviousGtids(session: Session, file: string): Promise<string> {
    const [event] = await session.query<{ Info: string }>(`SHOW BINLOG EVENTS IN ${literal(file)} LIMIT 1, 1`);
    return event?.Info ?? "";
}

/** With no archive yet, it lists the newest file alone. */
export async function listLogs(clock: Clock, session: Session, archived: string | undefined): Promise<LogListing> {
    const at = clock.now().toISOString();
    // Only log_status gives a position and its GTIDs at the same instant.
    const [status] = await session.query<{
        own: { gtid_executed: string; binary_log_file: string; binary_log_position: number };
    }>("SELECT `LOCAL` AS own FROM performance_schema.log_status");
    if (!status) throw new Error("mysqld gives no log position");
    const { binary_log_file: current, binary_log_position: position } = status.own;
    const all = await session.query<{ Log_name: string; File_size: number }>("SHOW BINARY LOGS");
    const files: LogFile[] = [];
    let after = compact(status.own.gtid_executed);
    for (const { Log_name: name, File_size: size } of all
        .slice(0, all.findIndex((log) => log.Log_name === current) + 1)
        .toReversed()) {
        const previous = await readPreviousGtids(session, name);
        // What a member was cloned with is in none of its logs, nor in their headers.
        const [purged] = await session.query<{ gtids: string }>("SELECT @@gtid_purged AS gtids");
        const before = compact(`${previous},${purged?.gtids ?? ""}`);
        files.unshift({ name, bytes: name === current ? position : Number(size), before, after });
        if (archived === undefined || containsAll(archived, before)) break;
        after = before;
    }
    return { at, files };
}

/** The stretch as a log file of its own. */
export async function* readLog(
    disk: Disk,
    dataDirectory: string,
    { file, from, to }: LogStretch,
): AsyncGenerator<Buffer> {
    if (!/^binlog\.\d+$/.test(file)) throw new Error(`${file} is no binary log`);
    const path = join(dataDirectory, file);
    if (from > 0) yield* disk.readRange(path, 0, preambleBytes(disk, path));
    yield* disk.readRange(path, from, to);
}
