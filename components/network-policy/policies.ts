import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { isIP } from "node:net";
import { metricsPorts, ports } from "../../agent/description";
import type { StoreValues } from "../backup/plans";
import { agentLabel, type Blueprint, clusterLabel, type Outline } from "../cluster/blueprint";
import type { NetworkPeerArgs } from "./args";

type Peer = k8s.types.input.networking.v1.NetworkPolicyPeer;
type Egress = k8s.types.input.networking.v1.NetworkPolicyEgressRule;
type Spec = k8s.types.input.networking.v1.NetworkPolicySpec;

const enginePorts = {
    etcd: { client: ports.etcdClient, peer: ports.etcdPeer, metrics: [ports.etcdMetrics, metricsPorts.etcd] },
    mysql: { client: ports.mysql, peer: ports.mysql, metrics: [metricsPorts.mysql] },
};

/** Where a pod gets its cloud identity: the token service, and the node's own credential agent. */
const identityUrls = ["https://sts.amazonaws.com", "http://169.254.170.23", "http://[fd00:ec2::23]"];

const tcp = (...numbers: number[]): k8s.types.input.networking.v1.NetworkPolicyPort[] =>
    [...new Set(numbers)].map((port) => ({ protocol: "TCP", port }));

function peerOf({ namespace, podLabels, cidr }: pulumi.Unwrap<NetworkPeerArgs>): Peer {
    if (cidr) return { ipBlock: { cidr } };
    return {
        namespaceSelector: namespace ? { matchLabels: { "kubernetes.io/metadata.name": namespace } } : undefined,
        podSelector: Object.keys(podLabels ?? {}).length > 0 ? { matchLabels: podLabels } : undefined,
    };
}

/** A policy cannot name a host, so this is as near to the URL as it can come. */
export function egressTo(url: string, ownNamespace: string): Egress {
    const { protocol, hostname, port } = new URL(url);
    const host = hostname.replace(/^\[|\]$/g, "");
    const onPort = tcp(Number(port || (protocol === "https:" ? 443 : 80)));
    if (isIP(host)) return { to: [peerOf({ cidr: `${host}/${isIP(host) === 4 ? 32 : 128}` })], ports: onPort };
    const namespace = host.includes(".") ? /\.([^.]+)\.svc(\.|$)/.exec(host)?.[1] : ownNamespace;
    // A policy sees the port of the pod behind a Service, which may be any.
    return namespace ? { to: [peerOf({ namespace })] } : { ports: onPort };
}

function storeUrls({ s3 }: StoreValues = {}): string[] {
    return s3 ? [s3.endpoint ?? "https://s3.amazonaws.com", ...(s3.credentialsSecretName ? [] : identityUrls)] : [];
}

function egress({ name, engine }: Outline, { settings }: Blueprint, urls: string[]): Egress[] {
    const { apiServerCidrs, apiServerPorts = [443, 6443] } = settings.networkPolicy ?? {};
    const { client, peer } = enginePorts[engine];
    return [
        { to: [peerOf({ podLabels: { [clusterLabel]: name } })], ports: tcp(client, peer, ports.agent) },
        // Any address, since a node's own DNS cache is no pod. OpenShift's DNS pods listen on 5353.
        { ports: [53, 5353].flatMap((port) => ["UDP", "TCP"].map((protocol) => ({ protocol, port }))) },
        { to: apiServerCidrs?.map((cidr) => peerOf({ cidr })), ports: tcp(...apiServerPorts) },
        ...[...new Set(urls)].map((url) => egressTo(url, settings.namespace)),
    ];
}

export function membersPolicy(outline: Outline, blueprint: Blueprint): Spec {
    const { name, engine } = outline;
    const { clients = [], scrapers = [] } = blueprint.settings.networkPolicy ?? {};
    const { client, peer, metrics } = enginePorts[engine];
    const own = [clusterLabel, agentLabel].map((label) => ({ podLabels: { [label]: name } }));
    // A rule that names nobody would let in everybody.
    const from = (peers: pulumi.Unwrap<NetworkPeerArgs>[], ...numbers: number[]): object[] =>
        peers.length > 0 ? [{ from: peers.map(peerOf), ports: tcp(...numbers) }] : [];
    return {
        podSelector: { matchLabels: { [clusterLabel]: name } },
        policyTypes: ["Ingress", "Egress"],
        ingress: [
            ...from(own, client, peer, ports.agent),
            ...from(clients, client),
            ...from(scrapers, ...metrics),
            // Members in other Kubernetes clusters come from addresses that are not known here.
            ...(blueprint.description.spread ? [{ ports: tcp(peer) }] : []),
        ],
        egress: egress(outline, blueprint, blueprint.reaches),
    };
}

/** For the update's Job and the backups' pods, which nothing connects to. */
export function agentsPolicy(outline: Outline, blueprint: Blueprint): Spec {
    const { backup, restore } = blueprint.settings;
    return {
        podSelector: { matchLabels: { [agentLabel]: outline.name } },
        policyTypes: ["Ingress", "Egress"],
        egress: egress(
            outline,
            blueprint,
            [backup, restore].flatMap((store) => storeUrls(store)),
        ),
    };
}
