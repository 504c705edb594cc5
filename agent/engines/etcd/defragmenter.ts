import type { EtcdSpec } from "../../contract/etcd";
import type { ClusterCache } from "../../core/cluster-cache";
import type { Actions } from "../../core/engine";
import { messageOf } from "../../core/errors";
import { DisruptionLease } from "../../core/kubernetes/lease";
import { ApiError } from "../../core/ports/kubernetes";
import { waitUntil } from "../../core/timing";
import { clearDefragmentAtStart } from "./config";
import type { Defragment } from "./observation";
import type { EtcdClient } from "./port";

/** A second apart. The PodDisruptionBudget refuses for a few seconds after each member's restart. */
const evictionAttempts = 30;
const pauseAfterFailureMs = 3_600_000;

/** Defragments this pod's etcd, under the disruption Lease. `run` and `end` return what the member is doing. */
export class Defragmenter {
    /** Whether the running etcd is defragmenting, and so answers nobody. */
    blocksServer = false;
    private readonly lease: DisruptionLease;
    private refusals = 0;
    private failedAt = -Infinity;

    constructor(
        private readonly cache: ClusterCache<EtcdSpec>,
        private readonly etcd: EtcdClient,
        private readonly transferLeadership: Actions["transferLeadership"],
    ) {
        this.lease = new DisruptionLease(cache.context);
    }

    get restartFailedLately(): boolean {
        return this.cache.context.clock.uptimeMs() - this.failedAt < pauseAfterFailureMs;
    }

    async run({ restart, successor }: Defragment): Promise<string> {
        // The step is decided once more with the Lease in hand, since its last holder may have taken a member away.
        if (!this.lease.held)
            return (await this.lease.acquire()) ? "defragmenting" : "waiting for its turn to defragment";
        try {
            if (successor) await this.transferLeadership({ to: successor });
            return await (restart ? this.evict() : this.defragmentOnline());
        } finally {
            await this.releaseLease();
        }
    }

    /** Keeps a later start of etcd in this pod from defragmenting again. */
    async end(succeeded: boolean): Promise<string> {
        const { context, startedWith, self } = this.cache;
        clearDefragmentAtStart(context.disk, startedWith);
        if (!succeeded) {
            this.failedAt = context.clock.uptimeMs();
            return "etcd stopped while it defragmented";
        }
        await context.recordEvent("Defragmented", `Defragmented ${self}.`);
        return "defragmented";
    }

    releaseLease(): Promise<void> {
        return this.lease.release();
    }

    private async defragmentOnline(): Promise<string> {
        const { context, self } = this.cache;
        this.blocksServer = true;
        await this.etcd.call("Maintenance/Defragment", {}, 1_800_000).finally(() => (this.blocksServer = false));
        await context.recordEvent("Defragmented", `Defragmented ${self}.`);
        return "defragmenting";
    }

    /** An eviction, unlike a deletion, cannot coincide with a drain of another member's node. */
    private async evict(): Promise<string> {
        const { context, volume, self } = this.cache;
        volume.update({ defragment: true });
        try {
            await context.api.evict(self, context.podUid);
        } catch (error) {
            // After any other error the eviction may yet take place.
            if (error instanceof ApiError && error.status === 429) volume.update({ defragment: undefined });
            if (++this.refusals % evictionAttempts === 0) this.failedAt = context.clock.uptimeMs();
            await context.clock.sleep(1000);
            return `waiting to restart and defragment: ${messageOf(error)}`;
        }
        await context.recordEvent("Defragmenting", `${self} restarts, to defragment while it has no clients.`);
        // The Lease's next holder must find this member terminating.
        await waitUntil(context.clock, () => this.cache.terminating, 30_000);
        return "stopping";
    }
}
