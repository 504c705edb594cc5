// Databases, users and grants, changed on the primary alone. Accounts made by hand are left alone.
import { pbkdf2Sync, randomBytes } from "node:crypto";
import { mysqlDatabasePrivileges } from "../../contract/mysql";
import type { Session } from "./port";
import { identifier, literal } from "./sql";

export interface Account {
    name: string;
    password: string;
    /** Privileges by database, or "all" for every global one. */
    grants: Record<string, string[]> | "all";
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
}

export interface Rotation {
    owner: string;
    retire?: string;
}

/** An account as it exists on the server. It has no mark if Quorate did not make it. */
export interface Existing {
    mark?: Mark;
    grants: Record<string, string[]>;
}

const userOf = (name: string): string => `${literal(name)}@'%'`;
const hashOf = (password: string, salt: string): string =>
    pbkdf2Sync(password, salt, 20_000, 16, "sha256").toString("hex");
const attribute = (mark: Partial<Mark>): string => `ATTRIBUTE ${literal(JSON.stringify({ quorate: mark }))}`;

function passwordStatements({ name, password }: Account, existing: Existing | undefined, rotation: Rotation): string[] {
    const user = userOf(name);
    const old = existing?.mark;
    const salt = randomBytes(8).toString("hex");
    const mark = { salt, hash: hashOf(password, salt), owner: rotation.owner };
    const identified = `IDENTIFIED BY ${literal(password)}`;
    const retired = rotation.retire ?? "";
    if (!existing) return [`CREATE USER ${user} ${identified} ${attribute({ ...mark, retired })}`];

    const discard = `ALTER USER ${user} DISCARD OLD PASSWORD`;
    if (old?.owner !== rotation.owner)
        return [discard, `ALTER USER ${user} ${identified} ${attribute({ ...mark, retired })}`];
    return [
        ...(hashOf(password, old.salt) === old.hash
            ? []
            : [`ALTER USER ${user} ${identified} RETAIN CURRENT PASSWORD ${attribute(mark)}`]),
        ...(retired === "" || retired === old.retired ? [] : [`${discard} ${attribute({ retired })}`]),
    ];
}

function grantStatements({ name, grants }: Account, held: Record<string, string[]>, wildcards: boolean): string[] {
    const user = userOf(name);
    if (grants === "all") return [`GRANT ALL ON *.* TO ${user} WITH GRANT OPTION`];
    // In a grant, _ and % match any characters, so that "a_b" would open "axb" too.
    const wanted = new Map(
        Object.entries(grants).map(([database, list]) => [
            wildcards ? database.replace(/[\\_%]/g, "\\$&") : database,
            list,
        ]),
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

/** The statements that turn the accounts that exist into those that are wanted. */
export function accountStatements(
    wanted: Account[],
    existing: Map<string, Existing>,
    rotation: Rotation,
    wildcards: boolean,
): string[] {
    const dropped = [...existing].filter(
        ([name, { mark }]) => mark && !wanted.some((account) => account.name === name),
    );
    return [
        ...wanted.flatMap((account) => [
            ...passwordStatements(account, existing.get(account.name), rotation),
            ...grantStatements(account, existing.get(account.name)?.grants ?? {}, wildcards),
        ]),
        ...dropped.map(([name]) => `DROP USER ${userOf(name)}`),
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
    const users = await session.query<{ name: string; mark: Mark | null }>(
        "SELECT User AS name, User_attributes->'$.metadata.quorate' AS mark FROM mysql.user WHERE Host = '%'",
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
        users.map(({ name, mark }) => [name, { mark: mark ?? undefined, grants: Object.fromEntries(grantsOf(name)) }]),
    );
}

export async function syncAccounts(
    session: Session,
    databases: string[],
    wanted: Account[],
    rotation: Rotation,
): Promise<void> {
    const [server] = await session.query<{ partial: number; folded: number }>(
        "SELECT @@partial_revokes AS partial, @@lower_case_table_names AS folded",
    );
    // A server that folds names stores its grants folded too.
    const fold = (account: Account): Account =>
        account.grants === "all" || !server?.folded
            ? account
            : {
                  ...account,
                  grants: Object.fromEntries(
                      Object.entries(account.grants).map(([database, list]) => [database.toLowerCase(), list]),
                  ),
              };
    const statements = [
        ...databases.map((database) => `CREATE DATABASE IF NOT EXISTS ${identifier(database)}`),
        ...accountStatements(wanted.map(fold), await readAccounts(session), rotation, !server?.partial),
    ];
    for (const statement of statements) await session.query(statement, 60_000);
}
