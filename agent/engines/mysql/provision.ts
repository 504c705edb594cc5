import { mysqlAccounts, mysqlDatabasePrivileges, mysqlPort, type MysqlSpec, mysqlUrl } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { messageOf, TerminalError } from "../../core/errors";
import { contentOf, publishSecret } from "../../core/kubernetes/secrets";
import type { PodContext } from "../../core/pod-context";
import { installed } from "../../tls/credentials";
import { type Account, syncAccounts } from "./accounts";
import { readPasswords } from "./passwords";
import { errorNumberOf, type Session } from "./port";

/**
 * mysqld's errors for a password that the server's policy forbids, a name that is too long or invalid, or a user who
 * defines a routine.
 */
const lastingErrors = [1819, 1470, 1102, 1059, 4006, 3638];

async function suppliedAccounts(
    context: PodContext,
    spec: MysqlSpec,
): Promise<{ databases: string[]; accounts: Account[] }> {
    const name = spec.suppliedSecretName;
    if (name === undefined) return { databases: [], accounts: [] };
    const refuse = (flaw: string): TerminalError => new TerminalError(`secretName is "${name}", but ${flaw}.`);
    const secret = await context.api.find("secrets", name);
    if (!secret) throw refuse(`no such Secret exists in ${context.namespace}. Create it with the key ROOT_PASSWORD`);
    const { ROOT_PASSWORD: rootPassword, USER: user, PASSWORD: password, DATABASE: database } = contentOf(secret);
    if (!rootPassword) throw refuse("its key ROOT_PASSWORD is missing or empty. Put root's password there");
    const accounts: Account[] = [{ name: "root", password: rootPassword, grants: "all" }];
    if (user) {
        if (!password) throw refuse("it has USER without PASSWORD. Add the password");
        if (["root", ...Object.values(mysqlAccounts), ...Object.keys(spec.users)].includes(user)) {
            throw refuse(`its USER "${user}" is taken by another account. Choose another name`);
        }
        accounts.push({ name: user, password, grants: database ? { [database]: mysqlDatabasePrivileges } : {} });
    }
    return { databases: database ? [database] : [], accounts };
}

/** Makes the accounts, and only then gives clients their Secrets, so that a Secret's password always works. */
export async function provision(cache: ClusterCache<MysqlSpec>, session: Session): Promise<void> {
    const { context, spec } = cache;
    const passwords = await readPasswords(context, spec);
    const supplied = await suppliedAccounts(context, spec);
    const users = Object.entries(spec.users).map(([name, user]) => {
        const password = passwords.users[name];
        if (password === undefined) throw new Error(`the password of ${name} is not there yet`);
        return {
            name,
            password,
            user,
            grants: Object.fromEntries(user.databases.map((database) => [database, user.privileges])),
        };
    });
    const root: Account[] =
        passwords.root === undefined ? [] : [{ name: "root", password: passwords.root, grants: "all" }];
    const rotation = { owner: cache.clusterUid ?? "", retire: spec.triggers.retirePasswords };
    try {
        await syncAccounts(
            session,
            [...spec.databases, ...supplied.databases],
            [...root, ...supplied.accounts, ...users],
            rotation,
        );
    } catch (error) {
        throw lastingErrors.includes(errorNumberOf(error) ?? 0)
            ? new TerminalError(`mysqld rejects an account or database: ${messageOf(error)}`)
            : error;
    }

    const { host } = spec.service;
    for (const { name, password, user } of users) {
        const [database] = user.databases;
        await publishSecret(context.api, user.secretName, [context.namespace, ...user.copies], {
            type: "mysql",
            host,
            port: String(mysqlPort),
            username: name,
            password,
            database: database ?? "",
            url: mysqlUrl(name, password, host, database),
            "ca.crt": installed(context.disk, "server").ca,
        });
    }
    await context.recordEvent("Provisioned", "Databases, users and their Secrets match the spec.");
}
