import { suppliedSecrets } from "../../agent/contract/certificates";
import { type EtcdAccess, etcdPorts, type EtcdSpec, etcdUsers } from "../../agent/contract/etcd";
import { passwordsSecretName } from "../../agent/contract/names";
import { etcdEngine } from "../engines/etcd";
import { configOf, type Flags, quotaFor } from "../engines/etcd/flags";
import { tlsSecretName } from "../features/tls/secrets";
import type { UnstampedSpec } from "../model/engine";
import type { ClusterLayout } from "../model/layout";
import { withDefaults } from "../model/settings";
import type { WorkloadSpec } from "../model/workload";
import { commonSpec } from "../workload/spec";
import { isAuthOn, ownPasswordUsers, passwordUsers } from "./auth";
import { clientCommonName, etcdCertificates } from "./certificates";
import type { EtcdProfile, EtcdValues, MemberValues } from "./profile";
import { takeOverSecrets, takeOverSpec } from "./take-over";

function flagsOf(profile: EtcdProfile, values: EtcdValues): Flags {
    const given = (values.extraFlags ?? {}) as Flags;
    return {
        "quota-backend-bytes": quotaFor(withDefaults(values, etcdEngine).storage.bytes),
        "auto-compaction-mode": "periodic",
        "auto-compaction-retention": "1h",
        // Members compare their data after each compaction, so that silent corruption is found and healed.
        "feature-gates": "CompactHashCheck=true",
        ...profile.flags,
        ...given,
    };
}

function accessOf({ tlsByDefault }: EtcdProfile, values: EtcdValues): EtcdAccess | undefined {
    const { auth } = values;
    if (!isAuthOn(auth)) return undefined;
    const roles = Object.entries(auth?.roles ?? {}).map(([role, { read = [], readWrite = [] }]) => {
        const prefixes = [...new Set([...read, ...readWrite])];
        return [role, prefixes.map((prefix) => ({ prefix, write: readWrite.includes(prefix) }))] as const;
    });
    const users = Object.entries(auth?.users ?? {}).map(([user, { roles = [] }]) => [user, roles] as const);
    const own = [clientCommonName, ...ownPasswordUsers(values, tlsByDefault)].map((user): [string, string[]] => [
        user,
        ["root"],
    ]);
    return { roles: Object.fromEntries(roles), users: Object.fromEntries([...users, ...own]) };
}

export function etcdWorkload(layout: ClusterLayout, profile: EtcdProfile, values: MemberValues): WorkloadSpec {
    const settings = withDefaults(values, etcdEngine);
    const { additions, spread, takeOver } = values;
    const ownUrl = spread?.[`${layout.name}-${layout.firstOrdinal}`];
    const advertised = ownUrl ? [new URL(ownUrl).hostname.replace(/^\[|\]$/g, "")] : [];
    const clientTls = values.tls?.enabled ?? profile.tlsByDefault;
    const hasPasswords = passwordUsers(values, profile.tlsByDefault).length > 0;
    const passwordSecrets = hasPasswords ? [passwordsSecretName(layout.name)] : [];
    const spec: UnstampedSpec<EtcdSpec> = {
        ...commonSpec(layout, settings),
        engine: "etcd",
        certificates: etcdCertificates(profile, values, advertised),
        memberLabels: profile.memberLabels,
        service: profile.awaitClientService
            ? { host: `${profile.clientService}.${settings.namespace}.svc`, port: etcdPorts.client }
            : undefined,
        spread,
        takeOver: takeOver && takeOverSpec(takeOver),
        clientTls,
        requireClientCertificate: clientTls && values.tls?.requireClientCertificate === false ? false : undefined,
        config: configOf(flagsOf(profile, values)),
        access: accessOf(profile, values),
        passwords: hasPasswords || undefined,
    };
    return {
        settings,
        spec,
        labels: settings.labels ?? {},
        podLabels: profile.podLabels,
        readSecrets: [...suppliedSecrets(spec.certificates), ...passwordSecrets, ...takeOverSecrets(takeOver)],
        backupSecrets: [
            tlsSecretName(layout.name, "client"),
            ...(spec.access?.users[etcdUsers.agent] ? passwordSecrets : []),
            ...(takeOver?.credentialsSecretName ? [takeOver.credentialsSecretName] : []),
        ],
        egressUrls: Object.values(spread ?? {}),
        oldMembers: takeOver && { endpoints: takeOver.endpoints, peers: takeOver.networkPeers },
        additions,
    };
}
