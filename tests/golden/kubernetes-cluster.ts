// What the create call of gosoon/kubernetes-operator (ff55af68) sends for one request. Read from its sources.

export const hosts = (...numbers: number[]) => numbers.map((number) => ({ ip: `192.0.2.${number}` }));

export const createRequest = {
    name: "demo",
    namespace: "default",
    region: "default",
    timeoutMins: "10",
    clusterType: "kubernetes",
    podCIDR: "10.244.0.0/16",
    serviceCIDR: "10.96.0.0/12",
    masterList: hosts(11),
    externalLoadBalancer: "192.0.2.10",
    nodeList: hosts(21, 22),
    etcdList: hosts(11, 12, 13),
    kubeVersion: "v1.15.3",
    privateSSHKey: "PLACEHOLDER-NOT-A-KEY",
};

const sent = (...numbers: number[]) => hosts(...numbers).map((host) => ({ ...host, "role:omitempty": "" }));

/** With `deployMode`, which that call leaves out although the controller installs nothing without it. */
export const kubernetesClusterGolden = (namespace = "default") => ({
    apiVersion: "ecs.yun.com/v1",
    kind: "KubernetesCluster",
    metadata: {
        name: "demo",
        namespace,
        annotations: { "app.kubernetes.io/operation": "creating", "app.kubernetes.io/spec": "" },
    },
    spec: {
        addons: {},
        cluster: {
            timeout_mins: "10",
            clusterType: "kubernetes",
            deployMode: "binary",
            podCIDR: "10.244.0.0/16",
            serviceCIDR: "10.96.0.0/12",
            masterList: sent(11),
            externalLoadBalancer: "192.0.2.10",
            nodeList: sent(21, 22),
            etcdList: sent(11, 12, 13),
            region: "default",
            authConfig: { privateSSHKey: "PLACEHOLDER-NOT-A-KEY" },
            kubeVersion: "v1.15.3",
            imagesRegistry: "",
        },
    },
});
