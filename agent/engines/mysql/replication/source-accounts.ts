// The source's accounts, as the statements that would make them.
import { mysqlAccounts } from "../../../contract/mysql";
import type { Session } from "../port";
import { account, isUsersSchema } from "../sql";

export interface SourceUser {
    user: string;
    host: string;
    plugin: string;
    locked: boolean;
    /** Its comment and attributes. */
    metadata: Record<string, unknown> | null;
}

export interface SourceAccount extends SourceUser {
    create: string;
    grants: string[];
}

/** The accounts of MySQL itself, of Debian's package and of the managed services, which nobody can alter there. */
const servicesOwn =
    /^(|mysql\..*|debian-sys-maint|rdsadmin|rdsrepladmin.*|rdsproxyadmin|cloudsql(?!superuser|iam).*|azure_superuser)$/;

export const isServersOwn = (user: string): boolean =>
    user.startsWith("mysql.") || Object.values<string>(mysqlAccounts).includes(user);

export async function readSourceUsers(source: Session): Promise<SourceUser[]> {
    const users = await source.query<SourceUser>(
        `SELECT User AS user, Host AS host, plugin, account_locked = 'Y' AS locked, User_attributes->'$.metadata' AS metadata
        FROM mysql.user ORDER BY 1, 2`,
    );
    return users
        .filter(({ user }) => !servicesOwn.test(user) && !isServersOwn(user))
        .map((each) => ({ ...each, locked: Boolean(each.locked) }));
}

/** Changes whenever an account does, and takes one statement however many there are. */
export async function checksumOfAccounts(source: Session): Promise<string> {
    const tables = "user db tables_priv columns_priv procs_priv proxies_priv global_grants role_edges default_roles";
    const names = tables.split(" ").map((table) => `mysql.${table}`);
    return JSON.stringify(await source.query(`CHECKSUM TABLE ${names.join(", ")}`));
}

export async function readSourceAccounts(source: Session): Promise<SourceAccount[]> {
    const show = async (statement: string): Promise<string[]> =>
        (await source.query<Record<string, string>>(statement)).flatMap((row) => Object.values(row));
    await source.query("SET print_identified_with_as_hex = ON");
    const accounts: SourceAccount[] = [];
    for (const each of await readSourceUsers(source)) {
        const name = account(each.user, each.host);
        const [create = ""] = await show(`SHOW CREATE USER ${name}`);
        accounts.push({ ...each, create, grants: await show(`SHOW GRANTS FOR ${name}`) });
    }
    return accounts;
}

/** The accounts that a view, routine, trigger or event runs as, each as `user@host`. */
export async function readDefiners(source: Session): Promise<string[]> {
    const schemas = { VIEWS: "TABLE", ROUTINES: "ROUTINE", TRIGGERS: "TRIGGER", EVENTS: "EVENT" };
    const selects = Object.entries(schemas).map(
        ([view, prefix]) =>
            `SELECT DEFINER AS name FROM information_schema.${view} WHERE ${isUsersSchema(`${prefix}_SCHEMA`)}`,
    );
    return (await source.query<{ name: string }>(selects.join(" UNION "), 60_000)).map(({ name }) => name);
}
