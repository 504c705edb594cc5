// Loads SQL as the server that it was written for would have, and then fits the result to Group Replication.
import { TerminalError } from "../../../../core/errors";
import type { Bytes } from "../../../../core/ports/disk";
import { type Declared, foldedAccounts, readNaming, syncAccounts } from "../../accounts";
import { type OpenScriptSession, type ScriptSession, type Session, unlimitedMs } from "../../port";
import { account, literal } from "../../sql";
import { Adaptations } from "./adaptations";
import { fitTables, isEmpty } from "./fit-tables";
import { type Load, Loader } from "./loader";
import { StandInDefiners } from "./stand-in-definers";
import { fitStoredObjects } from "./stored-objects";

export interface LoadRequest extends Pick<Load, "argument" | "database"> {
    /** By the name that an error gives each. Each starts with a new session. */
    files: [name: string, content: Bytes][];
    declared: Declared;
}

/** What the servers before 5.7, and MariaDB, allow by default. */
const laterModes = /^(NO_ZERO_DATE|NO_ZERO_IN_DATE|ONLY_FULL_GROUP_BY|TRADITIONAL)$/;

/** Checks that older servers did not make. A table that exists is not held to them. */
const leniency = [
    "restrict_fk_on_non_standard_key = OFF",
    "innodb_strict_mode = OFF",
    // A MEMORY table must hold its rows until it is converted.
    `max_heap_table_size = ${2 ** 36}`,
].join(", ");

async function withScript(open: OpenScriptSession, use: (script: ScriptSession) => Promise<void>): Promise<void> {
    const script = await open();
    try {
        await script.run(`SET ${leniency}`);
        await use(script);
    } finally {
        script.close();
    }
}

async function allowAsOlderServers(script: ScriptSession): Promise<void> {
    const [[mode = ""] = []] = (await script.run("SELECT @@sql_mode")).rows;
    const older = mode.split(",").filter((part) => !laterModes.test(part));
    await script.run(`SET sql_mode = ${literal(older.join(","))}`);
}

async function noteUnreachable(
    session: Session,
    request: LoadRequest,
    loaded: string[],
    adaptations: Adaptations,
): Promise<void> {
    const accounts = foldedAccounts(request.declared.accounts, await readNaming(session));
    for (const database of loaded) {
        if (!accounts.some(({ grants }) => grants !== "all" && database in grants))
            adaptations.add("No user of the program has these databases", database);
    }
    if (request.database !== undefined && (await isEmpty(session, request.database)))
        adaptations.add(`Nothing went into ${request.argument}.database, as the SQL names its own`, request.database);
}

/** A declared user must not inherit what a dump granted to an account of its name. */
async function dropNamesakes(session: Session, { accounts }: Declared, adaptations: Adaptations): Promise<void> {
    for (const { name } of await session.query<{ name: string }>(
        "SELECT User AS name FROM mysql.user WHERE Host = '%'",
    )) {
        if (!accounts.some((declared) => declared.name === name)) continue;
        await session.query(`DROP USER ${account(name, "%")}`, unlimitedMs);
        adaptations.add("Replaced the dump's accounts by the program's", name);
    }
}

/** For a follower, whose tables and definers must stay as its source has them. */
export async function loadUnchanged(
    session: Session,
    openScript: OpenScriptSession,
    [name, content]: LoadRequest["files"][number],
    database: string | undefined,
): Promise<{ adapted: string[]; gtids?: string }> {
    const [adaptations, standIns] = [new Adaptations(), new StandInDefiners(session)];
    let gtids: string | undefined;
    await withScript(openScript, async (script) => {
        await allowAsOlderServers(script);
        const parts = { script, session, adaptations, standIns, database };
        const loader = new Loader({ ...parts, argument: "restore", declared: [], keepsGtids: true });
        await loader.run(name, content);
        gtids = loader.gtids;
    });
    await standIns.drop();
    return { adapted: adaptations.lines, gtids };
}

/** Returns what it adapted. */
export async function loadSql(
    session: Session,
    openScript: OpenScriptSession,
    request: LoadRequest,
): Promise<string[]> {
    const { argument, database, declared } = request;
    const [adaptations, standIns] = [new Adaptations(), new StandInDefiners(session)];
    const isDump = argument === "restore";
    // Without this, dropping a routine in order to give it a definer would revoke the grants on it.
    await session.query("SET GLOBAL automatic_sp_privileges = OFF");
    // initSql may grant to the declared users, whereas a dump may create accounts of their names.
    if (!isDump) await syncAccounts(session, { ...declared, databases: [] });
    for (const [name, content] of request.files) {
        await withScript(openScript, async (script) => {
            if (isDump) await allowAsOlderServers(script);
            const load = { script, session, adaptations, standIns, argument, database, declared: declared.databases };
            await new Loader(load).run(name, content);
        });
    }
    await session.query(`SET ${leniency}, foreign_key_checks = OFF, sql_mode = ALLOW_INVALID_DATES`);
    const loaded = await fitTables(session, adaptations);
    if (isDump && loaded.length === 0) throw new TerminalError("The file holds no table. Give a dump in SQL.");
    await standIns.drop();
    if (isDump) await dropNamesakes(session, declared, adaptations);
    await syncAccounts(session, declared);
    await withScript(openScript, (script) =>
        fitStoredObjects(session, script, { accounts: declared.accounts, keepsOwn: !isDump }, adaptations),
    );
    await noteUnreachable(session, request, loaded, adaptations);
    return adaptations.lines;
}
