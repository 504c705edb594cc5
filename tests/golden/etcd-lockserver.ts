// What planetscale/vitess-operator (6b0a1b8c) makes of an EtcdLockserver. Read from its source, less owner references.

export function etcdLockserverGolden(name: string, namespace: string, vitessCluster = "example") {
    const base = { "etcd.planetscale.com/lockserver": name };
    const labels = { ...base, "planetscale.com/component": "etcd", "planetscale.com/cluster": vitessCluster };
    const service = (suffix: string, port: number, spec: object) => ({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: `${name}-${suffix}`, namespace, labels },
        spec: { ...spec, selector: labels, ports: [{ name: suffix, port, protocol: "TCP", targetPort: suffix }] },
    });
    const budget = {
        apiVersion: "policy/v1",
        kind: "PodDisruptionBudget",
        metadata: { name: `etcd-lockserver-${name}`, namespace, labels: base },
        spec: { minAvailable: 2, selector: { matchLabels: base } },
    };
    return {
        objects: [
            service("client", 2379, {}),
            service("peer", 2380, { type: "ClusterIP", clusterIP: "None", publishNotReadyAddresses: true }),
            budget,
        ],
        members: ["1", "2", "3"].map((index) => ({
            name: `${name}-${index}`,
            labels: { ...labels, "etcd.planetscale.com/index": index },
        })),
        /** A VitessCluster's `globalLockserver.external`. */
        lockserver: {
            implementation: "etcd2",
            address: `${name}-client.${namespace}.svc:2379`,
            rootPath: `/vitess/${vitessCluster}/global`,
        },
    };
}
