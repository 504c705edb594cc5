import { mysqlAccounts, mysqlDatabasePrivileges, type MysqlSpec } from "../../contract/mysql";
import type { ClusterCache } from "../../core/cluster-cache";
import { messageOf, TerminalError } from "../../core/errors";
import { contentOf, publishSecret } from "../../core/kubernetes/secrets";
import type { PodContext } from "../../core/pod-context";
import { installed } from "../../tls/credentials";
import { type Account, type Declared, syncAccounts } from "./accounts";
import { connectionSecret } from "./connection-secret";
import { readPasswords } from "./passwords";
import { errorNumberOf, type Session } from "./port";

/**
 * mysqld's errors for a password that the server's policy forbids, a name that is too long or invalid, a user who
 * defines a routine, or a plugin or privilege that it lacks.
 */
const lastingErrors = [1819, 1470, 1102, 1059, 4006, 3638, 1524, 1149, 3929];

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

/** `owner` is the StatefulSet's uid. */
export async function readDeclared(context: PodContext, spec: MysqlSpec, owner = ""): Promise<Declared> {
    const passwords = await readPasswords(context, spec);
    const supplied = await suppliedAccounts(context, spec);
    const users = Object.entries(spec.users).map(([name, user]): Account => {
        const password = passwords.users[name];
        if (password === undefined) throw new Error(`the password of ${name} is not there yet`);
        const { databases, privileges, globalPrivileges, maxConnections, authenticationPlugin } = user;
        const grants = Object.fromEntries(databases.map((database) => [database, privileges]));
        return { name, password, grants, globalPrivileges, maxConnections, authenticationPlugin };
    });
    const root: Account[] =
        passwords.root === undefined ? [] : [{ name: "root", password: passwords.root, grants: "all" }];
    return {
        databases: [...new Set([...spec.databases, ...supplied.databases])],
        accounts: [...root, ...supplied.accounts, ...users],
        rotation: { owner, retire: spec.triggers.retirePasswords },
    };
}

/** Returns the users who are no longer declared, and are kept as definers. */
export function applyDeclared(session: Session, declared: Declared): Promise<string[]> {
    return syncAccounts(session, declared).catch((error: unknown) => {
        throw lastingErrors.includes(errorNumberOf(error) ?? 0)
            ? new TerminalError(`mysqld rejects an account or database: ${messageOf(error)}`)
            : error;
    });
}

/**
 * Has `apply` make the accounts, and only then gives clients their Secrets, so that a Secret's password always works. Returns what
 * the user must be told.
 */
export async function provision(
    cache: ClusterCache<MysqlSpec>,
    apply: (declared: Declared) => Promise<string[]>,
): Promise<string[]> {
    const { context, spec } = cache;
    const declared = await readDeclared(context, spec, cache.clusterUid);
    const definers = await apply(declared);
    const { ca } = installed(context.disk, "server");
    const users = new Map(Object.entries(spec.users));
    for (const { name, password } of declared.accounts) {
        const user = users.get(name);
        if (!user) continue;
        const content = connectionSecret({ host: spec.service.host, name, password, database: user.databases[0], ca });
        await publishSecret(context.api, user.secretName, [context.namespace, ...user.copies], content);
    }
    await context.recordEvent("Provisioned", "Databases, users and their Secrets match the spec.");
    return definers.map(
        (name) => `The user ${name} is locked and not dropped, as views, routines, triggers or events still run as it.`,
    );
}
