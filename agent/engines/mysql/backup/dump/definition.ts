// A routine or trigger cannot be altered to another definer, so each stored object is made again from SHOW CREATE.
import type { ScriptSession } from "../../port";
import { identifier, literal } from "../../sql";
import { encoded, Sql } from "./tokens";

export interface Definer {
    user: string;
    host: string;
}

export interface StoredObject {
    kind: "VIEW" | "PROCEDURE" | "FUNCTION" | "TRIGGER" | "EVENT";
    schemaName: string;
    name: string;
    definer: string;
}

/** An object with its statement, and the session's settings under which that was written. */
export interface Definition extends StoredObject {
    sql: Sql;
    mode: string;
    characterSet: string;
    collation: string;
    /** What its parameters and variables go by. A view has none. */
    databaseCollation?: string;
    /** An event's. */
    timeZone?: string;
}

async function enter(script: ScriptSession, schemaName: string): Promise<void> {
    await script.run("SET NAMES utf8mb4, character_set_results = binary, sql_mode = ''");
    await script.run(encoded(`USE ${identifier(schemaName)}`));
}

export async function readDefinition(script: ScriptSession, object: StoredObject): Promise<Definition> {
    const { kind, schemaName, name } = object;
    await enter(script, schemaName);
    const [row = []] = (await script.run(encoded(`SHOW CREATE ${kind} ${identifier(name)}`))).rows;
    const timeZone = kind === "EVENT" ? row.splice(2, 1)[0] : undefined;
    if (kind === "VIEW") row.splice(1, 0, "");
    const [, mode = "", text = "", characterSet = "", collation = "", databaseCollation] = row;
    const sql = new Sql(text, { characterSet, backslashEscapes: !mode.includes("NO_BACKSLASH_ESCAPES") });
    return { ...object, sql, mode, characterSet, collation, databaseCollation, timeZone };
}

/** The tokens that SHOW CREATE takes from the data dictionary, in UTF-8. The rest is in the object's character set. */
function fromDictionary({ kind, sql }: Definition, name: number): number[] {
    if (kind === "VIEW") return [];
    if (kind === "TRIGGER") return [name, name + 4];
    if (kind === "EVENT") {
        const [body = 0] = sql.find("DO");
        return sql.is(body - 2, "COMMENT") ? [name, body - 1] : [name];
    }
    const returns = sql.closing(name + 1) + 1;
    const typeEnd = sql.is(returns, "RETURNS", /./, "(") ? sql.closing(returns + 2) : returns;
    const comment = sql.find("COMMENT").find((at) => sql.slice(at - 1, at).endsWith("\n    COMMENT"));
    const inType = Array.from({ length: typeEnd - returns }, (_, offset) => returns + offset);
    return [name, ...inType, ...(comment === undefined ? [] : [comment + 1])];
}

/** Changes `object.sql` to the statement that makes the object with that definer. */
export async function redefine(script: ScriptSession, object: Definition, { user, host }: Definer): Promise<void> {
    const { kind, sql, characterSet } = object;
    const converted = async (utf8: string): Promise<string> => {
        if (!/[\x80-\xff]/.test(utf8)) return utf8;
        const hex = Buffer.from(utf8, "latin1").toString("hex");
        return (await script.run(`SELECT CONVERT(_utf8mb4 X'${hex}' USING ${characterSet})`)).rows[0]?.[0] ?? utf8;
    };
    const [at = 0] = sql.find("DEFINER", "=");
    if (kind === "VIEW") sql.replace(0, 0, "CREATE OR REPLACE");
    sql.replace(at + 2, at + 4, await converted(encoded(`${identifier(user)}@${identifier(host)}`)));
    for (const index of fromDictionary(object, at + 6)) sql.replace(index, index, await converted(sql.slice(index)));
}

export async function remake(script: ScriptSession, object: Definition): Promise<void> {
    const { kind, schemaName, name, sql, characterSet, collation, databaseCollation, timeZone } = object;
    // A routine's temporary table in MEMORY or MyISAM must be free to become an InnoDB one.
    const forbidsSubstitution = /^(NO_ENGINE_SUBSTITUTION|TRADITIONAL)$/;
    const namesEngine = sql.find("ENGINE").length > 0;
    const mode = object.mode.split(",").filter((part) => !namesEngine || !forbidsSubstitution.test(part));
    await enter(script, schemaName);
    if (kind !== "VIEW") await script.run(encoded(`DROP ${kind} IF EXISTS ${identifier(name)}`));
    const [[present] = []] = (await script.run("SELECT @@collation_database")).rows;
    const differs = databaseCollation !== undefined && databaseCollation !== present;
    if (differs) await script.run(`ALTER DATABASE COLLATE ${databaseCollation}`);
    if (timeZone) await script.run(`SET time_zone = ${literal(timeZone)}`);
    await script.run(
        `SET character_set_client = ${characterSet}, collation_connection = ${collation}, sql_mode = ${literal(mode.join(","))}`,
    );
    await script.run(sql.text);
    if (differs) await script.run(`ALTER DATABASE COLLATE ${present}`);
}
