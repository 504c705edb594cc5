// kube-proxy applies a change to a Service at once, and then gathers further ones until a second has passed.
import type { Pod } from "kubernetes-types/core/v1";
import type { Clock } from "../ports/clock";
import { isReady, isTerminating } from "./pods";

/** Its default `minSyncPeriod`. */
export const syncPeriodMs = 1000;

/** Foresees kube-proxy's syncs from the changes to a cluster's own pods. Other Services' changes can shift them. */
export class KubeProxySyncs {
    private endpoints = "";
    /** The uptime of the last sync, or of the one that is due. */
    private syncAt = -Infinity;

    constructor(private readonly clock: Clock) {}

    /** `selectedBy` are the labels that differ between the Services. A pod with none of them is in no Service. */
    observe(pods: Pod[], selectedBy: string[]): void {
        const endpoints = JSON.stringify(
            pods.flatMap((pod) => {
                const labels = selectedBy.map((key) => pod.metadata?.labels?.[key]);
                return labels.some(Boolean) ? [pod.metadata?.uid, labels, isReady(pod), isTerminating(pod)] : [];
            }),
        );
        const now = this.clock.uptimeMs();
        if (endpoints !== this.endpoints && now > this.syncAt) this.syncAt = Math.max(now, this.syncAt + syncPeriodMs);
        this.endpoints = endpoints;
    }

    /** The time until the next sync is `leadMs` away, so that it gathers all the changes made from then on. */
    untilBeforeSync(leadMs: number): number {
        const now = this.clock.uptimeMs();
        const start = [this.syncAt, this.syncAt + syncPeriodMs].map((at) => at - leadMs).find((at) => at >= now);
        return (start ?? now) - now;
    }
}
