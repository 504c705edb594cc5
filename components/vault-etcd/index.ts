import * as pulumi from "@pulumi/pulumi";
import { tlsSecretName } from "../cluster/certificates";
import { withName } from "../cluster/rules";
import { createEmptySecret } from "../cluster/secrets";
import { EtcdCluster, maxClusterNameLength } from "../etcd-cluster";
import { coreosKeys, coreosLabels } from "../etcd-cluster/coreos";
import type { EtcdProfile } from "../etcd-cluster/profile";
import { checkEtcd, etcdEngine, withBackend } from "../etcd-cluster/rules";
import { createEtcdServices } from "../etcd-cluster/services";
import { Guard } from "../guards/guard";
import { mountPath } from "../validation/kubernetes";
import { parse, type Parser, resolve } from "../validation/parse";
import { input } from "../validation/rules";
import type { VaultEtcdArgs } from "./args";
import { renderStorageConfig } from "./storage-config";

const suffix = "-etcd";
/** etcd's own 1.5 MiB, which an operator keeps, is less than Vault writes once it holds many tokens or mounts. */
const defaultRequestBytes = { native: 8 * 2 ** 20, operator: 1.5 * 2 ** 20 };

const parser: Parser<VaultEtcdArgs> = {
    kind: "VaultEtcd",
    rule: withBackend(maxClusterNameLength - suffix.length, { tlsMountPath: input(mountPath) }),
    across: (args, problems) => checkEtcd(args, true, ["app", "etcd_cluster", "etcd_node", "vault_cluster"], problems),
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

/** An etcd for Vault's storage, with the Services and TLS Secrets of the Vault operator. */
export class VaultEtcd extends pulumi.ComponentResource {
    /** The URL of the client Service. */
    readonly endpoint: pulumi.Output<string>;
    /** The Secret to mount in Vault's pods, with `etcd-client.crt`, `etcd-client.key` and `etcd-client-ca.crt`. */
    readonly clientSecretName: pulumi.Output<string>;
    /** The Secret of each user in `auth`. */
    readonly userSecretNames: pulumi.Output<Record<string, string>>;
    /** Where `storageConfig` expects the client Secret. */
    readonly tlsMountPath: pulumi.Output<string>;
    /** The `storage` stanza of Vault's configuration. */
    readonly storageConfig: pulumi.Output<string>;

    constructor(name: string, args: VaultEtcdArgs = {}, opts?: pulumi.ComponentResourceOptions) {
        const clean = parse(parser, name, withName(name, args));
        const guard = new Guard(parser, name, clean, etcdEngine);
        super("quorate:index:VaultEtcd", name, guard.inputs, guard.options(opts));
        const vault = clean.name ?? name;
        const profile = profileOf(vault);
        const namespace = guard.namespaceOf(this);
        const values = resolve(parser, name, clean);

        const labels = values.apply((given) => ({ ...given.labels, ...profile.ownerLabels }));
        const home = { prefix: name, cluster: profile.cluster, namespace, labels, parent: this };
        const secretNames = Object.keys(coreosKeys).map((use) => tlsSecretName(profile.cluster, use));
        const secrets = new Map(secretNames.map((secret) => [secret, createEmptySecret(home, secret)]));
        const operated = clean.backend === "operator";
        const setting = { profile, namespace, values, guard, secrets };
        const services = operated
            ? {}
            : createEtcdServices(this, { kind: parser.kind, name }, setting, clean, serviceAnnotations);
        const etcd = new EtcdCluster(`${name}-etcd`, clean, { parent: this }, { ...setting, ...services });

        this.endpoint = etcd.endpoint;
        this.clientSecretName = etcd.clientSecretName;
        this.userSecretNames = etcd.userSecretNames;
        this.tlsMountPath = pulumi.output(clean.tlsMountPath ?? "/run/vault/tls");
        const requestBytes = resolve(parser, name, { extraFlags: clean.extraFlags, storage: clean.storage }).apply(
            ({ extraFlags }) =>
                Number(extraFlags?.["max-request-bytes"] ?? defaultRequestBytes[clean.backend ?? "native"]),
        );
        this.storageConfig = pulumi
            .all([this.endpoint, this.tlsMountPath, requestBytes])
            .apply(([endpoint, path, maxRequestBytes]) => {
                const tls = clean.tls?.enabled === false ? undefined : { mountPath: path, keys: coreosKeys.client };
                return renderStorageConfig({ endpoint, tls, maxRequestBytes });
            });
        const { endpoint, clientSecretName, userSecretNames, tlsMountPath, storageConfig } = this;
        this.registerOutputs({
            endpoint,
            clientSecretName,
            userSecretNames,
            tlsMountPath,
            storageConfig,
            applied: guard.applied,
        });
    }
}
