// MariaDB dumps the values of generated columns, which MySQL refuses to be given.
import type { ScriptSession } from "../../port";
import { identifier } from "../../sql";
import type { Sql } from "./tokens";

const staging = "quorate_staged_rows";

/** Inserts through a temporary table, so that the text of the rows stays as it is. `at` is the table's index. */
export async function insertWithoutGenerated(script: ScriptSession, sql: Sql, at: number): Promise<void> {
    const last = sql.is(at + 1, ".") ? at + 2 : at;
    const table = sql.slice(at, last);
    const { rows: columns } = await script.run(`SHOW COLUMNS FROM ${table}`);
    const listed = sql.tokens.slice(last + 1).map(({ value }) => value.toLowerCase());
    const given = columns.filter(([name = "", , , , , extra = ""]) =>
        listed.length > 0 ? listed.includes(name.toLowerCase()) : !extra.includes("INVISIBLE"),
    );
    const namesOf = (some: string[][]): string => some.map(([name = ""]) => identifier(name)).join(", ");
    const stored = namesOf(given.filter(([, , , , , extra = ""]) => !/(VIRTUAL|STORED) GENERATED/.test(extra)));
    const target = `${sql.slice(0, at - 1)} ${table}`;
    const beside = last > at ? `${sql.slice(at)}.${staging}` : staging;
    sql.replace(at, last, beside);
    await script.run(`CREATE TEMPORARY TABLE ${beside} SELECT ${namesOf(given)} FROM ${table} LIMIT 0`);
    await script.run(sql.text);
    await script.run(`${target} (${stored}) SELECT ${stored} FROM ${beside}`);
    await script.run(`DROP TEMPORARY TABLE ${beside}`);
}
