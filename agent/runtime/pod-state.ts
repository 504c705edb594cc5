import { annotations, roleLabel } from "../contract/metadata";
import type { ClusterSpec } from "../contract/spec";
import type { PodContext } from "../core/pod-context";

/**
 * TCP can still deliver a patch that timed out, once the network is back, and so undo a later one. For longer than
 * Linux retransmits on a closed socket, the state is therefore sent again and again.
 */
const afterFailure = { everyMs: 5000, forMs: 300_000 };

/** Shows what a member is doing in its log and on its pod, where `kubectl` and the update's Job read it. */
export class PodState {
    private logged = "";
    private shown = "";
    private sending = false;
    private sentAt = 0;
    private failedAt = -Infinity;
    private readonly ownLabels: Record<string, string> = {};

    constructor(private readonly context: PodContext) {}

    /** From now on, each patch also sets the labels that carry the pod's own name and ordinal. */
    addMemberLabels({ memberLabels }: ClusterSpec): void {
        const { pod, cluster } = this.context;
        if (memberLabels?.name) this.ownLabels[memberLabels.name] = pod;
        if (memberLabels?.ordinal) this.ownLabels[memberLabels.ordinal] = pod.slice(cluster.length + 1);
    }

    /** Never fails. If the API server is away, the next call patches the pod again. */
    async show(state: string, role = "starting", fault?: string): Promise<void> {
        const { api, log, pod, podUid } = this.context;
        if (state !== this.logged) log(state);
        this.logged = state;
        const now = this.context.clock.uptimeMs();
        if (now - this.failedAt < afterFailure.forMs && now - this.sentAt >= afterFailure.everyMs) this.shown = "";
        if (this.sending || this.shown === role + state) return;
        this.sending = true;
        this.sentAt = now;
        const metadata = {
            uid: podUid,
            labels: { ...this.ownLabels, [roleLabel]: role },
            annotations: { [annotations.state]: state, [annotations.fault]: fault ?? null },
        };
        this.shown = await api.patch("pods", pod, { metadata }).then(
            () => role + state,
            () => "",
        );
        if (this.shown === "") this.failedAt = now;
        this.sending = false;
    }
}
