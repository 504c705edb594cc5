// How a sidecar learns the state of its own etcd, whether or not it is logged in.
import type { Network } from "../../core/ports/network";
import { LockedOutError, LoginError } from "./login";
import { parseStatus, passesReadiness, readMetrics } from "./metrics-port";
import type { EtcdClient, Member, Status } from "./port";

const timeoutMs = 1000;

/** Undefined while the client port does not answer. A demand for a login is an answer. */
export async function readStatus(
    etcd: EtcdClient,
    network: Network,
): Promise<(Status & { loginError?: LoginError }) | undefined> {
    try {
        return await etcd.call("Maintenance/Status", {}, timeoutMs);
    } catch (error) {
        if (!(error instanceof LoginError)) return undefined;
        const status = await readMetrics(network, parseStatus);
        return status && { ...status, loginError: error };
    }
}

/** Undefined unless a read shows that the member is in touch with a majority now, and not merely was. */
export async function readLinearizably(
    etcd: EtcdClient,
    network: Network,
): Promise<{ members?: Member[]; lockedOut?: string } | undefined> {
    try {
        return await etcd.call("Cluster/MemberList", { linearizable: true }, timeoutMs);
    } catch (error) {
        const serves = error instanceof LockedOutError && (await passesReadiness(network, timeoutMs));
        return serves ? { lockedOut: error.message } : undefined;
    }
}
