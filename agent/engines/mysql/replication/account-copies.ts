// Copies of the source's accounts. The program's own accounts win over those of the same user name.
import { messageOf } from "../../../core/errors";
import { fingerprint } from "../../../core/fingerprint";
import { someOf } from "../backup/dump/adaptations";
import { isServerError, type Session } from "../port";
import { account, identifier, isUsersSchema, literal } from "../sql";
import type { SourceAccount } from "./source-accounts";

export interface AccountCopy {
    /** As SQL spells it. */
    name: string;
    create: string;
    /** They run once all accounts exist, since they may name a role. */
    grants: string[];
    /** The account's attribute `quorateCopy` holds this once all of its statements have run. */
    version: string;
}

/** What the follower can take. */
export interface Recipient {
    declared: string[];
    plugins: string[];
    privileges: string[];
    /** Its tables, views and routines, spelt as in a grant. */
    objects: string[];
    /** The version of each copy that it has, by name. */
    copies: Record<string, string>;
}

const quotedName = "`(?:[^`]|``)*`";
const defaultRoles = new RegExp(` DEFAULT ROLE ((?:${quotedName}@${quotedName},?)+)(?= REQUIRE )`);
const objectOfGrant = new RegExp(` ON (?:PROCEDURE |FUNCTION )?(${quotedName}\\.${quotedName}) TO `);
const successors: Record<string, string[]> = { SET_USER_ID: ["SET_ANY_DEFINER", "ALLOW_NONEXISTENT_DEFINER"] };
const attribute = (metadata: object): string => `ATTRIBUTE ${literal(JSON.stringify(metadata))}`;

/** Without the privileges that only the source's version or service has, and the tables that have yet to arrive. */
function fitGrant(grant: string, { privileges, objects }: Recipient): string[] {
    const [, list, rest] = /^GRANT ([A-Z0-9_, ]+?)( ON \*\.\* TO .*)$/s.exec(grant) ?? [];
    if (list !== undefined) {
        const named = list.split(/, ?/).flatMap((privilege) => successors[privilege] ?? privilege);
        const known = named.filter((privilege) => privileges.includes(privilege));
        return known.length > 0 ? [`GRANT ${known.join(", ")}${rest}`] : [];
    }
    const object = objectOfGrant.exec(grant)?.[1];
    const isAbsent =
        object !== undefined && !/^`(mysql|sys|performance_schema)`/.test(object) && !objects.includes(object);
    return isAbsent || grant.startsWith("GRANT PROXY ON ``@``") ? [] : [grant];
}

function copyOf(from: SourceAccount, recipient: Recipient, locks: boolean): AccountCopy {
    const name = account(from.user, from.host);
    const roles = defaultRoles.exec(from.create)?.[1];
    const create = locks
        ? `CREATE USER ${name} ACCOUNT LOCK`
        : from.create.replace(defaultRoles, "").replace(/ ATTRIBUTE '\{.*$/s, "");
    const grants = [
        ...from.grants.flatMap((grant) => fitGrant(grant, recipient)),
        ...(roles ? [`ALTER USER ${name} DEFAULT ROLE ${roles}`] : []),
    ];
    const metadata = attribute({ ...from.metadata, quorate: undefined, quorateCopy: "" });
    return { name, create: `${create} ${metadata}`, grants, version: fingerprint(JSON.stringify([create, grants])) };
}

/** `definers` are as `user@host`. */
export function planCopies(
    accounts: SourceAccount[],
    definers: string[],
    recipient: Recipient,
): { copies: AccountCopy[]; notes: string[] } {
    const [copies, locked, shadowing] = [[] as AccountCopy[], [] as string[], [] as string[]];
    for (const each of accounts) {
        const shown = `${each.user}@${each.host}`;
        // With a narrower host, a namesake would take the logins of the program's account.
        const isNamesake = recipient.declared.includes(each.user);
        if (isNamesake && (each.host === "%" || !definers.includes(shown))) continue;
        const isOnlyDefiner = isNamesake && each.host === "localhost";
        const lacksPlugin = !recipient.plugins.includes(each.plugin);
        if (lacksPlugin && !each.locked && !isOnlyDefiner) locked.push(shown);
        if (isNamesake && !isOnlyDefiner) shadowing.push(shown);
        copies.push(copyOf(each, recipient, lacksPlugin || isOnlyDefiner));
    }
    const notes = [
        locked.length > 0 &&
            `These accounts of the source are locked here, as their authentication plugin is missing: ${someOf(locked)}.`,
        shadowing.length > 0 &&
            `These accounts of the source are kept as definers, so from their hosts the source's password applies and not the program's: ${someOf(shadowing)}.`,
    ];
    return { copies, notes: notes.filter((note) => note !== false) };
}

async function readCopies(session: Session): Promise<Record<string, string>> {
    const rows = await session.query<{ user: string; host: string; version: string }>(
        `SELECT User AS user, Host AS host, User_attributes->>'$.metadata.quorateCopy' AS version FROM mysql.user
        WHERE User_attributes->'$.metadata.quorateCopy' IS NOT NULL AND User_attributes->'$.metadata.quorate' IS NULL`,
    );
    return Object.fromEntries(rows.map(({ user, host, version }) => [account(user, host), version]));
}

/** `declared` are the program's users, who may have yet to be made. */
export async function readRecipient(session: Session, declared: string[]): Promise<Recipient> {
    const names = async (query: string): Promise<string[]> =>
        (await session.query<object>(query, 60_000)).map((row) => String(Object.values(row)[0]));
    const objects = await session.query<{ schemaName: string; name: string }>(
        `SELECT * FROM (SELECT TABLE_SCHEMA AS schemaName, TABLE_NAME AS name FROM information_schema.TABLES
            UNION SELECT ROUTINE_SCHEMA, ROUTINE_NAME FROM information_schema.ROUTINES) AS objects
        WHERE ${isUsersSchema("schemaName")}`,
        60_000,
    );
    const marked = await names("SELECT User FROM mysql.user WHERE User_attributes->'$.metadata.quorate' IS NOT NULL");
    // The grants on routines are stored in lower case.
    const spellings = objects.flatMap(({ schemaName, name }) =>
        [name, name.toLowerCase()].map((each) => `${identifier(schemaName)}.${identifier(each)}`),
    );
    return {
        declared: [...declared, ...marked],
        plugins: await names("SELECT PLUGIN_NAME FROM information_schema.PLUGINS WHERE PLUGIN_STATUS = 'ACTIVE'"),
        privileges: (await names("SHOW PRIVILEGES")).map((privilege) => privilege.toUpperCase()),
        objects: spellings,
        copies: await readCopies(session),
    };
}

export function copiesDiffer(wanted: AccountCopy[], present: Record<string, string>): boolean {
    return (
        wanted.length !== Object.keys(present).length || wanted.some(({ name, version }) => present[name] !== version)
    );
}

/** Makes the server's copies those that are wanted. It can be cut short and run again. Returns notes. */
export async function applyCopies(session: Session, wanted: AccountCopy[]): Promise<string[]> {
    const present = await readCopies(session);
    if (!copiesDiffer(wanted, present)) return [];
    const failures = new Map<string, string>();
    const run = (name: string, statement: string): Promise<unknown> =>
        session.query(statement, 60_000).catch((error: unknown) => {
            if (!isServerError(error) || /read-only/.test(messageOf(error))) throw error;
            // A syntax error would quote the statement, and with it the password's hash.
            failures.set(name, messageOf(error).replace(/ near '.*/s, ""));
        });
    const changed = wanted.filter(({ name, version }) => present[name] !== version);
    const gone = Object.keys(present).filter((name) => !wanted.some((copy) => copy.name === name));
    for (const name of [...gone, ...changed.map((copy) => copy.name)]) await run(name, `DROP USER IF EXISTS ${name}`);
    for (const { name, create } of changed) await run(name, create);
    // A role that was made again has lost its holders, so the grants of unchanged accounts run too.
    for (const { name, grants } of wanted) for (const grant of grants) await run(name, grant);
    for (const { name, version } of changed.filter((copy) => !failures.has(copy.name)))
        await run(name, `ALTER USER ${name} ${attribute({ quorateCopy: version })}`);
    return [...failures].slice(0, 10).map(([name, why]) => `The source's account ${name} is not copied whole: ${why}`);
}
