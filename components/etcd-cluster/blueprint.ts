import { type EtcdAccess, type EtcdDescription, paths, ports, suppliedSecrets } from "../../agent/description";
import { type Blueprint, type Outline, sharedDescription, withDefaults } from "../cluster/blueprint";
import { tlsSecretName } from "../cluster/certificates";
import { agentReadiness, serverContainer } from "../cluster/member-pod";
import { clientCommonName, etcdCertificates } from "./certificates";
import { configOf, type Flags, quotaFor } from "./flags";
import type { EtcdProfile, EtcdValues, MemberValues } from "./profile";
import { etcdDefaults, isAuthOn } from "./rules";

const nonRoot = 65_532;

function flagsOf(profile: EtcdProfile, values: EtcdValues): Flags {
    const given = (values.extraFlags ?? {}) as Flags;
    return {
        "quota-backend-bytes": quotaFor(withDefaults(values, etcdDefaults).storage.bytes),
        "auto-compaction-mode": "periodic",
        "auto-compaction-retention": "1h",
        // Members compare their data after each compaction, so that silent corruption is found and healed.
        "feature-gates": "CompactHashCheck=true",
        ...profile.flags,
        ...given,
    };
}

function accessOf({ auth }: EtcdValues): EtcdAccess | undefined {
    if (!isAuthOn(auth)) return undefined;
    const roles = Object.entries(auth?.roles ?? {}).map(([role, { read = [], readWrite = [] }]) => {
        const prefixes = [...new Set([...read, ...readWrite])];
        return [role, prefixes.map((prefix) => ({ prefix, write: readWrite.includes(prefix) }))] as const;
    });
    const users = Object.entries(auth?.users ?? {}).map(([user, { roles = [] }]) => [user, roles] as const);
    return { roles: Object.fromEntries(roles), users: { ...Object.fromEntries(users), [clientCommonName]: ["root"] } };
}

export function etcdBlueprint(outline: Outline, profile: EtcdProfile, values: MemberValues): Blueprint {
    const settings = withDefaults(values, etcdDefaults);
    const { additions = {}, spread } = values;
    const ownUrl = spread?.[`${outline.name}-${outline.firstOrdinal}`];
    const advertised = ownUrl ? [new URL(ownUrl).hostname.replace(/^\[|\]$/g, "")] : [];
    const description: Omit<EtcdDescription, "revision"> = {
        ...sharedDescription(outline, settings),
        engine: "etcd",
        certificates: etcdCertificates(profile, values, advertised),
        memberLabels: profile.memberLabels,
        service: profile.awaitClientService
            ? { host: `${profile.clientService}.${settings.namespace}.svc`, port: ports.etcdClient }
            : undefined,
        spread,
        clientTls: values.tls?.enabled ?? profile.tlsByDefault,
        config: configOf(flagsOf(profile, values)),
        access: accessOf(values),
    };
    const server = {
        name: "etcd",
        command: ["/usr/local/bin/etcd", `--config-file=${paths.etcdConfig}`],
        env: additions.env,
        ports: [
            { name: "client", containerPort: ports.etcdClient },
            { name: "peer", containerPort: ports.etcdPeer },
            { name: "metrics", containerPort: ports.etcdMetrics },
        ],
        readinessProbe: {
            httpGet: { path: "/readyz", port: ports.etcdMetrics },
            periodSeconds: 1,
            timeoutSeconds: 2,
            failureThreshold: 3,
        },
        // It needs no quorum, so an outage restarts no survivor, and it outlasts a long start or defragmentation.
        livenessProbe: {
            httpGet: { path: "/livez", port: ports.etcdMetrics },
            initialDelaySeconds: 300,
            periodSeconds: 10,
            timeoutSeconds: 5,
            failureThreshold: 30,
        },
    };
    return {
        settings,
        description,
        labels: settings.labels ?? {},
        podLabels: profile.podLabels,
        readSecrets: suppliedSecrets(description.certificates),
        backupSecrets: [tlsSecretName(outline.name, "client")],
        reaches: Object.values(spread ?? {}),
        userId: nonRoot,
        gracePeriodSeconds: 45,
        server: serverContainer("etcd", settings, server, additions.volumeMounts),
        sidecarReadiness: agentReadiness,
        initContainers: additions.initContainers ?? [],
        sidecars: additions.sidecars ?? [],
        volumes: additions.volumes ?? [],
        zone: additions.zone,
        restartOn: [description.config, description.clientTls],
    };
}
