import * as pulumi from "@pulumi/pulumi";
import { etcdEngine } from "../engines/etcd";
import { refusePasswordsAlone } from "../etcd-cluster/auth-rules";
import { backends } from "../etcd-cluster/backends";
import { coreosKeys, coreosLabels } from "../etcd-cluster/coreos";
import { NestedEtcd, nestedIn } from "../etcd-cluster/nested";
import { withoutPasswords } from "../etcd-cluster/passwords";
import type { EtcdProfile, EtcdSetup } from "../etcd-cluster/profile";
import { checkEtcd, maxClusterNameLength, withBackend } from "../etcd-cluster/rules";
import { createEtcdServices } from "../etcd-cluster/services";
import { tlsSecretName } from "../features/tls/secrets";
import { mountPath } from "../lib/validation/kubernetes";
import { parse, type Parser, resolve, withName } from "../lib/validation/parse";
import { input } from "../lib/validation/rules";
import { Guard } from "../workload/guards/guard";
import { createEmptySecret } from "../workload/secrets";
import type { VaultEtcdArgs } from "./args";
import { renderStorageConfig } from "./storage-config";

const suffix = "-etcd";
/** etcd's own 1.5 MiB, which an operator keeps, is less than Vault writes once it holds many tokens or mounts. */
const defaultRequestBytes = { native: 8 * 2 ** 20, operator: 1.5 * 2 ** 20 };

const parser: Parser<VaultEtcdArgs> = {
    kind: "VaultEtcd",
    rule: withBackend(maxClusterNameLength - suffix.length, { tlsMountPath: input(mountPath) }),
    across: (args, problems) => {
        refusePasswordsAlone(args, true, "Vault's storageConfig logs in by certificate", problems);
        checkEtcd(args, true, ["app", "etcd_cluster", "etcd_node", "vault_cluster"], problems);
    },
};

function profileOf(vault: string): EtcdProfile {
    const cluster = vault + suffix;
    return {
        cluster,
        firstOrdinal: 0,
        selector: coreosLabels(cluster),
        podLabels: coreosLabels(cluster),
        memberLabels: { name: "etcd_node" },
        clientService: `${cluster}-client`,
        headlessService: cluster,
        awaitClientService: true,
        tlsByDefault: true,
        flags: { "max-request-bytes": defaultRequestBytes.native },
        keys: coreosKeys,
        organization: "coreos.com",
        ownerLabels: { app: "vault", vault_cluster: vault },
        budget: { name: cluster, labels: coreosLabels(cluster) },
    };
}

const tolerateUnready = "service.alpha.kubernetes.io/tolerate-unready-endpoints";
const serviceAnnotations = { client: { [tolerateUnready]: "false" }, peer: { [tolerateUnready]: "true" } };

/** Creates the TLS Secrets and the Services, which are this component's children and not its etcd's. */
function setUp(parent: pulumi.Resource, name: string, args: VaultEtcdArgs, guard: Guard<VaultEtcdArgs>): EtcdSetup {
    const profile = profileOf(args.name ?? name);
    const namespace = guard.namespaceOf(parent);
    const values = resolve(parser, name, withoutPasswords(args));
    const labels = values.apply((given) => ({ ...given.labels, ...profile.ownerLabels }));
    const scope = { prefix: name, cluster: profile.cluster, namespace, labels, parent };
    const secretNames = Object.keys(coreosKeys).map((use) => tlsSecretName(profile.cluster, use));
    const secrets = new Map(secretNames.map((secret) => [secret, createEmptySecret(scope, secret)]));
    const setup = { profile, namespace, values, secrets };
    if (args.backend === "operator") return setup;
    return { ...setup, ...createEtcdServices(parent, { kind: parser.kind, name }, setup, args, serviceAnnotations) };
}

function storageConfigOf(
    name: string,
    { extraFlags, storage, backend = "native", tls }: VaultEtcdArgs,
    endpoint: pulumi.Output<string>,
    tlsMountPath: pulumi.Output<string>,
): pulumi.Output<string> {
    const requestBytes = resolve(parser, name, { extraFlags, storage }).apply((values) =>
        Number(values.extraFlags?.["max-request-bytes"] ?? defaultRequestBytes[backend]),
    );
    return pulumi.all([endpoint, tlsMountPath, requestBytes]).apply(([url, path, maxRequestBytes]) => {
        const files = tls?.enabled === false ? undefined : { mountPath: path, keys: coreosKeys.client };
        return renderStorageConfig({ endpoint: url, tls: files, maxRequestBytes });
    });
}

/** An etcd for Vault's storage, with the Services and TLS Secrets of the Vault operator. */
export class VaultEtcd extends pulumi.ComponentResource {
    /** The URL of the client Service. */
    readonly endpoint: pulumi.Output<string>;
    /** The Secret to mount in Vault's pods, with `etcd-client.crt`, `etcd-client.key` and `etcd-client-ca.crt`. */
    readonly clientSecretName: pulumi.Output<string>;
    /** The Secret of each user in `auth`. */
    readonly userSecretNames: pulumi.Output<Record<string, string>>;
    /** The password of each user in `auth` that has one, as a secret. */
    readonly userPasswords: Record<string, pulumi.Output<string>>;
    /** Where `storageConfig` expects the client Secret. */
    readonly tlsMountPath: pulumi.Output<string>;
    /** The `storage` stanza of Vault's configuration. */
    readonly storageConfig: pulumi.Output<string>;

    constructor(name: string, args: VaultEtcdArgs = {}, opts?: pulumi.ComponentResourceOptions) {
        const guard = new Guard(parser, name, parse(parser, name, withName(name, args)), etcdEngine, {
            suffix,
            nested: nestedIn(name),
            backends,
        });
        super("quorate:index:VaultEtcd", name, guard.inputs, guard.options(opts));
        const clean = guard.args;
        const etcd = new NestedEtcd(this, name, clean, setUp(this, name, clean, guard)).outputs;
        guard.protect(this);

        this.endpoint = etcd.endpoint;
        this.clientSecretName = etcd.clientSecretName;
        this.userSecretNames = etcd.userSecretNames;
        this.userPasswords = etcd.userPasswords;
        this.tlsMountPath = pulumi.output(clean.tlsMountPath ?? "/run/vault/tls");
        this.storageConfig = storageConfigOf(name, clean, this.endpoint, this.tlsMountPath);
        const { endpoint, clientSecretName, userSecretNames, userPasswords, tlsMountPath, storageConfig } = this;
        this.registerOutputs({
            endpoint,
            clientSecretName,
            userSecretNames,
            userPasswords,
            tlsMountPath,
            storageConfig,
        });
    }
}
