// What the sidecar answers the kubelet: the probes, and the preStop hook that it shares with the server's container.
import { ports, probePaths } from "../../contract/ports";
import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Supervisor } from "../../core/engine";
import { messageOf } from "../../core/errors";
import { syncPeriodMs } from "../../core/kubernetes/kube-proxy";
import { waitUntil } from "../../core/timing";

/** For kube-proxy to stop sending new connections to the pod. */
const drainMs = syncPeriodMs + 100;

/** The kubelet's period. A probe that is held for as long learns of the readiness at once. */
const probeMs = 1000;

async function prepareToStop(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): Promise<void> {
    const { clock, log } = cache.context;
    const drained = clock.sleep(drainMs);
    if (!cache.beingDestroyed && (await supervisor.status()).serving) {
        await supervisor.actions
            .transferLeadership({})
            .catch((error: unknown) => log(`cannot transfer the leadership before stopping: ${messageOf(error)}`));
        await drained;
    }
    await supervisor.prepareToStop?.();
}

export function serveProbes(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): void {
    const { clock, network } = cache.context;
    const isReady = (): boolean => cache.membership !== undefined && supervisor.ready();
    let wasReady = false;
    let stopping: Promise<void> | undefined;

    async function readiness(): Promise<boolean> {
        // Only a member that is starting holds the probe, since that would delay the news of a fault.
        const ready = wasReady ? isReady() : await waitUntil(clock, isReady, probeMs);
        wasReady ||= ready;
        return ready;
    }

    async function preStop(): Promise<void> {
        // Anyone can reach this port, so the hook acts only if the API server shows the pod terminating.
        if (await waitUntil(clock, () => cache.terminating, 1000, 10))
            await (stopping ??= prepareToStop(cache, supervisor));
    }

    network.serveHttp(ports.probes, async (url) => {
        if (url === probePaths.alive) return { status: 200 };
        if (url === probePaths.ready) return { status: (await readiness()) ? 200 : 503 };
        if (url !== probePaths.stop) return { status: 404 };
        return preStop().then(
            () => ({ status: 200 }),
            () => ({ status: 503 }),
        );
    });
}
