import * as pulumi from "@pulumi/pulumi";
import { etcdEngine } from "../engines/etcd";
import { NestedEtcd, nestedIn } from "../etcd-cluster/nested";
import { withoutPasswords } from "../etcd-cluster/passwords";
import { parse, resolve, withName } from "../lib/validation/parse";
import { Guard } from "../workload/guards/guard";
import type { EtcdLockserverArgs, VitessLockserver } from "./args";
import { fixedArguments } from "./fixed-arguments";
import { etcdValues, lockserverProfile } from "./profile";
import { parser, withClusterFromLabel } from "./rules";
import { createLockserverServices } from "./services";
import { vitessFlags } from "./vitess-flags";

/** An etcd for Vitess's topology, with the names and labels of the Vitess operator's EtcdLockserver. */
export class EtcdLockserver extends pulumi.ComponentResource {
    /** The client Service's host and port, as Vitess takes them. */
    readonly address: pulumi.Output<string>;
    /** The value for a VitessCluster's `globalLockserver.external`. */
    readonly lockserver: pulumi.Output<VitessLockserver>;
    /** The flags, without their dashes, by which a Vitess process finds this lockserver. */
    readonly flags: pulumi.Output<Record<string, string>>;
    /** The Secret to mount at `tlsMountPath` when client TLS is on. */
    readonly clientSecretName: pulumi.Output<string>;
    /** The Secret of each user in `auth`. */
    readonly userSecretNames: pulumi.Output<Record<string, string>>;
    /** The password of each user in `auth` that has one, as a secret. */
    readonly userPasswords: Record<string, pulumi.Output<string>>;

    constructor(name: string, args: EtcdLockserverArgs = {}, opts?: pulumi.ComponentResourceOptions) {
        const given = parse(parser, name, withClusterFromLabel(withName(name, args)));
        const guard = new Guard(parser, name, given, etcdEngine, { fixedArguments, nested: nestedIn(name) });
        super("quorate:index:EtcdLockserver", name, guard.inputs, guard.options(opts));
        const clean = guard.args;
        const profile = lockserverProfile(clean.name ?? name, clean);
        const values = resolve(parser, name, withoutPasswords(clean)).apply((resolved) =>
            etcdValues(profile.cluster, resolved),
        );
        const setup = { profile, namespace: guard.namespaceOf(this), values };
        const services = createLockserverServices(this, name, setup, clean);
        const etcd = new NestedEtcd(this, name, clean, { ...setup, ...services }).outputs;
        guard.protect(this);

        const rootPath = clean.vitessCluster === undefined ? "/vitess/global" : `/vitess/${clean.vitessCluster}/global`;
        const tlsPath = clean.tls?.enabled ? (clean.tlsMountPath ?? "/etc/vitess/topo-tls") : undefined;
        this.address = etcd.endpoint.apply((endpoint) => endpoint.replace(/^\w+:\/\//, ""));
        this.lockserver = this.address.apply((address) => ({ implementation: "etcd2", address, rootPath }));
        this.flags = pulumi
            .all([this.lockserver, tlsPath])
            .apply(([lockserver, path]) => vitessFlags(lockserver, path));
        this.clientSecretName = etcd.clientSecretName;
        this.userSecretNames = etcd.userSecretNames;
        this.userPasswords = etcd.userPasswords;
        const { address, lockserver, flags, clientSecretName, userSecretNames, userPasswords } = this;
        this.registerOutputs({ address, lockserver, flags, clientSecretName, userSecretNames, userPasswords });
    }
}
