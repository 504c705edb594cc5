import * as pulumi from "@pulumi/pulumi";
import { clusterLabel } from "../../agent/contract/metadata";
import { etcdEngine } from "../engines/etcd";
import { parse, type Parser, resolve, withName } from "../lib/validation/parse";
import { Guard } from "../workload/guards/guard";
import type { EtcdClusterArgs } from "./args";
import { backends } from "./backends";
import { coreosKeys } from "./coreos";
import { deployEtcd } from "./deploy";
import { etcdClusterType } from "./nested";
import { withoutPasswords } from "./passwords";
import { type EtcdProfile, type EtcdSetup, standardCertificateKeys } from "./profile";
import { checkEtcd, maxClusterNameLength, withBackend } from "./rules";
import { createEtcdServices } from "./services";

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

function setUp(owner: pulumi.Resource, name: string, args: EtcdClusterArgs, guard: Guard<EtcdClusterArgs>): EtcdSetup {
    const profile = profileOf(args.name ?? name);
    const setup = {
        profile,
        namespace: guard.namespaceOf(owner),
        values: resolve(parser, name, withoutPasswords(args)),
    };
    // The operator makes the Services, and reads the Secrets by its own keys.
    if (args.backend === "operator")
        return { ...setup, profile: { ...profile, headlessService: profile.cluster, keys: coreosKeys } };
    return { ...setup, ...createEtcdServices(owner, { kind: parser.kind, name }, setup, args) };
}

/** An etcd cluster with mutual TLS that heals itself, and takes any change while it serves. */
export class EtcdCluster extends pulumi.ComponentResource {
    /** The URL of the client Service. */
    readonly endpoint: pulumi.Output<string>;
    /** The URL of each member, for clients that balance by themselves. With an operator, that of its headless Service. */
    readonly memberEndpoints: pulumi.Output<string[]>;
    /**
     * The Secret with a client's `tls.crt`, `tls.key` and `ca.crt`, and with `username` and `password` where `auth` takes
     * no certificates. With an operator, it has that operator's keys.
     */
    readonly clientSecretName: pulumi.Output<string>;
    /** The Secret of each user in `auth`, with the same keys, and `username` and `password` if it has a password. */
    readonly userSecretNames: pulumi.Output<Record<string, string>>;
    /** The password of each user in `auth` that has one, as a secret. */
    readonly userPasswords: Record<string, pulumi.Output<string>>;

    constructor(name: string, args: EtcdClusterArgs = {}, opts?: pulumi.ComponentResourceOptions) {
        const guard = new Guard(parser, name, parse(parser, name, withName(name, args)), etcdEngine, { backends });
        super(etcdClusterType, name, guard.inputs, guard.options(opts));
        const clean = guard.args;
        const outputs = deployEtcd(this, name, clean, setUp(this, name, clean, guard));
        guard.protect(this);

        this.endpoint = outputs.endpoint;
        this.memberEndpoints = outputs.memberEndpoints;
        this.clientSecretName = outputs.clientSecretName;
        this.userSecretNames = outputs.userSecretNames;
        this.userPasswords = outputs.userPasswords;
        this.registerOutputs({ ...outputs });
    }
}
