export { EtcdCluster } from "./etcd-cluster";
export * from "./etcd-cluster/args";
export { EtcdLockserver } from "./etcd-lockserver";
export type * from "./etcd-lockserver/args";
export { KubeEtcdService } from "./kube-etcd-service";
export type * from "./kube-etcd-service/args";
export { KubernetesCluster } from "./kubernetes-cluster";
export type * from "./kubernetes-cluster/args";
export type * from "./model/args/backup";
export type {
    ClusterArgs,
    RegistryArgs,
    ResourcesArgs,
    SchedulingArgs,
    ServiceArgs,
    StorageArgs,
    TriggersArgs,
} from "./model/args/cluster";
export type * from "./model/args/monitoring";
export type * from "./model/args/network-policy";
export type * from "./model/args/stores";
export type * from "./model/args/tls";
export { MysqlCluster } from "./mysql-cluster";
export type * from "./mysql-cluster/args";
export { VaultEtcd } from "./vault-etcd";
export type * from "./vault-etcd/args";
