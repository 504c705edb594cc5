export type * from "./backup/args";
export type {
    ClusterArgs,
    IssuerArgs,
    RegistryArgs,
    ResourcesArgs,
    SchedulingArgs,
    ServiceArgs,
    StorageArgs,
    TlsArgs,
    TriggersArgs,
} from "./cluster/args";
export { EtcdCluster } from "./etcd-cluster";
export * from "./etcd-cluster/args";
export { EtcdLockserver } from "./etcd-lockserver";
export type * from "./etcd-lockserver/args";
export { KubeEtcdService } from "./kube-etcd-service";
export type * from "./kube-etcd-service/args";
export { KubernetesCluster } from "./kubernetes-cluster";
export type * from "./kubernetes-cluster/args";
export type * from "./monitoring/args";
export { MysqlCluster } from "./mysql-cluster";
export type * from "./mysql-cluster/args";
export type * from "./network-policy/args";
export { VaultEtcd } from "./vault-etcd";
export type * from "./vault-etcd/args";
