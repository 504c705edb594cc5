// `restore.databases` and `restore.tables`: a backup is physical, so it is restored whole and then cut down.
import type { RestoreSpec } from "../../../contract/backup";
import { TerminalError } from "../../../core/errors";
import { type Session, unlimitedMs } from "../port";
import { identifier, isUsersSchema } from "../sql";
import { someOf } from "./dump/adaptations";

export interface Table {
    schemaName: string;
    name: string;
}

export const quoted = ({ schemaName, name }: Table): string => `${identifier(schemaName)}.${identifier(name)}`;
export const dotted = ({ schemaName, name }: Table): string => `${schemaName}.${name}`;

export function listTables(session: Session): Promise<Table[]> {
    return session.query<Table>(
        `SELECT TABLE_SCHEMA AS schemaName, TABLE_NAME AS name FROM information_schema.TABLES
        WHERE TABLE_TYPE = 'BASE TABLE' AND ${isUsersSchema("TABLE_SCHEMA")} ORDER BY 1, 2`,
        unlimitedMs,
    );
}

/** Gives names the form in which the server compares them. */
export async function readFolding(session: Session): Promise<(name: string) => string> {
    const [row] = await session.query<{ folds: number }>("SELECT @@lower_case_table_names AS folds");
    return (name) => (row?.folds ? name.toLowerCase() : name);
}

/** Drops the foreign keys whose parent is not among the tables that stay. Returns their names. */
async function dropForeignKeys(session: Session, stays: (parent: Table) => boolean): Promise<string[]> {
    const keys = await session.query<Table & { constraintName: string; parentSchema: string; parent: string }>(
        `SELECT CONSTRAINT_SCHEMA AS schemaName, TABLE_NAME AS name, CONSTRAINT_NAME AS constraintName,
        UNIQUE_CONSTRAINT_SCHEMA AS parentSchema, REFERENCED_TABLE_NAME AS parent
        FROM information_schema.REFERENTIAL_CONSTRAINTS`,
        unlimitedMs,
    );
    const dropped = keys.filter(({ parentSchema, parent }) => !stays({ schemaName: parentSchema, name: parent }));
    for (const key of dropped)
        await session.query(
            `ALTER TABLE ${quoted(key)} DROP FOREIGN KEY ${identifier(key.constraintName)}`,
            unlimitedMs,
        );
    return dropped.map((key) => `${key.constraintName} of ${dotted(key)}`);
}

async function dropStoredObjects(session: Session, schemas: string[]): Promise<void> {
    for (const sql of [
        "SELECT 'VIEW' AS kind, TABLE_SCHEMA AS schemaName, TABLE_NAME AS name FROM information_schema.VIEWS",
        "SELECT ROUTINE_TYPE AS kind, ROUTINE_SCHEMA AS schemaName, ROUTINE_NAME AS name FROM information_schema.ROUTINES",
        "SELECT 'EVENT' AS kind, EVENT_SCHEMA AS schemaName, EVENT_NAME AS name FROM information_schema.EVENTS",
    ]) {
        const objects = await session.query<Table & { kind: string }>(sql, unlimitedMs);
        for (const object of objects.filter(({ schemaName }) => schemas.includes(schemaName)))
            await session.query(`DROP ${object.kind} ${quoted(object)}`, unlimitedMs);
    }
}

function refuseMissing(argument: string, missing: string | undefined, present: string[]): void {
    if (missing === undefined) return;
    const near = present.filter((name) => name.startsWith(missing.replace(/\..*/s, ".")));
    const has = someOf(near.length > 0 ? near : present, 30) || "none";
    throw new TerminalError(
        `restore.${argument} has "${missing}", which the data lacks at that point. It has ${has}. Correct the name, or give an earlier restore.until or restore.backup.`,
    );
}

/** Drops all that was not asked for. Returns what the user must be told. */
export async function keepOnly(
    session: Session,
    { databases = [], tables = [], into }: Pick<RestoreSpec, "databases" | "tables" | "into">,
): Promise<string[]> {
    if (databases.length + tables.length === 0) return [];
    const fold = await readFolding(session);
    const among = (names: string[], name: string): boolean => names.some((other) => fold(other) === fold(name));
    const rows = await session.query<{ name: string }>(
        `SELECT SCHEMA_NAME AS name FROM information_schema.SCHEMATA WHERE ${isUsersSchema("SCHEMA_NAME")} ORDER BY 1`,
    );
    const [schemas, all] = [rows.map(({ name }) => name), await listTables(session)];
    const allNames = all.map(dotted);
    refuseMissing(
        "databases",
        databases.find((name) => !among(schemas, name)),
        schemas,
    );
    refuseMissing(
        "tables",
        tables.find((name) => !among(allNames, name)),
        allNames,
    );

    const stays = (table: Table): boolean => among(databases, table.schemaName) || among(tables, dotted(table));
    const unasked = schemas.filter((name) => !among(databases, name));
    const partial = unasked.filter((name) => all.some((table) => table.schemaName === name && stays(table)));
    await session.query("SET foreign_key_checks = OFF");
    for (const name of unasked.filter((schema) => !partial.includes(schema)))
        await session.query(`DROP DATABASE ${identifier(name)}`, unlimitedMs);
    for (const table of all.filter((one) => partial.includes(one.schemaName) && !stays(one)))
        await session.query(`DROP TABLE ${quoted(table)}`, unlimitedMs);
    await dropStoredObjects(session, partial);
    // A copy's foreign keys would tie it to the running cluster's tables.
    const keys = await dropForeignKeys(session, (parent) => into === undefined && stays(parent));
    return keys.length > 0 ? [`Left out the foreign keys ${someOf(keys)}.`] : [];
}
