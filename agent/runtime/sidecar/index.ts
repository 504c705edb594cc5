// The sidecar: failover, probes, metrics, certificate renewal and the cluster record.
import type { ClusterSpec } from "../../contract/spec";
import { ClusterCache } from "../../core/cluster-cache";
import type { Engine, ReconcileResult } from "../../core/engine";
import { messageOf } from "../../core/errors";
import { peerCalls } from "../../core/peers";
import type { PodContext } from "../../core/pod-context";
import { repeat } from "../../core/timing";
import { Volume } from "../../core/volume";
import { installed } from "../../tls/credentials";
import { PodState } from "../pod-state";
import { watchBackupLease } from "./backup-lease";
import { serveMetrics } from "./metrics";
import { peerRoutes } from "./peer-routes";
import { serveProbes } from "./probes";
import { reconcileCertificates } from "./reconcile-certificates";
import { reconcileRecord } from "./reconcile-record";
import { reconcileSpace } from "./reconcile-space";
import { watchRefusedBackups } from "./refused-backups";
import { replaceLostMembers } from "./replace-lost-members";

/** Starts the sidecar's servers and loops, which run until the process ends. */
export function startSidecar<S extends ClusterSpec>(context: PodContext, engine: Engine<S>): void {
    const cache = new ClusterCache<S>(context, new Volume(context, engine.volumePath));
    const supervisor = engine.supervise(cache);
    const credentials = installed(context.disk, "agent");
    cache.peers.setCredentials(credentials);
    // After a switchover clients wait until the pods' labels have followed, which the loop sees to.
    const routes = peerRoutes(cache, supervisor, () => loop.hurry());
    routes.push(peerCalls.copyBytes.route(() => engine.copyBytes(cache.volume)));
    routes.push(peerCalls.dataBytes.route(() => context.disk.sizeOf(cache.volume.data)));
    const server = context.network.servePeers(cache.self, credentials, routes);
    serveProbes(cache, supervisor);
    serveMetrics(cache, supervisor, engine.metricsPort, watchRefusedBackups(cache, supervisor));
    reconcileCertificates(cache, supervisor, server);
    reconcileSpace(cache);
    watchBackupLease(cache, supervisor);
    replaceLostMembers(cache, supervisor);

    let serving = false;
    reconcileRecord(
        cache,
        () => engine.holdsData(cache.volume),
        () => serving,
    );
    const state = new PodState(context);
    state.addMemberLabels(cache.spec);
    const loop = repeat(context, "reconcile the server", async () => {
        const result = await supervisor.reconcile().catch((error: unknown): ReconcileResult => {
            return { state: `retrying: ${messageOf(error)}`, role: "none", serving: false, pauseMs: 500 };
        });
        serving = result.serving;
        void state.show(result.state, result.role);
        return result.pauseMs;
    });
}
