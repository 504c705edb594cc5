// The spec of the resource that an etcd operator reads.
import { etcdEngine } from "../engines/etcd";
import { tlsSecretName } from "../features/tls/secrets";
import { defaultReplicas } from "../model/settings";
import type { EtcdValues } from "./profile";

function podPolicy(values: EtcdValues): object {
    const { storage, scheduling } = values;
    const flags = { "auto-compaction-retention": "1", ...(values.extraFlags as object | undefined) };
    const claim = storage && {
        accessModes: ["ReadWriteOnce"],
        storageClassName: storage.className,
        resources: { requests: { storage: storage.size ?? etcdEngine.defaults.storageSize } },
    };
    return {
        labels: values.labels,
        annotations: values.annotations,
        nodeSelector: scheduling?.nodeSelector,
        tolerations: scheduling?.tolerations,
        affinity: scheduling?.affinity,
        antiAffinity: scheduling?.requireSeparateNodes,
        resources: values.resources,
        persistentVolumeClaimSpec: claim,
        etcdEnv: Object.entries(flags).map(([flag, value]) => ({
            name: `ETCD_${flag.toUpperCase().replaceAll("-", "_")}`,
            value: String(value),
        })),
    };
}

export function operatorSpec(cluster: string, values: EtcdValues): object {
    const secret = (use: string): string | undefined =>
        use === "peer" || values.tls?.enabled !== false ? tlsSecretName(cluster, use) : undefined;
    const member = { peerSecret: secret("peer"), serverSecret: secret("server") };
    return {
        size: values.replicas ?? defaultReplicas,
        version: values.version && (etcdEngine.versions.releases[values.version] ?? values.version),
        ...imageParts(values.image),
        TLS: { static: { member, operatorSecret: secret("client") } },
        pod: podPolicy(values),
    };
}

/** The operator makes the image's name from a repository and a version. */
export function imageParts(image: string | undefined): { repository: string; version: string } | undefined {
    const [, repository, version] = /^([^@]+):v(\d+\.\d+\.\d+)$/.exec(image ?? "") ?? [];
    return repository && version ? { repository, version } : undefined;
}
