// `restore.into`: copies tables from the scratch server to the running cluster's primary, as ordinary transactions.
// mysqldump is not used, since it rounds a FLOAT to six digits.
import type { CopiedTables } from "../../../backup/engine-backup";
import type { Counter } from "../../../backup/progress";
import { TerminalError } from "../../../core/errors";
import { type ScriptSession, type Session, unlimitedMs } from "../port";
import { identifier, literal } from "../sql";
import { dotted, listTables, quoted, readFolding, type Table } from "./selection";

/** Two connections to the scratch server. */
export interface Source {
    session: Session;
    script: ScriptSession;
}

/** The tables are filled here, and then moved at once, so that no client sees a part of one. */
const staging = "#quorate_restore";
/** Far below the group's limit on a transaction's size. */
const batchBytes = 2 ** 20;

/** Whatever the source holds must go in as it is. */
const faithful = [
    "time_zone = '+00:00'",
    "sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
    "innodb_strict_mode = OFF",
    "explicit_defaults_for_timestamp = ON",
].join(", ");

/** An expression that gives the column's value as an SQL literal in ASCII. */
function literalOf({ name, type }: { name: string; type: string }): string {
    const column = identifier(name);
    const inQuotes = (value: string, prefix = ""): string => `CONCAT("${prefix}'", ${value}, "'")`;
    const bytes = inQuotes(`HEX(${column})`, "X");
    const forms: [RegExp, string][] = [
        [/^((tiny|small|medium|big)?int|decimal)$/, `CONCAT(${column})`],
        [/^(bit|enum|set|year)$/, `CAST(${column} AS UNSIGNED)`],
        [/^(float|double)$/, inQuotes(`CAST(${column} AS DOUBLE)`)],
        [/^(date|datetime|timestamp|time)$/, inQuotes(column)],
        [/^json$/, `CONCAT("CONVERT(", ${bytes}, " USING utf8mb4)")`],
    ];
    const [, form = bytes] = forms.find(([types]) => types.test(type)) ?? [];
    return `IF(${column} IS NULL, "NULL", ${form})`;
}

/** JSON is copied as text, which cannot tell a date or bytes from a string, nor a long DECIMAL from a DOUBLE. */
async function noteAlteredJson(session: Session, table: Table, columns: string[]): Promise<string[]> {
    const notes: string[] = [];
    for (const column of columns) {
        const [row] = await session.query<{ altered: number }>(
            `SELECT COUNT(*) AS altered FROM ${quoted(table)} WHERE ${identifier(column)} <> CAST(CAST(${identifier(column)} AS CHAR) AS JSON)`,
            unlimitedMs,
        );
        if (!row?.altered) continue;
        const change = "dates or bytes became strings, or DECIMALs became DOUBLEs";
        notes.push(
            `In the JSON of ${dotted(table)}.${column}, ${change} (rows: ${row.altered}). Without restore.into they stay.`,
        );
    }
    return notes;
}

/** Returns what the user must be told. */
async function copyRows(source: Source, primary: Session, table: Table, count: Counter): Promise<string[]> {
    const columns = await source.session.query<{ name: string; type: string }>(
        `SELECT COLUMN_NAME AS name, CAST(DATA_TYPE AS CHAR) AS type FROM information_schema.COLUMNS
        WHERE TABLE_SCHEMA = ${literal(table.schemaName)} AND TABLE_NAME = ${literal(table.name)}
        AND GENERATION_EXPRESSION = '' ORDER BY ORDINAL_POSITION`,
        unlimitedMs,
    );
    const copy = quoted({ schemaName: staging, name: table.name });
    const head = `INSERT INTO ${copy} (${columns.map(({ name }) => identifier(name)).join(", ")}) VALUES `;
    let [batch, bytes] = [[] as string[], 0];
    const flush = async (): Promise<void> => {
        if (batch.length > 0) await primary.query(head + batch.join(","), unlimitedMs);
        count(bytes);
        [batch, bytes] = [[], 0];
    };
    const select = `SELECT CONCAT("(", ${columns.map(literalOf).join(', ",", ')}, ")") FROM ${quoted(table)}`;
    for await (const [row] of source.script.rows(Buffer.from(select).toString("latin1"))) {
        if (!row)
            throw new TerminalError(`A row of ${dotted(table)} is too large to copy. Restore into a new cluster.`);
        batch.push(row);
        bytes += row.length;
        if (bytes >= batchBytes) await flush();
    }
    await flush();
    const json = columns.filter(({ type }) => type === "json").map(({ name }) => name);
    return noteAlteredJson(source.session, table, json);
}

export async function refuseExisting(primary: Session, into: string, names: string[]): Promise<void> {
    const fold = await readFolding(primary);
    const present = await primary.query<{ name: string }>(
        `SELECT TABLE_NAME AS name FROM information_schema.TABLES WHERE TABLE_SCHEMA = ${literal(fold(into))}`,
    );
    const taken = present.find(({ name }) => names.some((wanted) => fold(wanted) === fold(name)));
    if (!taken) return;
    throw new TerminalError(
        `restore.into is "${into}", but ${into}.${taken.name} exists, and a restore never overwrites data. Give another database.`,
    );
}

/** Copies every table of the source. */
export async function copyTables(
    source: Source,
    primary: Session,
    into: string,
    count: Counter,
): Promise<CopiedTables> {
    const tables = await listTables(source.session);
    const names = tables.map(({ name }) => name);
    const twice = names.find((name, index) => names.indexOf(name) !== index);
    const refuse = (flaw: string): TerminalError => new TerminalError(`restore.into is "${into}", but ${flaw}.`);
    if (twice) throw refuse(`several of the tables are named ${twice}. Restore one database at a time`);
    if (tables.length === 0) throw refuse("restore.databases holds no table");
    await refuseExisting(primary, into, names);
    const run = (sql: string): Promise<unknown> => primary.query(sql, unlimitedMs);
    await Promise.all([run(`SET ${faithful}`), source.session.query(`SET ${faithful}`)]);
    await source.script.run(`SET ${faithful}, net_write_timeout = 86400`);
    const dropStaging = (): Promise<unknown> => run(`DROP DATABASE IF EXISTS ${identifier(staging)}`);
    const notes: string[] = [];
    await dropStaging();
    try {
        await run(`CREATE DATABASE ${identifier(staging)}`);
        await run(`USE ${identifier(staging)}`);
        for (const table of tables) {
            const [shown] = await source.session.query<{ "Create Table": string }>(
                `SHOW CREATE TABLE ${quoted(table)}`,
            );
            await run(shown?.["Create Table"] ?? "");
            notes.push(...(await copyRows(source, primary, table, count)));
        }
        await run(`CREATE DATABASE IF NOT EXISTS ${identifier(into)}`);
        const moves = names.map((name) =>
            [staging, into].map((schemaName) => quoted({ schemaName, name })).join(" TO "),
        );
        await run(`RENAME TABLE ${moves.join(", ")}`);
    } finally {
        // After a failover this fails too, and the next try drops it.
        await dropStaging().catch(() => undefined);
    }
    return { tables: names.map((name) => `${into}.${name}`), notes };
}
