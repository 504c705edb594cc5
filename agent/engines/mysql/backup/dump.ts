// Loads a mysqldump file, as other charts and operators write them.
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import type { JobPorts } from "../../../backup/ports";
import { mysqlAccounts, mysqlPaths } from "../../../contract/mysql";
import { messageOf, TerminalError } from "../../../core/errors";
import { type Session, unlimitedMs } from "../port";
import { identifier } from "../sql";

export const systemSchemas = ["mysql", "sys", "information_schema", "performance_schema"];

/** Each byte is one character, so that binary columns pass unchanged. */
async function* linesOf(content: AsyncIterable<Buffer>): AsyncGenerator<string> {
    let pending = "";
    for await (const chunk of content) {
        const [first = "", ...rest] = chunk.toString("latin1").split("\n");
        pending += first;
        for (const line of rest) {
            yield pending;
            pending = line;
        }
    }
    if (pending) yield pending;
}

function modernise(line: string): string {
    if (!/^(\/\*!\d+ |CREATE )/.test(line)) return line;
    // MySQL 8 no longer knows NO_AUTO_CREATE_USER, and Quorate has no root@localhost.
    return line
        .replace(/(?<=SET sql_mode\s*=\s*')[^']*/, (modes) =>
            modes
                .split(",")
                .filter((mode) => mode !== "NO_AUTO_CREATE_USER")
                .join(","),
        )
        .replace("DEFINER=`root`@`localhost`", "DEFINER=`root`@`%`");
}

/**
 * Leaves out the old server's own schemas, names the database of a dump that does not, and fails on a truncated one.
 */
export async function* adaptDump(content: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let [signed, complete, skipping] = [false, false, false];
    /** The database that the header names. A dump of several databases names each one before it uses it. */
    let implied: string | undefined;
    for await (const line of linesOf(content)) {
        let prelude = "";
        if (line.startsWith("-- ")) {
            signed ||= /^-- (MySQL|MariaDB) dump /.test(line);
            complete = line.startsWith("-- Dump completed");
            implied = /^-- Host: .* Database: (.+?)\r?$/.exec(line)?.[1] ?? implied;
            const current = /^-- Current Database: `(.+)`/.exec(line)?.[1];
            if (current !== undefined) [skipping, implied] = [systemSchemas.includes(current), undefined];
            if (implied !== undefined && /^-- (Table structure|Dumping|Temporary)/.test(line)) {
                prelude = `CREATE DATABASE IF NOT EXISTS ${identifier(implied)};\nUSE ${identifier(implied)};\n`;
                [skipping, implied] = [systemSchemas.includes(implied), undefined];
            }
        }
        // In a dump without comments, only these statements name a database.
        const named = /^(?:USE |CREATE DATABASE \/\*!32312 IF NOT EXISTS\*\/ )`((?:[^`]|``)+)`/.exec(line)?.[1];
        if (named !== undefined) skipping = systemSchemas.includes(named);
        if (!skipping) yield Buffer.from(`${prelude}${modernise(line)}\n`, "latin1");
    }
    if (signed && !complete) throw new TerminalError('The dump is truncated: it does not end in "-- Dump completed".');
}

function gunzipped(content: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    const unpacked = createGunzip();
    // A failure on either side ends `unpacked`, and is thrown where that is read.
    pipeline(content, unpacked).catch(() => undefined);
    return unpacked;
}

/** Tells gzip by its first bytes, since a file's name may lie. */
export async function* decompressed(content: Readable): AsyncGenerator<Buffer> {
    const chunks = content[Symbol.asyncIterator]() as AsyncIterableIterator<Buffer>;
    let head = Buffer.alloc(0);
    while (head.length < 2) {
        const next = await chunks.next();
        if (next.done) break;
        head = Buffer.concat([head, next.value]);
    }
    async function* whole(): AsyncGenerator<Buffer> {
        yield head;
        yield* chunks;
    }
    yield* head[0] === 0x1f && head[1] === 0x8b ? gunzipped(whole()) : whole();
}

/** Group Replication takes writes only to InnoDB tables that have a key. */
async function fitTables(session: Session): Promise<void> {
    const tables = await session.query<{ schemaName: string; name: string; engine: string; keyed: number }>(
        `SELECT TABLE_SCHEMA AS schemaName, TABLE_NAME AS name, ENGINE AS engine, EXISTS (
            SELECT 1 FROM information_schema.COLUMNS AS c
            WHERE c.TABLE_SCHEMA = t.TABLE_SCHEMA AND c.TABLE_NAME = t.TABLE_NAME AND COLUMN_KEY = 'PRI') AS keyed
        FROM information_schema.TABLES AS t WHERE TABLE_TYPE = 'BASE TABLE'`,
        unlimitedMs,
    );
    const own = tables.filter(({ schemaName }) => !systemSchemas.includes(schemaName));
    if (own.length === 0) throw new TerminalError("The file holds no table. Give a file that mysqldump wrote.");
    for (const { schemaName, name, engine, keyed } of own) {
        const changes = [
            ...(engine === "InnoDB" ? [] : ["ENGINE = InnoDB, ROW_FORMAT = DEFAULT"]),
            ...(keyed ? [] : ["ADD my_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE PRIMARY KEY FIRST"]),
        ];
        if (changes.length === 0) continue;
        const table = `${identifier(schemaName)}.${identifier(name)}`;
        await session.query(`ALTER TABLE ${table} ${changes.join(", ")}`, unlimitedMs).catch((error: unknown) => {
            throw new TerminalError(
                `${table} cannot be made an InnoDB table with a primary key (${messageOf(error)}). Give it one before the dump.`,
            );
        });
    }
}

export async function loadDump({ startProgram }: JobPorts, session: Session, content: Readable): Promise<void> {
    // Binary mode also turns off the client's own commands, with which a dump could run programs.
    const client = startProgram("mysql", [
        ...["--no-defaults", `--socket=${mysqlPaths.socket}`, `--user=${mysqlAccounts.agent}`],
        ...["--binary-mode", "--max-allowed-packet=1G", "--default-character-set=utf8mb4"],
    ]);
    const feeding = await pipeline(adaptDump(decompressed(content)), client.input).catch((error: Error) => error);
    // A truncated file explains the client's error, and otherwise the client's error explains the broken pipe.
    if (feeding instanceof TerminalError) throw feeding;
    if ((feeding as NodeJS.ErrnoException | undefined)?.code?.startsWith("Z_"))
        throw new TerminalError(`The dump is truncated or altered: ${messageOf(feeding)}.`);
    await client.ended;
    if (feeding) throw feeding;
    await fitTables(session);
}
