// etcd's metrics port, which needs no login. It alone tells etcd's state while the client port is shut, as it is until
// etcd has reached a majority, and while the agent is not logged in.
import { etcdPorts } from "../../contract/etcd";
import { valuesOf } from "../../core/exposition";
import type { Network } from "../../core/ports/network";
import type { Status } from "./port";

export interface RaftMetrics {
    /** The index of the last entry that the member knows to be committed. */
    committed: number;
    connectedPeers: number;
}

export function parseRaftMetrics(metrics: string): RaftMetrics {
    return {
        committed: Math.max(0, ...valuesOf(metrics, "etcd_server_proposals_(?:committed|applied)_total")),
        connectedPeers: valuesOf(metrics, "etcd_network_active_peers").filter((value) => value > 0).length,
    };
}

/** In hexadecimal. */
export function connectedPeerIds(metrics: string): string[] {
    return [...metrics.matchAll(/^etcd_network_active_peers\{.*Remote="(\w+)".*\} 1$/gm)].map(([, id = ""]) => id);
}

/** How many clients are reading a snapshot, be they Quorate's backups or anybody's etcdctl. */
export function snapshotsUnderWay(metrics: string): number {
    const own = metrics
        .split("\n")
        .filter((line) => line.includes('grpc_method="Snapshot"'))
        .join("\n");
    const count = (name: string): number => valuesOf(own, name).reduce((sum, value) => sum + value, 0);
    return count("grpc_server_started_total") - count("grpc_server_handled_total");
}

/** The metrics name neither the cluster, the alarms nor another member that leads. */
export function parseStatus(metrics: string): Status {
    const value = (name: string): number => valuesOf(metrics, name)[0] ?? 0;
    const label = (name: string): string | undefined =>
        new RegExp(`^etcd_${name}\\{${name}="(.+?)"`, "m").exec(metrics)?.[1];
    const memberId = BigInt(`0x${label("server_id") ?? 0}`).toString();
    const otherLeader = value("etcd_server_has_leader") ? "unknown" : "0";
    return {
        header: { clusterId: "", memberId, revision: String(value("etcd_debugging_mvcc_current_revision")) },
        version: label("server_version") ?? "",
        leader: value("etcd_server_is_leader") ? memberId : otherLeader,
        isLearner: value("etcd_server_is_learner") > 0,
        dbSize: String(value("etcd_mvcc_db_total_size_in_bytes")),
        dbSizeInUse: String(value("etcd_mvcc_db_total_size_in_use_in_bytes")),
        errors: [],
    };
}

function get(network: Network, path: string, timeoutMs: number): Promise<string | undefined> {
    return network.httpGet(`http://127.0.0.1:${etcdPorts.metrics}${path}`, timeoutMs).then(
        ({ status, body }) => (status === 200 ? body : undefined),
        () => undefined,
    );
}

export async function readMetrics<T>(
    network: Network,
    parse: (metrics: string) => T,
    timeoutMs = 700,
): Promise<T | undefined> {
    const metrics = await get(network, "/metrics", timeoutMs);
    return metrics === undefined ? undefined : parse(metrics);
}

/** etcd's readiness check includes a linearizable read. */
export async function passesReadiness(network: Network, timeoutMs: number): Promise<boolean> {
    return (await get(network, "/readyz", timeoutMs)) !== undefined;
}
