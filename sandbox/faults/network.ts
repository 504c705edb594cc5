// Each cut is an nftables table on one worker, which drops packets silently, on open connections too.
import { existsSync } from "node:fs";
import { isIP } from "node:net";
import { API_PORT, KUBELET_PORT, type Network, WORKERS } from "../node/addresses";
import { inWorkerNetwork, networkNamespaceOf, sandboxNetworks } from "../node/network";
import { requireProgram, run } from "../support/run";
import type { Pod } from "./objects";

const TABLE_PREFIX = "cut_";
const WORKERS_TABLE = `${TABLE_PREFIX}workers`;
const API_SERVER_TABLE = `${TABLE_PREFIX}api_server`;

export interface CutOptions {
    /** Leave the pod its way to the API server and to DNS. */
    readonly keepControlPlane?: boolean;
    /** Cut it off from these pods only, and from nothing else. */
    readonly from?: readonly Pod[];
}

/** What to drop, by hook. `ip` is the keyword for the network's IP version. */
type Matches = (network: Network, ip: string) => Partial<Record<"prerouting" | "forward" | "postrouting", string[]>>;

const isOn = (worker: string): boolean => existsSync(networkNamespaceOf(worker));

function nft(worker: string, script: readonly string[]): Promise<string> {
    return run(inWorkerNetwork(worker, [requireProgram("nft"), "--file", "-"]), { input: `${script.join("\n")}\n` });
}

/** Adding the table first makes this succeed whether or not it exists. */
const dropTable = (table: string): string[] => [`add table inet ${table}`, `delete table inet ${table}`];

async function cut(worker: string, table: string, matches: Matches): Promise<void> {
    if (!isOn(worker)) throw new Error(`"${worker}" is no worker that is on. The workers are ${WORKERS.join(", ")}.`);
    const rules = sandboxNetworks()
        .flatMap((network) => Object.entries(matches(network, network.version === 4 ? "ip" : "ip6")))
        .flatMap(([hook, dropped]) => [
            `add chain inet ${table} ${hook} { type filter hook ${hook} priority -150; }`,
            ...dropped.map((match) => `add rule inet ${table} ${hook} ${match} drop`),
        ]);
    await nft(worker, [...dropTable(table), `add table inet ${table}`, ...rules]);
}

const tableOf = (pod: Pod): string => TABLE_PREFIX + pod.uid.replaceAll("-", "");

/**
 * Cuts a pod off. As when a real node is cut off, the kubelet's probes still get through, and so do programs under
 * `inNodeNetwork`. A second cut of the same pod replaces the first.
 */
export function cutNetwork(pod: Pod, { keepControlPlane, from }: CutOptions = {}): Promise<void> {
    return cut(pod.node, tableOf(pod), ({ version, pods, controlPlane }, ip) => {
        const addressOf = ({ addresses }: Pod): string => addresses.find((address) => isIP(address) === version) ?? "";
        const [own, others] = [addressOf(pod), from ? `{ ${from.map(addressOf).join(", ")} }` : pods];
        const toControlPlane = `${ip} saddr ${own} ${ip} daddr ${controlPlane} ct direction original`;
        return {
            forward: [
                `${ip} saddr ${own} ${ip} daddr ${others}`,
                `${ip} daddr ${own} ${ip} saddr ${others}`,
                ...(keepControlPlane || from ? [] : [toControlPlane]),
            ],
        };
    });
}

export async function restoreNetwork(pod: Pod): Promise<void> {
    if (isOn(pod.node)) await nft(pod.node, dropTable(tableOf(pod)));
}

/** Cuts a worker and its pods off from the other workers and theirs. The control plane still reaches both sides. */
export function cutFromWorkers(worker: string): Promise<void> {
    return cut(worker, WORKERS_TABLE, (network, ip) => {
        const others = WORKERS.filter((other) => other !== worker)
            .flatMap((other) => [network.addressOf(other), network.podsOf(other)])
            .join(", ");
        return { prerouting: [`${ip} saddr { ${others} }`], postrouting: [`${ip} daddr { ${others} }`] };
    });
}

/** Cuts a worker and its pods off from the API server, both ways. DNS, clients and the other workers are left. */
export function cutFromApiServer(worker: string): Promise<void> {
    return cut(worker, API_SERVER_TABLE, ({ controlPlane }, ip) => ({
        prerouting: [`sport ${API_PORT}`, `dport ${KUBELET_PORT}`].map(
            (port) => `${ip} saddr ${controlPlane} tcp ${port}`,
        ),
        postrouting: [`dport ${API_PORT}`, `sport ${KUBELET_PORT}`].map(
            (port) => `${ip} daddr ${controlPlane} tcp ${port}`,
        ),
    }));
}

/** Lifts the cuts of the worker itself, and leaves those of its pods. */
export async function restoreWorkerNetwork(worker: string): Promise<void> {
    if (isOn(worker)) await nft(worker, [WORKERS_TABLE, API_SERVER_TABLE].flatMap(dropTable));
}

export async function restoreAllNetworks(): Promise<void> {
    for (const worker of WORKERS.filter(isOn)) {
        const tables = (await nft(worker, ["list tables inet"])).match(new RegExp(`\\b${TABLE_PREFIX}\\w+`, "g"));
        if (tables) await nft(worker, tables.flatMap(dropTable));
    }
}
