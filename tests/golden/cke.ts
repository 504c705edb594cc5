// What cybozu-go/cke (d66a146c) writes for three ready control-plane nodes. Read from its sources.

export const ckeAddresses = ["192.0.2.11", "192.0.2.12", "192.0.2.13"];

const metadata = { name: "cke-etcd", namespace: "kube-system" };

export const ckeGolden = {
    service: {
        apiVersion: "v1",
        kind: "Service",
        metadata,
        spec: { type: "ClusterIP", clusterIP: "None", ports: [{ port: 2379 }] },
    },
    endpoints: {
        apiVersion: "v1",
        kind: "Endpoints",
        metadata: { ...metadata, labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } },
        subsets: [{ addresses: ckeAddresses.map((ip) => ({ ip })), ports: [{ port: 2379 }] }],
    },
    slice: {
        apiVersion: "discovery.k8s.io/v1",
        kind: "EndpointSlice",
        metadata: {
            ...metadata,
            labels: {
                "endpointslice.kubernetes.io/managed-by": "cke.cybozu.com",
                "kubernetes.io/service-name": "cke-etcd",
            },
        },
        addressType: "IPv4",
        endpoints: ckeAddresses.map((ip) => ({ addresses: [ip], conditions: { ready: true } })),
        ports: [{ name: "", port: 2379 }],
    },
};
