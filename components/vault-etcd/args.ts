import type * as pulumi from "@pulumi/pulumi";
import type { EtcdClusterArgs } from "../etcd-cluster/args";

/** The arguments of a VaultEtcd. */
export interface VaultEtcdArgs extends EtcdClusterArgs {
    /**
     * Where Vault's pods mount the client Secret. It shapes the `storageConfig` output and nothing else.
     * @default "/run/vault/tls"
     */
    tlsMountPath?: pulumi.Input<string>;
}
