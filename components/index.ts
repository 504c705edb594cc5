export type { ClusterArgs, ResourcesArgs, SchedulingArgs, StorageArgs, TlsArgs, TriggersArgs } from "./cluster/args";
export { EtcdCluster } from "./etcd-cluster";
export * from "./etcd-cluster/args";
export { EtcdLockserver } from "./etcd-lockserver";
export type * from "./etcd-lockserver/args";
export { MysqlCluster } from "./mysql-cluster";
export type * from "./mysql-cluster/args";
export { VaultEtcd } from "./vault-etcd";
export type * from "./vault-etcd/args";
