import { quantityOf } from "../../agent/description";
import type { TriggersArgs } from "../cluster/args";
import type { Defaults } from "../cluster/blueprint";
import { checkCluster, clusterFields, secretNamespacesRule, triggerFields, versionRule } from "../cluster/rules";
import { checkCopies } from "../cluster/copy-rules";
import { lifetimeRule, tlsFields } from "../cluster/tls-rules";
import { objectName } from "../validation/kubernetes";
import { suggestion } from "../validation/nearest";
import type { Problems } from "../validation/problems";
import {
    boolean,
    childPath,
    type Fields,
    input,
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
} from "../validation/rules";
import {
    type EtcdArgs,
    type EtcdAuthArgs,
    EtcdBackend,
    type EtcdClusterArgs,
    type EtcdRoleArgs,
    type EtcdTlsArgs,
    type EtcdUserArgs,
} from "./args";
import { flagsRule } from "./flags";
import { checkOperated } from "./operator-rules";

export const maxMembers = 7;

/** The default minor version never changes, so that upgrading the package never upgrades a cluster. */
export const etcdDefaults: Defaults = {
    version: "3.7",
    releases: { "3.7": "3.7.5", "3.6": "3.6.18" },
    imageOf: (release) => `gcr.io/etcd-development/etcd:v${release}`,
    size: "8Gi",
    resources: { requests: { cpu: "100m", memory: "512Mi" } },
};

export const etcdEngine = { name: "etcd", defaults: etcdDefaults } as const;

const principal = matching(
    /^(?!root$)[A-Za-z0-9][\w.@-]{0,63}$/,
    "Use at most 64 letters, digits and the signs . _ @ -, and not root, which is Quorate's own.",
);
const prefixes = input(list(input(text)));

export function etcdFields(maxNameLength: number, version = versionRule(etcdDefaults.releases)): Fields<EtcdArgs> {
    return {
        ...clusterFields({ engine: "etcd", maxNameLength, maxReplicas: maxMembers, version }),
        tls: object<EtcdTlsArgs>({
            ...tlsFields,
            clientLifetimeSeconds: lifetimeRule,
            clientSecretName: input(objectName),
        }),
        secretNamespaces: secretNamespacesRule,
        extraFlags: flagsRule,
        auth: object<EtcdAuthArgs>({
            enabled: boolean,
            roles: map(principal, () => orEmpty(object<EtcdRoleArgs>({ read: prefixes, readWrite: prefixes })), 200),
            users: map(
                principal,
                () => orEmpty(object<EtcdUserArgs>({ roles: set(text), secretNamespaces: secretNamespacesRule })),
                200,
            ),
        }),
        triggers: object<TriggersArgs>(triggerFields),
    };
}

/** An operator's users may run any etcd 3, so which versions are valid depends on the backend. */
export function withBackend(maxNameLength: number, more: Record<string, Rule> = {}): Rule {
    const backend = oneOf(Object.values(EtcdBackend));
    const ruleFor = (version?: Rule): Rule =>
        object<EtcdClusterArgs>({ ...etcdFields(maxNameLength, version), backend, ...more });
    const [native, operated] = [
        ruleFor(),
        ruleFor(versionRule(etcdDefaults.releases, (minor) => minor.startsWith("3."))),
    ];
    return (value, path, problems) =>
        ((value as EtcdClusterArgs).backend === EtcdBackend.Operator ? operated : native)(value, path, problems);
}

export function isAuthOn(auth: Pick<EtcdAuthArgs, "enabled"> & { roles?: object; users?: object } = {}): boolean {
    return auth.enabled ?? Object.keys({ ...auth.roles, ...auth.users }).length > 0;
}

export function checkEtcd(
    args: EtcdClusterArgs,
    tlsByDefault: boolean,
    reservedLabels: string[],
    problems: Problems,
): void {
    checkCluster(args, reservedLabels, problems);
    if (args.backend === EtcdBackend.Operator) checkOperated(args, problems);
    checkCopies("secretNamespaces", args.secretNamespaces, args.namespace, problems);

    const size = known(args.storage?.size ?? etcdDefaults.size);
    const quota: unknown = known(args.extraFlags)?.["quota-backend-bytes"];
    if (size !== undefined && typeof quota === "number" && (quota === 0 || quota > (quantityOf(size) ?? 0) / 2)) {
        const fix = `Defragmenting needs room for two copies, so give at most half of storage.size (${size}), and not 0.`;
        problems.add("extraFlags.quota-backend-bytes", quota, fix);
    }

    if (isAuthOn(args.auth) && !(args.tls?.enabled ?? tlsByDefault)) {
        problems.add("tls.enabled", false, "Users of auth log in by certificate, so set it to true, or remove auth.");
    }
    for (const field of ["serverSecretName", "clientSecretName", "issuer", "extraNames"] as const) {
        if (args.tls?.[field] && !(args.tls.enabled ?? tlsByDefault))
            problems.add(
                `tls.${field}`,
                args.tls[field],
                "Clients use no TLS, so set tls.enabled to true, or remove it.",
            );
    }
    const roles = ["root", ...Object.keys(args.auth?.roles ?? {})];
    for (const [name, user] of Object.entries(args.auth?.users ?? {})) {
        const path = childPath("auth.users", name);
        checkCopies(`${path}.secretNamespaces`, user.secretNamespaces, args.namespace, problems);
        for (const [index, role] of (user.roles ?? []).entries()) {
            if (!roles.includes(role))
                problems.add(
                    `${path}.roles[${index}]`,
                    role,
                    `auth.roles has no such role. ${suggestion(role, roles)}`,
                );
        }
    }
}
