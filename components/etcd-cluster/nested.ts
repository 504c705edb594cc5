import * as pulumi from "@pulumi/pulumi";
import type { EtcdClusterArgs } from "./args";
import { deployEtcd, type EtcdOutputs } from "./deploy";
import type { EtcdSetup } from "./profile";

export const etcdClusterType = "quorate:index:EtcdCluster";

/**
 * The etcd inside a component that checks and guards the arguments itself. It has EtcdCluster's type token, which is
 * part of its children's URNs.
 */
export class NestedEtcd extends pulumi.ComponentResource {
    readonly outputs: EtcdOutputs;

    constructor(parent: pulumi.Resource, prefix: string, args: EtcdClusterArgs, setup: EtcdSetup) {
        const name = `${prefix}-etcd`;
        super(etcdClusterType, name, {}, { parent });
        this.outputs = deployEtcd(this, name, args, setup);
        this.registerOutputs({ ...this.outputs });
    }
}
