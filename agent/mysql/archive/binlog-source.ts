// A member's side of shipping: it says which logs it has, and reads them out.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { compact, containsAll } from "../gtids";
import { literal, type Session } from "../session";
import { preambleBytes } from "./binlog-file";

export interface LogFile {
    name: string;
    /** Always the end of a transaction. */
    bytes: number;
    /** The member's executed GTIDs at the file's start and end. */
    before: string;
    after: string;
}

export interface LogListing {
    /** Everything that the member had committed by this time is listed. */
    at: string;
    /** Oldest first, from the newest one that leaves no gap after the archive. If all do, there are all. */
    files: LogFile[];
}

export interface LogStretch {
    file: string;
    from: number;
    to: number;
}

/** With no archive yet, it lists the newest file alone. */
export async function listLogs(session: Session, archived: string | undefined): Promise<LogListing> {
    const at = new Date().toISOString();
    // The one place that gives a position and its GTIDs at the same instant.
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
        const [previous] = await session.query<{ Info: string }>(`SHOW BINLOG EVENTS IN ${literal(name)} LIMIT 1, 1`);
        // What a member was cloned with is in none of its logs, nor in their headers.
        const [purged] = await session.query<{ gtids: string }>("SELECT @@gtid_purged AS gtids");
        const before = compact(`${previous?.Info ?? ""},${purged?.gtids ?? ""}`);
        files.unshift({ name, bytes: name === current ? position : Number(size), before, after });
        if (archived === undefined || containsAll(archived, before)) break;
        after = before;
    }
    return { at, files };
}

/** The stretch as a log file of its own. */
export async function* readLog(dataDirectory: string, { file, from, to }: LogStretch): AsyncGenerator<Buffer> {
    if (!/^binlog\.\d+$/.test(file)) throw new Error(`${file} is no binary log`);
    const path = join(dataDirectory, file);
    if (from > 0) yield* createReadStream(path, { end: preambleBytes(path) - 1 });
    yield* createReadStream(path, { start: from, end: to - 1 });
}
