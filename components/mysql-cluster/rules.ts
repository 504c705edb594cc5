import { mysqlAccounts, mysqlDatabasePrivileges } from "../../agent/contract/mysql";
import { quantityOf } from "../../agent/contract/quantity";
import { mysqlEngine } from "../engines/mysql";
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
import { checkCopies, secretNamespacesRule } from "../workload/copy-rules";
import { checkCluster, clusterFields, triggerFields } from "../workload/rules";
import { checkService, serviceRule } from "../workload/service-rules";
import type { MysqlClusterArgs, MysqlDiscoveryArgs, MysqlTriggersArgs, MysqlUserArgs } from "./args";
import { reservedLabels } from "./labels";

/** What a StatefulSet's 52 characters leave for `<name>-mysql`, and for `<name>-discovery`. */
const maxNameLength = { alone: 46, withDiscovery: 42 };

/** MySQL keeps names in utf8mb3, which has no characters beyond the basic plane. */
const nameCharacter = "[^\\p{Cc}\\u{10000}-\\u{10ffff}\\p{Cs}]";

const databaseName = matching(
    new RegExp(`^(?!(?:mysql|sys|information_schema|performance_schema)$)${nameCharacter}{1,64}(?<! )$`, "iu"),
    "Use 1 to 64 characters, with no space last, and not the name of one of MySQL's own schemas.",
);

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

const privilege: Rule = (value, path, problems) =>
    oneOf(mysqlDatabasePrivileges)(String(value).trim().toUpperCase(), path, problems);
const databases = input(set(input(databaseName), 500));

const user = object<MysqlUserArgs>({
    databases,
    readOnly: input(boolean),
    privileges: input(set(input(privilege))),
    password: input(passwordRule),
    secretNamespaces: secretNamespacesRule,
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

function checkMysql(args: MysqlClusterArgs, problems: Problems): void {
    checkCluster(args, reservedLabels, problems);
    checkService("readService", args.readService, problems);
    checkAccounts(args, problems);
    checkDiscovery(args, problems);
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
        rootPassword: input(passwordRule),
        secretName: input(kubernetes.objectName),
        settings: settingsRule,
        maxLagSeconds: input(integer(1, 86_400)),
        binlogSpaceLimit: input(kubernetes.byteSize),
        preferredPrimary: input(integer(0, mysqlEngine.maxReplicas - 1)),
        readService: serviceRule,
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
        }),
    }),
    across: checkMysql,
};
