import * as pulumi from "@pulumi/pulumi";
import { ports } from "../../agent/description";
import { clusterLabel, namespaceOf } from "../cluster/blueprint";
import { tlsSecretName, userSecretName } from "../cluster/certificates";
import { withName } from "../cluster/rules";
import { createService, headless, tcpPort } from "../cluster/services";
import { parse, type Parser, resolve } from "../validation/parse";
import type { EtcdClusterArgs } from "./args";
import { coreosKeys } from "./coreos";
import { deployNative } from "./native";
import { deployOperated } from "./operator";
import { type EtcdParent, type EtcdProfile, standardCertificateKeys } from "./profile";
import { checkEtcd, withBackend } from "./rules";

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
    namespace: pulumi.Output<string>,
): EtcdParent {
    const profile = profileOf(args.name ?? name);
    const { selector } = profile;
    const values = resolve(parser, name, args);
    // The operator makes the Services, and reads the Secrets by its own keys.
    if (args.backend === "operator")
        return { profile: { ...profile, headlessService: profile.cluster, keys: coreosKeys }, values };
    const labels = values.apply((given) => ({ ...given.labels, ...selector }));
    const [client, peer] = [tcpPort("client", ports.etcdClient), tcpPort("peer", ports.etcdPeer)];
    return {
        profile,
        values,
        clientService: createService(
            `${name}-client`,
            { name: profile.clientService, namespace, labels, spec: { selector, ports: [client] } },
            owner,
        ),
        headlessService: createService(
            `${name}-peer`,
            {
                name: profile.headlessService,
                namespace,
                labels,
                spec: { ...headless, selector, ports: [client, peer] },
            },
            owner,
        ),
    };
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
        super("quorate:index:EtcdCluster", name, {}, opts);
        const namespace = namespaceOf(clean);
        const setting = parent ?? standAlone(this, name, clean, namespace);
        const { cluster, clientService, tlsByDefault } = setting.profile;
        const deploy = clean.backend === "operator" ? deployOperated : deployNative;
        const { whenServing, memberAddresses } = deploy(this, name, clean, namespace, setting);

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
        this.registerOutputs({ endpoint, memberEndpoints, clientSecretName, userSecretNames });
    }
}
