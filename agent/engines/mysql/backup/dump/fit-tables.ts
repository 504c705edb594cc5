// Group Replication takes writes only to InnoDB tables that have a key.
import { messageOf, TerminalError } from "../../../../core/errors";
import { type Session, unlimitedMs } from "../../port";
import { identifier, isUsersSchema, literal } from "../../sql";
import type { Adaptations } from "./adaptations";

interface Table {
    schemaName: string;
    name: string;
    engine: string;
    keyed: number;
    encrypted: number;
}

/** Whether the database holds no table, view, routine or event. */
export async function isEmpty(session: Session, database: string): Promise<boolean> {
    const columns = { TABLES: "TABLE_SCHEMA", ROUTINES: "ROUTINE_SCHEMA", EVENTS: "EVENT_SCHEMA" };
    const selects = Object.entries(columns).map(
        ([view, column]) => `SELECT 1 FROM information_schema.${view} WHERE ${column} = ${literal(database)}`,
    );
    return (await session.query(`${selects.join(" UNION ")} LIMIT 1`, unlimitedMs)).length === 0;
}

/** The clauses of ALTER TABLE that give a table a primary key and change none of its values. */
async function primaryKeyFor(session: Session, { schemaName, name }: Table): Promise<string[]> {
    const where = `WHERE TABLE_SCHEMA = ${literal(schemaName)} AND TABLE_NAME = ${literal(name)}`;
    const columns = await session.query<{ name: string; counts: number; nullable: string }>(
        `SELECT COLUMN_NAME AS name, EXTRA LIKE '%auto_increment%' AS counts, IS_NULLABLE AS nullable
        FROM information_schema.COLUMNS ${where}`,
    );
    const [partitioning] = await session.query<{ expression: string }>(
        `SELECT CONCAT_WS(',', PARTITION_EXPRESSION, SUBPARTITION_EXPRESSION) AS expression
        FROM information_schema.PARTITIONS ${where} LIMIT 1`,
    );
    // A table can have one AUTO_INCREMENT column, and each unique key must hold the columns that it is partitioned by.
    const counter = columns.find(({ counts }) => counts)?.name;
    const partitionedBy = columns.filter((column) => partitioning?.expression.includes(identifier(column.name)));
    const nullable = partitionedBy.find((column) => column.nullable === "YES");
    if (nullable) throw new Error(`it is partitioned by ${nullable.name}, which may be NULL`);
    const key = new Set([counter ?? "my_row_id", ...partitionedBy.map((column) => column.name)]);
    return [
        ...(counter ? [] : ["ADD my_row_id BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE FIRST"]),
        `ADD PRIMARY KEY (${[...key].map(identifier).join(", ")})`,
    ];
}

export function readTables(session: Session): Promise<Table[]> {
    return session.query<Table>(
        `SELECT TABLE_SCHEMA AS schemaName, TABLE_NAME AS name, ENGINE AS engine, EXISTS (
            SELECT 1 FROM information_schema.COLUMNS AS c
            WHERE c.TABLE_SCHEMA = t.TABLE_SCHEMA AND c.TABLE_NAME = t.TABLE_NAME AND COLUMN_KEY = 'PRI') AS keyed,
            CREATE_OPTIONS RLIKE 'ENCRYPTION=.Y' AS encrypted
        FROM information_schema.TABLES AS t WHERE TABLE_TYPE = 'BASE TABLE' AND ${isUsersSchema("TABLE_SCHEMA")}
        ORDER BY 1, 2`,
        unlimitedMs,
    );
}

/** The clauses of ALTER TABLE that the table needs. */
export async function changesToFit(session: Session, table: Table): Promise<string[]> {
    const conversion = table.engine === "InnoDB" ? [] : ["ENGINE = InnoDB, ROW_FORMAT = DEFAULT"];
    return [...conversion, ...(table.keyed ? [] : await primaryKeyFor(session, table))];
}

/** Returns the database of each table. */
export async function fitTables(session: Session, adaptations: Adaptations): Promise<string[]> {
    const tables = await readTables(session);
    for (const table of tables) {
        const { schemaName, name, engine, keyed } = table;
        const shown = `${schemaName}.${name}`;
        try {
            const changes = await changesToFit(session, table);
            if (changes.length === 0) continue;
            await session.query(
                `ALTER TABLE ${identifier(schemaName)}.${identifier(name)} ${changes.join(", ")}`,
                unlimitedMs,
            );
        } catch (error) {
            throw new TerminalError(
                `${shown} cannot be made an InnoDB table with a primary key (${messageOf(error)}). Make it one where it is defined.`,
            );
        }
        if (engine !== "InnoDB") adaptations.add("Converted to InnoDB", shown);
        if (!keyed) adaptations.add("Added a primary key", shown);
    }
    return tables.map(({ schemaName }) => schemaName);
}
