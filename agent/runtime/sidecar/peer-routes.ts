import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Supervisor } from "../../core/engine";
import { fingerprint } from "../../core/fingerprint";
import { peerCalls, reportRoute } from "../../core/peers";
import type { PeerRoute } from "../../core/ports/network";
import { historyOf } from "../../core/record";
import type { Report } from "../../core/report";
import { encodeRecord } from "../../core/stored-formats";
import { installedAuthorities } from "../../tls/credentials";

async function report(cache: ClusterCache<ClusterSpec>, supervisor: Supervisor): Promise<Report> {
    // Both are read before the status, so that a report never claims a newer spec than the status was compared with.
    const { revision } = cache.spec;
    const trust = fingerprint(installedAuthorities(cache.context.disk));
    const status = await supervisor.status();
    // Each Kubernetes cluster of a spread has a record of its own, which misses the others' recoveries.
    const history = cache.membership && !cache.spec.spread ? historyOf(cache.record) : undefined;
    const record = encodeRecord(cache.record);
    return { ...status, member: cache.self, volume: cache.volumeId, revision, trust, history, record };
}

/** What a sidecar answers the cluster's other agents. */
export function peerRoutes(
    cache: ClusterCache<ClusterSpec>,
    supervisor: Supervisor,
    afterTransfer: () => void,
): PeerRoute[] {
    const { transferLeadership, removeMember, prepareUpgrade, provision, reconfigure } = supervisor.actions;
    return [
        reportRoute(() => report(cache, supervisor)),
        peerCalls.transferLeadership.route((request) => transferLeadership(request).finally(afterTransfer)),
        peerCalls.removeMember.route(removeMember),
        peerCalls.prepareUpgrade.route(prepareUpgrade),
        peerCalls.provision.route(provision),
        ...(reconfigure ? [peerCalls.reconfigure.route(reconfigure)] : []),
        ...supervisor.routes,
    ];
}
