import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { isIP } from "node:net";
import { agentLabel, clusterLabel } from "../../../agent/contract/metadata";
import { ports } from "../../../agent/contract/ports";
import type { NetworkPeerArgs } from "../../model/args/network-policy";
import type { Engine } from "../../model/engine";
import type { ClusterLayout } from "../../model/layout";
import type { WorkloadSpec } from "../../model/workload";

type Peer = k8s.types.input.networking.v1.NetworkPolicyPeer;
type Egress = k8s.types.input.networking.v1.NetworkPolicyEgressRule;
type Spec = k8s.types.input.networking.v1.NetworkPolicySpec;

const tcp = (...numbers: number[]): k8s.types.input.networking.v1.NetworkPolicyPort[] =>
    [...new Set(numbers)].map((port) => ({ protocol: "TCP", port }));

function peerOf({ namespace, podLabels, cidr }: pulumi.Unwrap<NetworkPeerArgs>): Peer {
    if (cidr) return { ipBlock: { cidr } };
    return {
        namespaceSelector: namespace ? { matchLabels: { "kubernetes.io/metadata.name": namespace } } : undefined,
        podSelector: Object.keys(podLabels ?? {}).length > 0 ? { matchLabels: podLabels } : undefined,
    };
}

/** Undefined unless the URL names a Service of this Kubernetes cluster. */
export function namespaceOfService(url: string, ownNamespace: string): string | undefined {
    const { hostname } = new URL(url);
    return /[.:]/.test(hostname) ? /\.([^.]+)\.svc(\.|$)/.exec(hostname)?.[1] : ownNamespace;
}

function oldMembersOf({ oldMembers, settings }: WorkloadSpec): pulumi.Unwrap<NetworkPeerArgs>[] {
    const namespaces = oldMembers?.endpoints.flatMap((url) => namespaceOfService(url, settings.namespace) ?? []);
    return oldMembers?.peers ?? [...new Set(namespaces)].map((namespace) => ({ namespace }));
}

/** The narrowest rule that lets a pod reach the URL. A NetworkPolicy cannot name a host. */
export function egressTo(url: string, ownNamespace: string): Egress {
    const { protocol, hostname, port } = new URL(url);
    const host = hostname.replace(/^\[|\]$/g, "");
    const onPort = tcp(Number(port || (protocol === "https:" ? 443 : 80)));
    if (isIP(host)) return { to: [peerOf({ cidr: `${host}/${isIP(host) === 4 ? 32 : 128}` })], ports: onPort };
    const namespace = namespaceOfService(url, ownNamespace);
    // A policy sees the port of the pod behind a Service, which may be any.
    return namespace ? { to: [peerOf({ namespace })] } : { ports: onPort };
}

const ownPorts = ({ ports: { client, peer } }: Engine, workload: WorkloadSpec): number[] => [
    client,
    peer,
    ports.agent,
    ...(workload.ownPorts ?? []),
];

/** No rule if there are no peers, since a rule that names nobody would let in everybody. */
export const from = (peers: pulumi.Unwrap<NetworkPeerArgs>[], ...numbers: number[]): object[] =>
    peers.length > 0 ? [{ from: peers.map(peerOf), ports: tcp(...numbers) }] : [];

function egress({ name, engine }: ClusterLayout, workload: WorkloadSpec, urls: string[]): Egress[] {
    const { settings } = workload;
    const oldMembers = oldMembersOf(workload);
    const { apiServerCidrs, apiServerPorts = [443, 6443] } = settings.networkPolicy ?? {};
    return [
        { to: [peerOf({ podLabels: { [clusterLabel]: name } })], ports: tcp(...ownPorts(engine, workload)) },
        // DNS may be at any address, since a node's own DNS cache is no pod. OpenShift's DNS pods listen on 5353.
        { ports: [53, 5353].flatMap((port) => ["UDP", "TCP"].map((protocol) => ({ protocol, port }))) },
        { to: apiServerCidrs?.map((cidr) => peerOf({ cidr })), ports: tcp(...apiServerPorts) },
        ...[...new Set(urls)].map((url) => egressTo(url, settings.namespace)),
        // Their ports are known only from their member list.
        ...(oldMembers.length > 0 ? [{ to: oldMembers.map(peerOf) }] : []),
    ];
}

export function membersPolicy(layout: ClusterLayout, workload: WorkloadSpec): Spec {
    const { name, engine } = layout;
    const { clients = [], scrapers = [] } = workload.settings.networkPolicy ?? {};
    const { client, peer, serverMetrics } = engine.ports;
    const metrics = [...serverMetrics.map(({ port }) => port), engine.metricsPort];
    const own = [clusterLabel, agentLabel].map((label) => ({ podLabels: { [label]: name } }));
    return {
        podSelector: { matchLabels: { [clusterLabel]: name } },
        policyTypes: ["Ingress", "Egress"],
        ingress: [
            ...from(own, ...ownPorts(engine, workload)),
            ...from(clients, client),
            ...from(oldMembersOf(workload), peer),
            ...from(scrapers, ...metrics),
            // Members in other Kubernetes clusters come from addresses that are not known here.
            ...(workload.spec.spread ? [{ ports: tcp(peer) }] : []),
        ],
        egress: egress(layout, workload, workload.egressUrls),
    };
}

/** For the pods that are not members. It lets nothing connect to them. */
export function agentsPolicy(layout: ClusterLayout, workload: WorkloadSpec, storeUrls: string[]): Spec {
    return {
        podSelector: { matchLabels: { [agentLabel]: layout.name } },
        policyTypes: ["Ingress", "Egress"],
        egress: egress(layout, workload, [...storeUrls, ...(workload.jobEgressUrls ?? [])]),
    };
}
