import * as pulumi from "@pulumi/pulumi";
import { posix } from "node:path";
import { memberName, ports } from "../../agent/description";
import type { Labels } from "../cluster/blueprint";
import { standardKeys } from "../cluster/certificates";
import { withName } from "../cluster/rules";
import { createService, exposureOf, headless, tcpPort } from "../cluster/services";
import { EtcdCluster } from "../etcd-cluster";
import {
    type EtcdProfile,
    type MemberValues,
    type PodAdditions,
    standardCertificateKeys,
} from "../etcd-cluster/profile";
import { etcdEngine } from "../etcd-cluster/rules";
import { Guard } from "../guards/guard";
import { parse, resolve } from "../validation/parse";
import type { EtcdLockserverArgs, VitessLockserver } from "./args";
import { labelKeys, parser, withClusterFromLabel } from "./rules";

type Values = pulumi.Unwrap<EtcdLockserverArgs>;

function profileOf(cluster: string, args: EtcdLockserverArgs): EtcdProfile {
    const base = { [labelKeys.lockserver]: cluster };
    const owner: Labels = args.vitessCluster === undefined ? {} : { [labelKeys.cluster]: args.vitessCluster };
    return {
        cluster,
        firstOrdinal: args.localMemberIndex ?? 1,
        selector: base,
        podLabels: { ...base, [labelKeys.component]: "etcd", ...owner },
        memberLabels: { ordinal: labelKeys.index },
        clientService: `${cluster}-client`,
        headlessService: `${cluster}-peer`,
        awaitClientService: args.createClientService !== false,
        tlsByDefault: false,
        flags: {
            "auto-compaction-mode": "revision",
            "auto-compaction-retention": "1000",
            "max-request-bytes": 8 * 2 ** 20,
        },
        keys: standardCertificateKeys,
        budget:
            args.createPDB === false
                ? undefined
                : { name: `etcd-lockserver-${cluster}`, labels: base, majorityOfThree: true },
    };
}

function etcdValues(cluster: string, values: Values): MemberValues {
    const additions = {
        zone: values.zone,
        env: values.extraEnv,
        volumes: values.extraVolumes,
        volumeMounts: values.extraVolumeMounts,
        initContainers: values.initContainers,
        sidecars: values.sidecarContainers,
    } as PodAdditions;
    // The cluster label is one of the profile's, and goes only on the objects that upstream puts it on.
    const labels = Object.fromEntries(Object.entries(values.labels ?? {}).filter(([key]) => key !== labelKeys.cluster));
    const urls = values.advertisePeerURLs;
    if (!urls) return { ...values, labels, additions };
    return {
        ...values,
        labels,
        additions,
        replicas: 1,
        spread: Object.fromEntries(urls.map((url, index) => [memberName(cluster, index + 1), url])),
    };
}

function vitessFlags(
    { implementation, address, rootPath }: VitessLockserver,
    tlsPath: string | undefined,
): Record<string, string> {
    const flags = {
        "topo-implementation": implementation,
        "topo-global-server-address": address,
        "topo-global-root": rootPath,
    };
    if (tlsPath === undefined) return flags;
    return {
        ...flags,
        "topo-etcd-tls-cert": posix.join(tlsPath, standardKeys.certificate),
        "topo-etcd-tls-key": posix.join(tlsPath, standardKeys.key),
        "topo-etcd-tls-ca": posix.join(tlsPath, standardKeys.authorities),
    };
}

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

    constructor(name: string, args: EtcdLockserverArgs = {}, opts?: pulumi.ComponentResourceOptions) {
        const clean = parse(parser, name, withClusterFromLabel(withName(name, args)));
        const guard = new Guard(parser, name, clean, etcdEngine, {
            vitessCluster: ["vitessCluster", (values) => values.vitessCluster],
            localMemberIndex: ["localMemberIndex", (values) => values.localMemberIndex],
            advertisePeerURLs: ["advertisePeerURLs", (values) => values.advertisePeerURLs?.join(", ")],
            "clientService.clusterIP": ["clientService", (values) => values.clientService?.clusterIP],
            "peerService.clusterIP": ["peerService", (values) => values.peerService?.clusterIP ?? headless.clusterIP],
        });
        super("quorate:index:EtcdLockserver", name, guard.inputs, guard.options(opts));
        const profile = profileOf(clean.name ?? name, clean);
        const namespace = guard.namespaceOf(this);
        const values = resolve(parser, name, clean);
        const selector = profile.podLabels;
        const common = { namespace, labels: values.apply(({ labels }) => ({ ...labels, ...selector })) };

        const client = {
            selector,
            clusterIP: clean.clientService?.clusterIP,
            ports: [tcpPort("client", ports.etcdClient, "client")],
        };
        const clientShape = {
            ...common,
            name: profile.clientService,
            protect: clean.deletionProtection || undefined,
            annotations: clean.clientService?.annotations,
            exposure: exposureOf(parser.kind, name, "service", clean.service),
            spec: client,
        };
        const peerAddress = clean.peerService?.clusterIP ?? headless.clusterIP;
        const peer = {
            ...headless,
            type: "ClusterIP",
            clusterIP: peerAddress,
            selector,
            ports: [tcpPort("peer", ports.etcdPeer, "peer")],
        };
        const peerShape = {
            ...common,
            name: profile.headlessService,
            annotations: clean.peerService?.annotations,
            spec: peer,
        };
        const etcd = new EtcdCluster(
            `${name}-etcd`,
            clean,
            { parent: this },
            {
                profile,
                namespace,
                guard,
                values: values.apply((given) => etcdValues(profile.cluster, given)),
                clientService:
                    clean.createClientService === false
                        ? undefined
                        : createService(`${name}-client`, clientShape, this),
                headlessService:
                    clean.createPeerService === false ? undefined : createService(`${name}-peer`, peerShape, this),
            },
        );

        const rootPath = clean.vitessCluster === undefined ? "/vitess/global" : `/vitess/${clean.vitessCluster}/global`;
        const tlsPath = clean.tls?.enabled ? (clean.tlsMountPath ?? "/etc/vitess/topo-tls") : undefined;
        this.address = etcd.endpoint.apply((endpoint) => endpoint.replace(/^\w+:\/\//, ""));
        this.lockserver = this.address.apply((address) => ({ implementation: "etcd2", address, rootPath }));
        this.flags = pulumi
            .all([this.lockserver, tlsPath])
            .apply(([lockserver, path]) => vitessFlags(lockserver, path));
        this.clientSecretName = etcd.clientSecretName;
        this.userSecretNames = etcd.userSecretNames;
        const { address, lockserver, flags, clientSecretName, userSecretNames } = this;
        this.registerOutputs({ address, lockserver, flags, clientSecretName, userSecretNames, applied: guard.applied });
    }
}
