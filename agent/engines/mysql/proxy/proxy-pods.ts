// The primary's sidecar takes a proxy that no longer asks it out of the Services. Kubernetes would keep the pod of a dead
// node there for most of a minute, and that of a proxy which is cut off from the primary for ever.
import type { Pod } from "kubernetes-types/core/v1";
import type { MysqlSpec } from "../../../contract/mysql";
import { proxyLabels } from "../../../contract/mysql-proxy";
import type { ClusterCache } from "../../../core/cluster-cache";
import { whereaboutsOf } from "../../../core/kubernetes/lost-pods";
import { conditionOf, staysReady } from "../../../core/kubernetes/pods";

/** A proxy asks at least once a second. */
const silenceMs = 3000;
/** How often their pods are checked while the same proxies ask. */
const recheckMs = { all: 15_000, some: 2000 };

export function decideProxyPod(
    pod: Pod,
    asks: boolean,
    anotherAsks: boolean,
    now: Date,
): "add" | "remove" | "delete" | undefined {
    const inService = pod.metadata?.labels?.[proxyLabels.inService] === "yes";
    if (asks) return inService ? undefined : "add";
    // A StatefulSet never replaces a pod whose node is lost, and a proxy has no state that two of one name could spoil.
    if (whereaboutsOf(pod, now).lost) return "delete";
    // A proxy gives its name only once it works, so its pod can be ready before its first such request.
    const readyMs = now.getTime() - Date.parse(conditionOf(pod, "Ready")?.lastTransitionTime ?? "");
    // If none asks, the fault may be the primary's own.
    return inService && anotherAsks && staysReady(pod) && readyMs > silenceMs ? "remove" : undefined;
}

export class ProxyPods {
    private checked: { asking: string; at: number } | undefined;

    constructor(
        private readonly cache: ClusterCache<MysqlSpec>,
        private readonly askedAt: Map<string, number>,
    ) {}

    async reconcile(isPrimary: boolean): Promise<void> {
        const { spec, live, context } = this.cache;
        const now = context.clock.uptimeMs();
        if (!spec.proxy || !isPrimary || !live || now < silenceMs) return void (this.checked = undefined);
        const { pods } = spec.proxy;
        const asking = pods.filter((name) => now - (this.askedAt.get(name) ?? -Infinity) < silenceMs);
        const limitMs = recheckMs[asking.length === pods.length ? "all" : "some"];
        if (this.checked?.asking === asking.join() && now - this.checked.at < limitMs) return;
        for (const name of pods) await this.check(name, asking);
        this.checked = { asking: asking.join(), at: now };
    }

    private async check(name: string, asking: string[]): Promise<void> {
        const { context, self } = this.cache;
        const { api } = context;
        const pod = await api.find("pods", name);
        const step = pod && decideProxyPod(pod, asking.includes(name), asking.length > 0, api.now());
        if (!step) return;
        const { uid, resourceVersion } = pod.metadata ?? {};
        if (step === "delete") {
            await api.delete("pods", name, uid, 0);
            return context.recordEvent("ProxyReplaced", `${self} deleted the pod ${name}, whose node is lost.`);
        }
        const labels = { [proxyLabels.inService]: step === "add" ? "yes" : "no" };
        await api.patch("pods", name, { metadata: { resourceVersion, labels } });
        if (step === "remove")
            await context.recordEvent(
                "ProxyUnreachable",
                `${self} took ${name} out of the Services, as it has gone silent.`,
            );
    }
}
