import { installed } from "../certificates/credentials";
import type { Site } from "../cluster/site";
import { type MysqlDescription, mysqlAccounts, mysqlDatabasePrivileges, mysqlUrl, ports } from "../description";
import { contentOf, publishSecret } from "../kubernetes/secrets";
import { messageOf, Refusal } from "../log";
import type { Neighbourhood } from "../member/neighbourhood";
import { type Account, syncAccounts } from "./accounts";
import { readPasswords } from "./passwords";
import { errorNumberOf, type Session } from "./session";

/** A password that the server's policy forbids, a name that is too long or invalid, or a user who defines a routine. */
const lastingErrors = [1819, 1470, 1102, 1059, 4006, 3638];

async function suppliedAccounts(
    site: Site,
    description: MysqlDescription,
): Promise<{ databases: string[]; accounts: Account[] }> {
    const name = description.suppliedSecretName;
    if (name === undefined) return { databases: [], accounts: [] };
    const refuse = (flaw: string): Refusal => new Refusal(`secretName is "${name}", but ${flaw}.`);
    const secret = await site.api.find("secrets", name);
    if (!secret) throw refuse(`no such Secret exists in ${site.namespace}. Create it with the key ROOT_PASSWORD`);
    const { ROOT_PASSWORD: rootPassword, USER: user, PASSWORD: password, DATABASE: database } = contentOf(secret);
    if (!rootPassword) throw refuse("its key ROOT_PASSWORD is missing or empty. Put root's password there");
    const accounts: Account[] = [{ name: "root", password: rootPassword, grants: "all" }];
    if (user) {
        if (!password) throw refuse("it has USER without PASSWORD. Add the password");
        if (["root", ...Object.values(mysqlAccounts), ...Object.keys(description.users)].includes(user)) {
            throw refuse(`its USER "${user}" is taken by another account. Choose another name`);
        }
        accounts.push({ name: user, password, grants: database ? { [database]: mysqlDatabasePrivileges } : {} });
    }
    return { databases: database ? [database] : [], accounts };
}

/** Makes the accounts, and only then gives clients their Secrets, so that a Secret's password always works. */
export async function provision(around: Neighbourhood<MysqlDescription>, session: Session): Promise<void> {
    const { site, description } = around;
    const passwords = await readPasswords(site, description);
    const supplied = await suppliedAccounts(site, description);
    const users = Object.entries(description.users).map(([name, plan]) => {
        const password = passwords.users[name];
        if (password === undefined) throw new Error(`the password of ${name} is not there yet`);
        return {
            name,
            password,
            plan,
            grants: Object.fromEntries(plan.databases.map((database) => [database, plan.privileges])),
        };
    });
    const root: Account[] =
        passwords.root === undefined ? [] : [{ name: "root", password: passwords.root, grants: "all" }];
    const rotation = { owner: around.clusterUid ?? "", retire: description.triggers.retirePasswords };
    try {
        await syncAccounts(
            session,
            [...description.databases, ...supplied.databases],
            [...root, ...supplied.accounts, ...users],
            rotation,
        );
    } catch (error) {
        throw lastingErrors.includes(errorNumberOf(error) ?? 0)
            ? new Refusal(`mysqld rejects an account or database: ${messageOf(error)}`)
            : error;
    }

    const { host } = description.service;
    for (const { name, password, plan } of users) {
        const [database] = plan.databases;
        await publishSecret(site.api, plan.secretName, [site.namespace, ...plan.copies], {
            type: "mysql",
            host,
            port: String(ports.mysql),
            username: name,
            password,
            database: database ?? "",
            url: mysqlUrl(name, password, host, database),
            "ca.crt": installed("server").ca,
        });
    }
    await site.announce("Provisioned", "Databases, users and their Secrets are as described.");
}
