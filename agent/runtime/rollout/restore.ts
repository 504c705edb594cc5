import { text } from "node:stream/consumers";
import type { RestoredData } from "../../backup/restore";
import type { ClusterSpec } from "../../contract/spec";
import { messageOf, TerminalError } from "../../core/errors";
import { deliverRestore, type Peers } from "../../core/peers";
import type { PodContext } from "../../core/pod-context";
import type { Destination } from "../../core/ports/network";
import { firstDataKey } from "../../core/record";
import { readRecord } from "../../core/record-store";
import { waitUntil } from "../../core/timing";

/** Makes a new cluster's first data in the Job's scratch directory. */
export type RestoreData<S extends ClusterSpec> = (spec: S) => Promise<RestoredData>;

/** Restores the data once, and sends it to the first member as often as that takes. */
export class Restorer<S extends ClusterSpec> {
    private restored: RestoredData | undefined;

    constructor(
        private readonly context: PodContext,
        private readonly restoreData: RestoreData<S>,
        private readonly showProgress: (progress: string) => Promise<void>,
    ) {}

    get adapted(): string[] {
        return this.restored?.adapted ?? [];
    }

    async restore(spec: S, peers: Peers, first: Destination): Promise<void> {
        const { context } = this;
        const key = firstDataKey(spec);
        if (!key) return;
        if (!this.restored) {
            await this.showProgress("restoring the data in a scratch directory");
            this.restored = await this.restoreData(spec);
            for (const line of this.adapted) await context.recordEvent("Adapted", line);
            await this.showProgress(`copying the restored data to ${first.member}`);
        }
        await peers
            .stream(first, deliverRestore, { restore: key }, this.restored.pack())
            .then(text)
            .catch((error: unknown) => {
                if (!/ENOSPC/.test(messageOf(error))) throw error;
                throw new TerminalError(
                    `storage.size is ${spec.storage.size}, which the restored data does not fit. Raise it.`,
                );
            });
        if (await waitUntil(context.clock, async () => (await readRecord(context)) !== undefined, 20_000))
            await context.recordEvent("Restored", `Bootstrapped the cluster from ${this.restored.origin}.`);
    }
}
