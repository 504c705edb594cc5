import { mysqlAccounts, mysqlDatabasePrivileges } from "../../agent/contract/mysql";
import { quantityOf } from "../../agent/contract/quantity";
import { mysqlEngine } from "../engines/mysql";
import { catalogFor } from "../engines/mysql/catalog";
import { checkSettings } from "../engines/mysql/check-settings";
import { databaseName, nameCharacter } from "../engines/mysql/database-name";
import { settingsRule } from "../engines/mysql/settings";
import { tlsFields } from "../features/tls/rules";
import * as kubernetes from "../lib/validation/kubernetes";
import { suggestion } from "../lib/validation/nearest";
import type { Parser } from "../lib/validation/parse";
import type { Problems } from "../lib/validation/problems";
import {
    boolean,
    childPath,
    input,
    integer,
    known,
    list,
    map,
    matching,
    object,
    oneOf,
    orEmpty,
    type Rule,
    set,
    text,
} from "../lib/validation/rules";
import type { TlsArgs } from "../model/args/tls";
import { resourcesRule } from "../model/resources";
import { defaultReplicas } from "../model/settings";
import { minorOf } from "../model/versions";
import { checkCopies, secretNamespacesRule } from "../workload/copy-rules";
import { checkCluster, clusterFields, triggerFields } from "../workload/rules";
import { checkService, serviceRule } from "../workload/service-rules";
import type {
    MysqlClusterArgs,
    MysqlDiscoveryArgs,
    MysqlInitSqlArgs,
    MysqlProxyArgs,
    MysqlTriggersArgs,
    MysqlUserArgs,
} from "./args";
import { reservedLabels } from "./labels";
import { checkReplicateFrom, replicateFromRule } from "./replicate-from";

/** What a StatefulSet's 52 characters leave for `<name>-mysql`, and for `<name>-discovery`. */
const maxNameLength = { alone: 46, withDiscovery: 42 };

const ownAccounts = ["root", "mysql\\..*", "__proto__", ...Object.values(mysqlAccounts)];
const userName = matching(
    new RegExp(`^(?!(?:${ownAccounts.join("|")})$)(?! )${nameCharacter}{1,32}(?<! )$`, "u"),
    "Use 1 to 32 characters, with no space first or last, and not root or another account of MySQL or Quorate.",
);

/** The messages never show the password. A number is refused, since YAML may have changed its digits. */
export const passwordRule: Rule = (value, path, problems) => {
    if (typeof value !== "string") return problems.say(`${path} is not a string. Put it in quotes.`);
    if (value === "") return problems.say(`${path} is empty. Give a password, or leave it out to have one generated.`);
    return Buffer.byteLength(value) <= 256 && !value.includes("\0")
        ? value
        : problems.say(`${path} is over 256 bytes, or holds a NUL. Choose another.`);
};

const upperCase: Rule = (value) => String(value).trim().toUpperCase();
const privilege: Rule = (value, path, problems) =>
    oneOf(mysqlDatabasePrivileges)(upperCase(value, path, problems), path, problems);
const databases = input(set(input(databaseName), 500));

const user = object<MysqlUserArgs>({
    databases,
    readOnly: input(boolean),
    privileges: input(set(input(privilege))),
    globalPrivileges: input(set(input(upperCase), 100)),
    maxConnections: input(integer(1, 100_000)),
    authenticationPlugin: input(oneOf(["caching_sha2_password", "sha256_password", "mysql_native_password"])),
    password: input(passwordRule),
    secretNamespaces: secretNamespacesRule,
});

/** A Secret holds 1 MiB. */
const maxStatementBytes = 1_000_000;

/** The messages never show a statement, which may hold a password. */
const statements: Rule = (given, path, problems) => {
    // In stack config, a whole file is typed as one block of text.
    const value = typeof given === "string" ? [given] : given;
    if (!Array.isArray(value)) return problems.say(`${path} is not a list. Give a list of statements or files.`);
    const statement: Rule = (entry, at) =>
        typeof entry === "string" ? entry : problems.say(`${at} is not a string. Put it in quotes.`);
    const clean = list(input(statement))(value, path, problems) as unknown[] | undefined;
    const bytes = Buffer.byteLength(clean?.filter((entry) => typeof entry === "string").join("") ?? "");
    if (bytes <= maxStatementBytes) return clean;
    return problems.say(
        `${path} take ${bytes} bytes, and at most ${maxStatementBytes} fit. Load a larger file with restore.file.`,
    );
};

export const initSqlRule = object<MysqlInitSqlArgs>({
    statements: input(statements),
    configMapName: input(kubernetes.objectName),
    secretName: input(kubernetes.objectName),
    database: input(databaseName),
});

const etcdUrl = matching(
    /^https?:\/\/[^\s/]+:\d+$/,
    "Give a URL with a port and no path, such as https://etcd.example.com:2379.",
);

export const isDiscoveryOn = (discovery: Pick<MysqlDiscoveryArgs, "enabled" | "endpoints"> | undefined): boolean =>
    discovery?.enabled ?? discovery?.endpoints !== undefined;

function checkAccounts(args: MysqlClusterArgs, problems: Problems): void {
    const users = args.users ?? {};
    for (const [name, { readOnly, privileges, secretNamespaces }] of Object.entries(users)) {
        const path = childPath("users", name);
        checkCopies(`${path}.secretNamespaces`, secretNamespaces, args.namespace, problems);
        if (known(readOnly) && privileges)
            problems.add(`${path}.privileges`, privileges, "readOnly is true as well. Keep one of the two.");
    }
    if (args.secretName !== undefined && args.rootPassword !== undefined) {
        problems.add("secretName", args.secretName, "rootPassword is given as well. Keep one of the two.");
    }
    const generated = [
        ...(args.rootPassword === undefined && args.secretName === undefined ? ["root"] : []),
        ...Object.keys(users).filter((name) => users[name]?.password === undefined),
    ];
    for (const [name, token] of Object.entries(args.triggers?.rotatePasswords ?? {})) {
        if (generated.includes(name)) continue;
        const fix =
            name === "root" || name in users
                ? "That password is given, so change it instead."
                : `There is no such user. ${suggestion(name, generated)}`;
        problems.add(childPath("triggers.rotatePasswords", name), token, fix);
    }
}

function checkDiscovery({ discovery, name = "", namespace }: MysqlClusterArgs, problems: Problems): void {
    if (!discovery || !isDiscoveryOn(discovery)) return;
    const { endpoints, clientSecretName, secretNamespaces } = discovery;
    if (endpoints === undefined) {
        checkCopies("discovery.secretNamespaces", secretNamespaces, namespace, problems);
        if (clientSecretName)
            problems.add(
                "discovery.clientSecretName",
                clientSecretName,
                "It is for an etcd that exists, so give endpoints too.",
            );
        if (name.length > maxNameLength.withDiscovery)
            problems.add("name", name, `With discovery, use at most ${maxNameLength.withDiscovery} characters.`);
        return;
    }
    if (known(endpoints)?.length === 0)
        problems.add("discovery.endpoints", endpoints, "Give at least one URL, or leave it out.");
    for (const field of ["secretNamespaces", "resources"] as const) {
        const fix = "It is for the cluster's own etcd, so remove it or endpoints.";
        if (discovery[field]) problems.add(`discovery.${field}`, discovery[field], fix);
    }
}

/** What only some versions of MySQL have. */
function checkForVersion({ users = {}, settings }: MysqlClusterArgs, version: string, problems: Problems): void {
    const given = known(settings) ?? {};
    for (const { name, refused, advice } of checkSettings(given, version))
        if (refused) problems.add(childPath("settings", name), given[name], advice);
    const { privileges } = catalogFor(version);
    for (const [name, { globalPrivileges, authenticationPlugin }] of Object.entries(users)) {
        const path = childPath("users", name);
        for (const [index, entry] of (known(globalPrivileges) ?? []).entries())
            if (known(entry) !== undefined) oneOf(privileges)(entry, `${path}.globalPrivileges[${index}]`, problems);
        if (authenticationPlugin === "mysql_native_password" && !version.startsWith("8.")) {
            const fix = `MySQL ${version} no longer has it. Use caching_sha2_password, in an update before the upgrade.`;
            problems.add(`${path}.authenticationPlugin`, authenticationPlugin, fix);
        }
    }
}

function checkMysql(args: MysqlClusterArgs, problems: Problems): void {
    checkCluster(args, reservedLabels, problems);
    checkService("readService", args.readService, problems);
    checkAccounts(args, problems);
    checkDiscovery(args, problems);
    checkReplicateFrom(args, problems);
    const version = known(args.version ?? mysqlEngine.versions.default);
    if (version !== undefined && !problems.concerns("version")) checkForVersion(args, minorOf(version), problems);
    const { statements: given, configMapName, secretName } = args.initSql ?? {};
    if (args.initSql && !(given ?? configMapName ?? secretName) && !problems.concerns("initSql"))
        problems.say("initSql has no SQL. Give statements, configMapName or secretName.");
    const [preferred, replicas] = [known(args.preferredPrimary), known(args.replicas ?? defaultReplicas)];
    if (preferred !== undefined && replicas !== undefined && preferred >= replicas) {
        problems.add("preferredPrimary", preferred, `Members are counted from 0, so give at most ${replicas - 1}.`);
    }
    const memory = known(known(args.resources?.limits)?.memory);
    if (memory !== undefined && (quantityOf(memory) ?? 0) < 768 * 2 ** 20) {
        problems.add("resources.limits.memory", memory, "mysqld with Group Replication needs at least 768Mi.");
    }
}

export const parser: Parser<MysqlClusterArgs> = {
    kind: "MysqlCluster",
    rule: object<MysqlClusterArgs>({
        ...clusterFields(mysqlEngine, maxNameLength.alone),
        databases,
        users: map(userName, () => orEmpty(user), 200),
        initSql: initSqlRule,
        replicateFrom: replicateFromRule,
        rootPassword: input(passwordRule),
        secretName: input(kubernetes.objectName),
        settings: settingsRule,
        maxLagSeconds: input(integer(1, 86_400)),
        binlogSpaceLimit: input(kubernetes.byteSize),
        preferredPrimary: input(integer(0, mysqlEngine.maxReplicas - 1)),
        readService: serviceRule,
        proxy: object<MysqlProxyArgs>({
            enabled: boolean,
            replicas: input(integer(2, 16)),
            image: input(kubernetes.image),
            resources: resourcesRule("32Mi"),
        }),
        headlessServiceName: kubernetes.serviceName(),
        discovery: object<MysqlDiscoveryArgs>({
            enabled: boolean,
            endpoints: input(list(input(etcdUrl))),
            clientSecretName: input(kubernetes.objectName),
            prefix: input(text),
            secretNamespaces: secretNamespacesRule,
            resources: resourcesRule(),
        }),
        tls: object<TlsArgs>(tlsFields),
        triggers: object<MysqlTriggersArgs>({
            ...triggerFields,
            rotatePasswords: map(text, () => input(text)),
            retirePasswords: input(text),
            forcePromotion: input(text),
        }),
    }),
    across: checkMysql,
};
