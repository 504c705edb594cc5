// Gives the loaded views, routines, triggers and events their definers.
import { mysqlAccounts } from "../../../../contract/mysql";
import { messageOf, TerminalError } from "../../../../core/errors";
import { type Account, foldedAccounts, readNaming } from "../../accounts";
import { errorNumberOf, type ScriptSession, type Session, unlimitedMs } from "../../port";
import { definerOf, isUsersSchema, systemSchemas } from "../../sql";
import type { Adaptations } from "./adaptations";
import { Definers } from "./definers";
import { type Definition, readDefinition, redefine, remake, type StoredObject } from "./definition";
import { decoded } from "./tokens";

/** The errors of a view whose underlying view or function has yet to get its definer. */
const notYet = [1449, 1356];

// Triggers come in their order, which making them again must keep.
const objectsQuery = `
    SELECT * FROM (
        SELECT ROUTINE_TYPE AS kind, ROUTINE_SCHEMA AS schemaName, ROUTINE_NAME AS name, DEFINER AS definer, 0 AS position
        FROM information_schema.ROUTINES WHERE ROUTINE_BODY = 'SQL'
        UNION ALL SELECT 'EVENT', EVENT_SCHEMA, EVENT_NAME, DEFINER, 0 FROM information_schema.EVENTS
        UNION ALL SELECT 'VIEW', TABLE_SCHEMA, TABLE_NAME, DEFINER, 1 FROM information_schema.VIEWS
        UNION ALL SELECT 'TRIGGER', TRIGGER_SCHEMA, TRIGGER_NAME, DEFINER, ACTION_ORDER FROM information_schema.TRIGGERS
    ) AS objects WHERE ${isUsersSchema("schemaName")} ORDER BY position, schemaName, name`;

/** Every database, and every table, view and routine as `database.name`. Everybody may read information_schema. */
const namesQuery = `
    SELECT SCHEMA_NAME AS name FROM information_schema.SCHEMATA WHERE SCHEMA_NAME != 'information_schema'
    UNION SELECT CONCAT(TABLE_SCHEMA, '.', TABLE_NAME) FROM information_schema.TABLES
    UNION SELECT CONCAT(ROUTINE_SCHEMA, '.', ROUTINE_NAME) FROM information_schema.ROUTINES`;

/** Accounts without SYSTEM_USER, whose objects an ordinary user may drop. */
const ordinaryQuery = `
    SELECT CONCAT(User, '@', Host) AS name FROM mysql.user
    WHERE (User, Host) NOT IN (SELECT USER, HOST FROM mysql.global_grants WHERE PRIV = 'SYSTEM_USER')`;

/** The databases that the object names, each with the name that follows. */
function referencesOf({ kind, sql }: Definition, existing: Set<string>, folds: boolean): [string, string][] {
    return sql.find(".").flatMap((dot): [string, string][] => {
        const [database = "", name = ""] = [dot - 1, dot + 1]
            .map((at) => decoded(sql.valueAt(at)))
            .map((part) => (folds ? part.toLowerCase() : part));
        // A table may be named like a database. Only a routine or its like can name what it has yet to create.
        const mustExist = kind === "VIEW" || systemSchemas.includes(database);
        return existing.has(database) && (!mustExist || existing.has(`${database}.${name}`)) ? [[database, name]] : [];
    });
}

/** The declared `accounts` must exist already. With `keepsOwn`, an account that the SQL made stays a definer. */
export async function fitStoredObjects(
    session: Session,
    script: ScriptSession,
    { accounts, keepsOwn }: { accounts: Account[]; keepsOwn: boolean },
    adaptations: Adaptations,
): Promise<void> {
    const naming = await readNaming(session);
    const namesIn = async (query: string): Promise<string[]> =>
        (await session.query<{ name: string }>(query, unlimitedMs)).map(({ name }) => name);
    const existing = new Set(await namesIn(namesQuery));
    const ordinary = keepsOwn ? await namesIn(ordinaryQuery) : [];
    const definers = new Definers(session, foldedAccounts(accounts, naming), naming.wildcards, ordinary);

    let pending: (() => Promise<void>)[] = [];
    for (const object of await session.query<StoredObject>(objectsQuery, unlimitedMs)) {
        const shown = `${object.schemaName}.${object.name}`;
        const refuse = (error: unknown): never => {
            const message = `The ${object.kind.toLowerCase()} ${shown} cannot be given a definer: ${decoded(messageOf(error))}`;
            throw Object.assign(new TerminalError(message), { errno: errorNumberOf(error) });
        };
        const definition = await readDefinition(script, object).catch(refuse);
        const definer = await definers.choose(object, referencesOf(definition, existing, naming.folds)).catch(refuse);
        const chosen = `${definer.user}@${definer.host}`;
        const former = definerOf(object.definer).user === mysqlAccounts.agent ? "" : ` in place of ${object.definer}`;
        if (chosen !== object.definer) adaptations.add(`Made ${chosen} the definer${former}`, shown);
        await redefine(script, definition, definer).catch(refuse);
        pending.push(() => remake(script, definition).catch(refuse));
    }
    while (pending.length > 0) {
        const postponed = new Map<() => Promise<void>, unknown>();
        for (const change of pending) {
            await change().catch((error: unknown) => {
                if (!notYet.includes(errorNumberOf(error) ?? 0)) throw error;
                postponed.set(change, error);
            });
        }
        if (postponed.size === pending.length) throw [...postponed.values()][0];
        pending = [...postponed.keys()];
    }
}
