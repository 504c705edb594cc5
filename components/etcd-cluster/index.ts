import * as pulumi from "@pulumi/pulumi";
import { ports } from "../../agent/description";
import { clusterLabel } from "../cluster/blueprint";
import { tlsSecretName, userSecretName } from "../cluster/certificates";
import { withName } from "../cluster/rules";
import { Guard } from "../guards/guard";
import { parse, type Parser, resolve } from "../validation/parse";
import type { EtcdClusterArgs } from "./args";
import { coreosKeys } from "./coreos";
import { deployNative } from "./native";
import { deployOperated } from "./operator";
import { type EtcdParent, type EtcdProfile, standardCertificateKeys } from "./profile";
import { checkEtcd, etcdEngine, withBackend } from "./rules";
import { createEtcdServices } from "./services";

/** A pod's revision label adds 11 characters to the StatefulSet's name, and a label holds 63. */
export const maxClusterNameLength = 52;

const parser: Parser<EtcdClusterArgs> = {
    kind: "EtcdCluster",
    rule: withBackend(maxClusterNameLength),
    across: (args, problems) => checkEtcd(args, true, [], problems),
};

function profileOf(cluster: string): EtcdProfile {
    return {
        cluster,
        firstOrdinal: 0,
        selector: { [clusterLabel]: cluster },
        podLabels: {},
        clientService: `${cluster}-client`,
        headlessService: `${cluster}-peer`,
        awaitClientService: true,
        tlsByDefault: true,
        flags: {},
        keys: standardCertificateKeys,
        budget: { name: cluster, labels: {} },
    };
}

/** With no parent component, the cluster has Services of its own. */
function standAlone(
    owner: pulumi.Resource,
    name: string,
    args: EtcdClusterArgs,
    guard: Guard<EtcdClusterArgs>,
): EtcdParent {
    const profile = profileOf(args.name ?? name);
    const setting = { profile, namespace: guard.namespaceOf(owner), values: resolve(parser, name, args), guard };
    // The operator makes the Services, and reads the Secrets by its own keys.
    if (args.backend === "operator")
        return { ...setting, profile: { ...profile, headlessService: profile.cluster, keys: coreosKeys } };
    return { ...setting, ...createEtcdServices(owner, { kind: parser.kind, name }, setting, args) };
}

/** An etcd cluster with mutual TLS that heals itself, and takes any change while it serves. */
export class EtcdCluster extends pulumi.ComponentResource {
    /** The URL of the client Service. */
    readonly endpoint: pulumi.Output<string>;
    /** The URL of each member, for clients that balance by themselves. With an operator, that of its headless Service. */
    readonly memberEndpoints: pulumi.Output<string[]>;
    /** The Secret with a client's `tls.crt`, `tls.key` and `ca.crt`. With an operator, it has that operator's keys. */
    readonly clientSecretName: pulumi.Output<string>;
    /** The Secret of each user in `auth`, with the same keys. */
    readonly userSecretNames: pulumi.Output<Record<string, string>>;

    /** @param parent Quorate's own, for the components that are built on this one. */
    constructor(name: string, args: EtcdClusterArgs = {}, opts?: pulumi.ComponentResourceOptions, parent?: EtcdParent) {
        const clean = parent ? args : parse(parser, name, withName(name, args));
        // A parent guards its own arguments.
        const guard = parent ? undefined : new Guard(parser, name, clean, etcdEngine);
        super("quorate:index:EtcdCluster", name, guard?.inputs ?? {}, guard?.options(opts) ?? opts);
        const setting = guard ? standAlone(this, name, clean, guard) : (parent as EtcdParent);
        const { namespace } = setting;
        const { cluster, clientService, tlsByDefault } = setting.profile;
        const deploy = clean.backend === "operator" ? deployOperated : deployNative;
        const { whenServing, job, memberAddresses } = deploy(this, name, clean, setting);
        setting.guard.appliedBy(job);

        const scheme = (clean.tls?.enabled ?? tlsByDefault) ? "https" : "http";
        const users = Object.keys(clean.auth?.users ?? {});
        this.endpoint = whenServing(
            pulumi.interpolate`${scheme}://${clientService}.${namespace}.svc:${ports.etcdClient}`,
        );
        this.memberEndpoints = whenServing(
            memberAddresses.apply((addresses) => addresses.map((address) => `${scheme}://${address}`)),
        );
        this.clientSecretName = whenServing(tlsSecretName(cluster, "client"));
        this.userSecretNames = whenServing(
            Object.fromEntries(users.map((user) => [user, userSecretName(cluster, user)])),
        );
        const { endpoint, memberEndpoints, clientSecretName, userSecretNames } = this;
        this.registerOutputs({ endpoint, memberEndpoints, clientSecretName, userSecretNames, applied: guard?.applied });
    }
}
