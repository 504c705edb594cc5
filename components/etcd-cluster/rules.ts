import { quantityOf } from "../../agent/contract/quantity";
import { etcdEngine } from "../engines/etcd";
import { flagsRule } from "../engines/etcd/flags";
import { lifetimeRule, tlsFields } from "../features/tls/rules";
import { objectName } from "../lib/validation/kubernetes";
import { suggestion } from "../lib/validation/nearest";
import type { Problems } from "../lib/validation/problems";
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
} from "../lib/validation/rules";
import type { TriggersArgs } from "../model/args/cluster";
import { versionRule } from "../model/versions";
import { checkCopies, secretNamespacesRule } from "../workload/copy-rules";
import { checkCluster, clusterFields, triggerFields } from "../workload/rules";
import {
    type EtcdArgs,
    type EtcdAuthArgs,
    EtcdBackend,
    type EtcdClusterArgs,
    type EtcdRoleArgs,
    type EtcdTlsArgs,
    type EtcdUserArgs,
} from "./args";
import { checkOperated } from "./operator-rules";

/** A pod's revision label adds 11 characters to the StatefulSet's name, and a label holds 63. */
export const maxClusterNameLength = 52;

const principal = matching(
    /^(?!root$)[A-Za-z0-9][\w.@-]{0,63}$/,
    "Use at most 64 letters, digits and the signs . _ @ -, and not root, which is Quorate's own.",
);
const prefixes = input(list(input(text)));

export function etcdFields(maxNameLength: number): Fields<EtcdArgs> {
    return {
        ...clusterFields(etcdEngine, maxNameLength),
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
    const fields = { ...etcdFields(maxNameLength), backend: oneOf(Object.values(EtcdBackend)), ...more };
    const anyEtcd3 = versionRule({ ...etcdEngine.versions, acceptsUnpinned: (minor) => minor.startsWith("3.") });
    const native = object<EtcdClusterArgs>(fields);
    const operated = object<EtcdClusterArgs>({ ...fields, version: input(anyEtcd3) });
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

    const size = known(args.storage?.size ?? etcdEngine.defaults.storageSize);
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
