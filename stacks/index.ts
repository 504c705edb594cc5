// Each key of the stack's config holds the arguments of one component, and names its outputs.
import * as k8s from "@pulumi/kubernetes";
import {
    EtcdCluster,
    EtcdLockserver,
    KubeEtcdService,
    type KubeEtcdServiceArgs,
    KubernetesCluster,
    type KubernetesClusterArgs,
    MysqlCluster,
    VaultEtcd,
} from "quorate";
import { readConfig } from "./config";

const components: Record<string, (args: object) => object> = {
    etcd(args) {
        const { endpoint, memberEndpoints, clientSecretName } = new EtcdCluster("etcd", args);
        return { endpoint, memberEndpoints, clientSecretName };
    },
    lockserver(args) {
        const { address, lockserver, flags, clientSecretName } = new EtcdLockserver("topo", args);
        return { address, lockserver, flags, clientSecretName };
    },
    vault(args) {
        const { endpoint, clientSecretName, tlsMountPath, storageConfig } = new VaultEtcd("vault", args);
        return { endpoint, clientSecretName, tlsMountPath, storageConfig };
    },
    mysql(args) {
        const { host, readHost, port, rootPassword, users, discovery } = new MysqlCluster("shop", args);
        return { host, readHost, port, rootPassword, users, discovery };
    },
    kubeEtcdService(args) {
        const { endpoint } = new KubeEtcdService("cke-etcd", args as KubeEtcdServiceArgs);
        return { endpoint };
    },
    kubernetesCluster(args) {
        const { phase, kubeconfig } = new KubernetesCluster("demo", args as KubernetesClusterArgs);
        return { phase, kubeconfig };
    },
};

const { namespace, sections } = readConfig(Object.keys(components));

// Deleting a Namespace deletes its claims, so it is left behind on destroy, and taken up again by the next `up`.
const home = [...sections.values()].every((args) => "namespace" in args)
    ? undefined
    : new k8s.core.v1.NamespacePatch("namespace", { metadata: { name: namespace } }, { retainOnDelete: true });

const outputs = [...sections].map(
    ([key, args]) => [key, components[key]?.({ namespace: home?.metadata.name, ...args })] as const,
);

export = { namespace: home && namespace, ...Object.fromEntries(outputs) };
