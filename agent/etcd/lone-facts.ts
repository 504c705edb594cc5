// etcd's client port stays shut until it has reached a majority. Its metrics are all that a lone member tells.
import { ports } from "../description";
import { exchange } from "../http";

export interface LoneFacts {
    /** The index of the last entry that the member knows to be committed. */
    committed: number;
    connectedPeers: number;
}

export function parseLoneFacts(metrics: string): LoneFacts {
    const values = (name: string): number[] =>
        [...metrics.matchAll(new RegExp(`^${name}(?:\\{.*\\})? (\\S+)$`, "gm"))].map((match) => Number(match[1]));
    return {
        committed: Math.max(0, ...values("etcd_server_proposals_(?:committed|applied)_total")),
        connectedPeers: values("etcd_network_active_peers").filter((value) => value > 0).length,
    };
}

export async function readLoneFacts(): Promise<LoneFacts | undefined> {
    const request = { protocol: "http:", host: "127.0.0.1", port: ports.etcdMetrics, path: "/metrics", timeoutMs: 700 };
    return exchange(request).then(
        ({ body }) => parseLoneFacts(body),
        () => undefined,
    );
}
