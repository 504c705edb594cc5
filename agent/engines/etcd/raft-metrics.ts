// etcd's client port stays shut until it has reached a majority. Until then, only its metrics tell its state.
import { etcdPorts } from "../../contract/etcd";
import type { Network } from "../../core/ports/network";

export interface RaftMetrics {
    /** The index of the last entry that the member knows to be committed. */
    committed: number;
    connectedPeers: number;
}

export function parseRaftMetrics(metrics: string): RaftMetrics {
    const values = (name: string): number[] =>
        [...metrics.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)$`, "gm"))].map((match) => Number(match[1]));
    return {
        committed: Math.max(0, ...values("etcd_server_proposals_(?:committed|applied)_total")),
        connectedPeers: values("etcd_network_active_peers").filter((value) => value > 0).length,
    };
}

export function readRaftMetrics(network: Network): Promise<RaftMetrics | undefined> {
    return network.httpGet(`http://127.0.0.1:${etcdPorts.metrics}/metrics`, 700).then(
        ({ body }) => parseRaftMetrics(body),
        () => undefined,
    );
}
