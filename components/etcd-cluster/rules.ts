import { quantityOf } from "../../agent/contract/quantity";
import { etcdEngine } from "../engines/etcd";
import { flagsRule } from "../engines/etcd/flags";
import { lifetimeRule, tlsFields } from "../features/tls/rules";
import { objectName } from "../lib/validation/kubernetes";
import type { Problems } from "../lib/validation/problems";
import { boolean, type Fields, input, known, map, object, oneOf, type Rule, text } from "../lib/validation/rules";
import { versionRule } from "../model/versions";
import { checkCopies, secretNamespacesRule } from "../workload/copy-rules";
import { checkCluster, clusterFields, triggerFields } from "../workload/rules";
import { type EtcdArgs, EtcdBackend, type EtcdClusterArgs, type EtcdTlsArgs, type EtcdTriggersArgs } from "./args";
import { authRule, checkAuth } from "./auth-rules";
import { checkOperated } from "./operator-rules";
import { checkTakeOver, takeOverRule } from "./take-over-rules";

/** A pod's revision label adds 11 characters to the StatefulSet's name, and a label holds 63. */
export const maxClusterNameLength = 52;

export function etcdFields(maxNameLength: number): Fields<EtcdArgs> {
    return {
        ...clusterFields(etcdEngine, maxNameLength),
        tls: object<EtcdTlsArgs>({
            ...tlsFields,
            requireClientCertificate: boolean,
            clientLifetimeSeconds: lifetimeRule,
            clientSecretName: input(objectName),
        }),
        secretNamespaces: secretNamespacesRule,
        extraFlags: flagsRule,
        auth: authRule,
        takeOver: takeOverRule,
        triggers: object<EtcdTriggersArgs>({ ...triggerFields, rotatePasswords: map(text, () => input(text)) }),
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

    for (const field of ["serverSecretName", "clientSecretName", "issuer", "extraNames"] as const) {
        if (args.tls?.[field] && !(args.tls.enabled ?? tlsByDefault))
            problems.add(
                `tls.${field}`,
                args.tls[field],
                "Clients use no TLS, so set tls.enabled to true, or remove it.",
            );
    }
    if (args.tls?.requireClientCertificate && !(args.tls.enabled ?? tlsByDefault))
        problems.add(
            "tls.requireClientCertificate",
            true,
            "Clients use no TLS, so set tls.enabled to true, or remove it.",
        );
    if (args.tls?.clientSecretName && args.tls.requireClientCertificate === false) {
        problems.add(
            "tls.clientSecretName",
            args.tls.clientSecretName,
            "tls.requireClientCertificate is false, so etcd looks at no client's certificate. Keep one of the two.",
        );
    }
    checkAuth(args, tlsByDefault, problems);
    checkTakeOver(args, problems);
}
