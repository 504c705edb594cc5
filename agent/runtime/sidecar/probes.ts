// What the sidecar answers the kubelet: the probes, and the preStop hook of the server's container.
import { ports, probePaths } from "../../contract/ports";
import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Supervisor } from "../../core/engine";
import { messageOf } from "../../core/errors";
import { waitUntil } from "../../core/timing";

/** kube-proxy takes up to a second to stop sending new connections to a pod. */
const drainMs = 1500;

async function preStop(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): Promise<void> {
    const { clock, log } = cache.context;
    // Anyone can reach this port, so the hook acts only if the API server shows the pod terminating.
    if (!(await waitUntil(clock, () => cache.terminating, 1000))) return;
    if (!cache.beingDestroyed && (await supervisor.status()).serving) {
        await supervisor.actions
            .transferLeadership({})
            .catch((error: unknown) => log(`cannot transfer the leadership before stopping: ${messageOf(error)}`));
        await clock.sleep(drainMs);
    }
    await supervisor.prepareToStop?.();
}

export function serveProbes(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): void {
    cache.context.network.serveHttp(ports.probes, async (url) => {
        if (url === probePaths.alive) return { status: 200 };
        if (url === probePaths.ready) return { status: cache.membership && supervisor.ready() ? 200 : 503 };
        if (url !== probePaths.stop) return { status: 404 };
        return preStop(cache, supervisor).then(
            () => ({ status: 200 }),
            () => ({ status: 503 }),
        );
    });
}
