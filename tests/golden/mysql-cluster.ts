// What bitpoke/mysql-operator (37c64109) makes of a MysqlCluster. Read from its source, less owner references.

/** `version` is the server's full version, which upstream puts in a label. */
export function mysqlClusterGolden(name: string, namespace: string, version = "8.4.10") {
    const cluster = `${name}-mysql`;
    const common = { "app.kubernetes.io/name": "mysql", "app.kubernetes.io/managed-by": "mysql.presslabs.org" };
    const selector = { ...common, "mysql.presslabs.org/cluster": name };
    const labels = {
        ...selector,
        "app.kubernetes.io/instance": name,
        "app.kubernetes.io/version": version,
        "app.kubernetes.io/component": "database",
    };

    const mysql = { name: "mysql", port: 3306, protocol: "TCP", targetPort: 3306 };
    const prometheus = { name: "prometheus", port: 9125, protocol: "TCP", targetPort: 9125 };
    const sidecar = { name: "sidecar-http", port: 8080, protocol: "TCP" };
    const service = (serviceName: string, type: string, own: object, spec: object) => ({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name: serviceName, namespace, labels: { ...own, "mysql.presslabs.org/service-type": type } },
        spec,
    });

    return {
        /** The first is shared by all clusters of the namespace. */
        objects: [
            service("mysql", "namespace-nodes", common, {
                clusterIP: "None",
                publishNotReadyAddresses: true,
                selector: common,
                ports: [mysql, prometheus],
            }),
            service(`${cluster}-master`, "master", labels, {
                selector: { ...selector, role: "master" },
                ports: [mysql, sidecar],
            }),
            service(cluster, "ready-nodes", labels, {
                type: "ClusterIP",
                selector: { ...selector, healthy: "yes" },
                ports: [mysql],
            }),
            service(`${cluster}-replicas`, "ready-replicas", labels, {
                selector: { ...selector, role: "replica", healthy: "yes" },
                ports: [mysql, sidecar],
            }),
        ],
        /** For more than one member. */
        budget: {
            apiVersion: "policy/v1",
            kind: "PodDisruptionBudget",
            metadata: { name: cluster, namespace },
            spec: { minAvailable: "50%", selector: { matchLabels: selector } },
        },
        podLabels: labels,
        statefulSet: cluster,
        firstPodHost: `${cluster}-0.mysql.${namespace}`,
        firstClaim: `data-${cluster}-0`,
    };
}
