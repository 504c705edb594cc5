// What the Vault operator of operator-framework/operator-sdk-samples (3db96ba5) makes of a VaultService, and
// coreos/etcd-operator (13a1831f) of that. Read from their sources, less owner references.

export function vaultEtcdGolden(name: string, namespace: string) {
    const cluster = `${name}-etcd`;
    const client = `${cluster}-client`;
    const vaultLabels = { app: "vault", vault_cluster: name };
    const etcdLabels = { app: "etcd", etcd_cluster: cluster };
    const members = [`*.${cluster}.${namespace}.svc`, `*.${cluster}.${namespace}.svc.cluster.local`];

    const port = (portName: string, number: number) => ({
        name: portName,
        port: number,
        protocol: "TCP",
        targetPort: number,
    });
    const service = (serviceName: string, toleratesUnready: boolean, spec: object) => ({
        apiVersion: "v1",
        kind: "Service",
        metadata: {
            name: serviceName,
            namespace,
            labels: etcdLabels,
            annotations: { "service.alpha.kubernetes.io/tolerate-unready-endpoints": String(toleratesUnready) },
        },
        spec: { selector: etcdLabels, ...spec },
    });
    const secret = (use: string, stem: string, dnsNames: string[]) => ({
        name: `${cluster}-${use}-tls`,
        namespace,
        labels: vaultLabels,
        keys: [`${stem}-ca.crt`, `${stem}.crt`, `${stem}.key`],
        commonName: `etcd ${use}`,
        dnsNames,
    });

    return {
        /** The resource that asks an etcd operator for the cluster. */
        operatorResource: {
            apiVersion: "etcd.database.coreos.com/v1beta2",
            kind: "EtcdCluster",
            metadata: { name: cluster, namespace, labels: vaultLabels },
            spec: {
                size: 3,
                TLS: {
                    static: {
                        member: { peerSecret: `${cluster}-peer-tls`, serverSecret: `${cluster}-server-tls` },
                        operatorSecret: `${cluster}-client-tls`,
                    },
                },
                pod: { etcdEnv: [{ name: "ETCD_AUTO_COMPACTION_RETENTION", value: "1" }] },
            },
        },
        /** Quorate adds `publishNotReadyAddresses` to the second, since Kubernetes no longer reads the annotation. */
        services: [
            service(client, false, { ports: [port("client", 2379)] }),
            service(cluster, true, { clusterIP: "None", ports: [port("client", 2379), port("peer", 2380)] }),
        ],
        secrets: [
            secret("client", "etcd-client", []),
            secret("server", "server", [
                "localhost",
                ...members,
                client,
                `${client}.${namespace}`,
                `${client}.${namespace}.svc`,
                `${client}.${namespace}.svc.cluster.local`,
            ]),
            secret("peer", "peer", members),
        ],
        /** The options of Vault's `storage "etcd"`. Quorate's address names the namespace too. */
        storage: {
            address: `https://${client}:2379`,
            etcd_api: "v3",
            ha_enabled: "true",
            tls_ca_file: "/run/vault/tls/etcd-client-ca.crt",
            tls_cert_file: "/run/vault/tls/etcd-client.crt",
            tls_key_file: "/run/vault/tls/etcd-client.key",
            sync: "false",
        },
    };
}
