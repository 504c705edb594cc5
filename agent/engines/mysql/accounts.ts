// Databases, users and grants, changed on the primary alone. Accounts made by hand are left alone.
import { pbkdf2Sync, randomBytes } from "node:crypto";
import { mysqlDatabasePrivileges } from "../../contract/mysql";
import type { Session } from "./port";
import { account, identifier, literal } from "./sql";

export interface Account {
    name: string;
    password: string;
    /** Privileges by database, or "all" for every global one. */
    grants: Record<string, string[]> | "all";
    globalPrivileges?: string[];
    maxConnections?: number;
    authenticationPlugin?: string;
}

/** What the program asks for. */
export interface Declared {
    databases: string[];
    accounts: Account[];
    rotation: Rotation;
}

/**
 * What Quorate stores as an account's attribute. It is written in the same statement as its password, so that a retried
 * rotation is not made twice.
 */
export interface Mark {
    salt: string;
    hash: string;
    /** The StatefulSet for which the password was set. A password from before a destroy is not kept as a secondary. */
    owner: string;
    /** The last `triggers.retirePasswords` that was honoured. */
    retired: string;
    /** These three are what the program last gave, so that what was set by hand is left alone. */
    globalPrivileges?: string[];
    maxConnections?: number;
    authenticationPlugin?: string;
    /** Set while the account is no longer in the program, and kept only as a definer. */
    locked?: true;
}

export interface Rotation {
    owner: string;
    retire?: string;
}

/** An account as it exists on the server. It has no mark if Quorate did not make it. */
export interface Existing {
    mark?: Mark;
    grants: Record<string, string[]>;
    plugin?: string;
    /** Whether a view, routine, trigger or event runs as it. This is read only if it is no longer wanted. */
    isDefiner?: boolean;
}

const userOf = (name: string): string => account(name, "%");
const hashOf = (password: string, salt: string): string =>
    pbkdf2Sync(password, salt, 20_000, 16, "sha256").toString("hex");
/** mysqld merges it into the stored one, from which null removes a key. */
const attribute = (mark: { [Key in keyof Mark]?: Mark[Key] | null }): string =>
    `ATTRIBUTE ${literal(JSON.stringify({ quorate: mark }))}`;

/** The plugin that the account must move to, if any. */
function newPlugin({ authenticationPlugin }: Account, existing: Existing | undefined): string | undefined {
    const keepsItsOwn = !existing?.plugin || (existing.mark && !existing.mark.authenticationPlugin);
    const wanted = authenticationPlugin ?? (keepsItsOwn ? undefined : "caching_sha2_password");
    return wanted === existing?.plugin ? undefined : wanted;
}

function passwordStatements(wanted: Account, existing: Existing | undefined, rotation: Rotation): string[] {
    const { name, password } = wanted;
    const user = userOf(name);
    const old = existing?.mark;
    const salt = randomBytes(8).toString("hex");
    const mark = { salt, hash: hashOf(password, salt), owner: rotation.owner };
    const plugin = newPlugin(wanted, existing);
    const identified = `IDENTIFIED ${plugin ? `WITH ${plugin} ` : ""}BY ${literal(password)}`;
    const retired = rotation.retire ?? "";
    if (!existing) return [`CREATE USER ${user} ${identified} ${attribute({ ...mark, retired })}`];

    const discard = `ALTER USER ${user} DISCARD OLD PASSWORD`;
    // A previous password cannot pass to another plugin.
    if (old?.owner !== rotation.owner || plugin)
        return [discard, `ALTER USER ${user} ${identified} ${attribute({ ...mark, retired })}`];
    return [
        ...(hashOf(password, old.salt) === old.hash
            ? []
            : [`ALTER USER ${user} ${identified} RETAIN CURRENT PASSWORD ${attribute(mark)}`]),
        ...(retired === "" || retired === old.retired ? [] : [`${discard} ${attribute({ retired })}`]),
    ];
}

/** Global privileges are revoked before the mark forgets them, and granted after it has them. */
function optionStatements(wanted: Account, old: Mark | undefined): string[] {
    const user = userOf(wanted.name);
    const { globalPrivileges = [], maxConnections, authenticationPlugin } = wanted;
    const revoked = old?.globalPrivileges?.filter((privilege) => !globalPrivileges.includes(privilege)) ?? [];
    const limit = maxConnections === old?.maxConnections ? "" : `WITH MAX_USER_CONNECTIONS ${maxConnections ?? 0} `;
    const unlock = old?.locked ? "ACCOUNT UNLOCK " : "";
    const differs =
        String(globalPrivileges) !== String(old?.globalPrivileges ?? []) ||
        authenticationPlugin !== old?.authenticationPlugin;
    const mark = attribute({
        globalPrivileges,
        maxConnections: maxConnections ?? null,
        authenticationPlugin: authenticationPlugin ?? null,
        locked: null,
    });
    return [
        ...(revoked.length > 0 ? [`REVOKE IF EXISTS ${revoked.join(", ")} ON *.* FROM ${user}`] : []),
        ...(differs || limit || unlock ? [`ALTER USER ${user} ${limit}${unlock}${mark}`] : []),
        ...(globalPrivileges.length > 0 ? [`GRANT ${globalPrivileges.join(", ")} ON *.* TO ${user}`] : []),
    ];
}

/** In a grant, _ and % match any characters, so that "a_b" would open "axb" too. */
export const databasePattern = (database: string, wildcards: boolean): string =>
    wildcards ? database.replace(/[\\_%]/g, "\\$&") : database;

function grantStatements({ name, grants }: Account, held: Record<string, string[]>, wildcards: boolean): string[] {
    const user = userOf(name);
    if (grants === "all") return [`GRANT ALL ON *.* TO ${user} WITH GRANT OPTION`];
    const wanted = new Map(
        Object.entries(grants).map(([database, list]) => [databasePattern(database, wildcards), list]),
    );
    const present = new Map(Object.entries(held));
    const differences = (from: Map<string, string[]>, less: Map<string, string[]>): string[] =>
        [...from].flatMap(([database, list]) => {
            const rest = list.filter((privilege) => !less.get(database)?.includes(privilege));
            return rest.length > 0 ? [`${rest.join(", ")} ON ${identifier(database)}.*`] : [];
        });
    return [
        ...differences(wanted, present).map((what) => `GRANT ${what} TO ${user}`),
        ...differences(present, wanted).map((what) => `REVOKE ${what} FROM ${user}`),
    ];
}

const unwanted = (wanted: Account[], existing: Map<string, Existing>): [string, Existing][] =>
    [...existing].filter(([name, { mark }]) => mark && !wanted.some((account) => account.name === name));

/** What runs as an account that is gone fails, and a failing trigger fails every write to its table. */
function removalStatements([name, { mark, isDefiner }]: [string, Existing]): string[] {
    if (!isDefiner) return [`DROP USER ${userOf(name)}`];
    return mark?.locked ? [] : [`ALTER USER ${userOf(name)} ACCOUNT LOCK ${attribute({ locked: true })}`];
}

/** The statements that turn the accounts that exist into those that are wanted. */
export function accountStatements(
    wanted: Account[],
    existing: Map<string, Existing>,
    rotation: Rotation,
    wildcards: boolean,
): string[] {
    return [
        ...wanted.flatMap((account) => [
            ...passwordStatements(account, existing.get(account.name), rotation),
            ...optionStatements(account, existing.get(account.name)?.mark),
            ...grantStatements(account, existing.get(account.name)?.grants ?? {}, wildcards),
        ]),
        ...unwanted(wanted, existing).flatMap(removalStatements),
    ];
}

/** The column of `mysql.db` that holds each privilege whose column is not simply named after it. */
const irregularColumns: Record<string, string> = { "CREATE TEMPORARY TABLES": "Create_tmp_table_priv" };

function columnOf(privilege: string): string {
    return (
        irregularColumns[privilege] ??
        `${privilege.charAt(0)}${privilege.slice(1).toLowerCase().replace(" ", "_")}_priv`
    );
}

async function readAccounts(session: Session): Promise<Map<string, Existing>> {
    const users = await session.query<{ name: string; plugin: string; mark: Mark | null }>(
        "SELECT User AS name, plugin, User_attributes->'$.metadata.quorate' AS mark FROM mysql.user WHERE Host = '%'",
    );
    const rows = await session.query<Record<string, string>>("SELECT * FROM mysql.db WHERE Host = '%'");
    const grantsOf = (name: string): [string, string[]][] =>
        rows
            .filter(({ User }) => User === name)
            .map((row) => [
                row.Db ?? "",
                mysqlDatabasePrivileges.filter((privilege) => row[columnOf(privilege)] === "Y"),
            ]);
    return new Map(
        users.map(({ name, plugin, mark }) => [
            name,
            { plugin, mark: mark ?? undefined, grants: Object.fromEntries(grantsOf(name)) },
        ]),
    );
}

async function isDefiner(session: Session, name: string): Promise<boolean> {
    const selects = ["VIEWS", "ROUTINES", "TRIGGERS", "EVENTS"].map(
        (view) => `SELECT 1 FROM information_schema.${view} WHERE DEFINER = ${literal(`${name}@%`)}`,
    );
    return (await session.query(`${selects.join(" UNION ")} LIMIT 1`, 60_000)).length > 0;
}

/** How the server reads a database's name in a grant. */
export interface Naming {
    wildcards: boolean;
    folds: boolean;
}

export async function readNaming(session: Session): Promise<Naming> {
    const [server] = await session.query<{ partial: number; folded: number }>(
        "SELECT @@partial_revokes AS partial, @@lower_case_table_names AS folded",
    );
    return { wildcards: !server?.partial, folds: Boolean(server?.folded) };
}

/** A server that folds names stores its grants folded too. */
export function foldedAccounts(accounts: Account[], { folds }: Naming): Account[] {
    return accounts.map((account) => {
        if (account.grants === "all" || !folds) return account;
        const grants = Object.entries(account.grants).map(
            ([database, list]) => [database.toLowerCase(), list] as const,
        );
        return { ...account, grants: Object.fromEntries(grants) };
    });
}

/** Returns the users who are no longer declared, and are kept as definers. */
export async function syncAccounts(session: Session, { databases, accounts, rotation }: Declared): Promise<string[]> {
    const [naming, existing] = [await readNaming(session), await readAccounts(session)];
    const removed = unwanted(accounts, existing);
    for (const [name, found] of removed) found.isDefiner = await isDefiner(session, name);
    const statements = [
        ...databases.map((database) => `CREATE DATABASE IF NOT EXISTS ${identifier(database)}`),
        ...accountStatements(foldedAccounts(accounts, naming), existing, rotation, naming.wildcards),
    ];
    for (const statement of statements) await session.query(statement, 60_000);
    return removed.flatMap(([name, found]) => (found.isDefiner ? name : []));
}
