import { text } from "node:stream/consumers";
import type { Restored } from "../archive/restore";
import type { Engine } from "../cluster/engine";
import type { Destination, Peers } from "../cluster/peers";
import { restoreKey } from "../cluster/record";
import { readRecord } from "../cluster/record-store";
import type { Site } from "../cluster/site";
import type { Description } from "../description";
import { messageOf, Refusal } from "../log";
import { becomes } from "../timing";

/** Makes the data once, and hands it to the first member as often as that takes. */
export class Restorer<D extends Description> {
    private restored: Restored | undefined;

    constructor(
        private readonly site: Site,
        private readonly engine: Engine<D>,
        private readonly tell: (progress: string) => Promise<void>,
    ) {}

    async restore(description: D, peers: Peers, first: Destination): Promise<void> {
        const { site } = this;
        const plan = description.restore;
        if (!plan) return;
        const [{ restoreData }, { packFolder }] = await Promise.all([
            import("../archive/restore.js"),
            import("../archive/folders.js"),
        ]);
        if (!this.restored) {
            await this.tell("restoring the data in a scratch directory");
            this.restored = await restoreData(site, description, plan, await this.engine.archiver());
            await this.tell(`copying the restored data to ${first.member}`);
        }
        const { directory, origin } = this.restored;
        await peers
            .stream(first, "deliver", { restore: restoreKey(plan) }, packFolder(directory))
            .then(text)
            .catch((error: unknown) => {
                if (!/ENOSPC/.test(messageOf(error))) throw error;
                throw new Refusal(
                    `storage.size is ${description.storage.size}, which the restored data does not fit. Raise it.`,
                );
            });
        if (await becomes(async () => (await readRecord(site)) !== undefined, 20_000))
            await site.announce("Restored", `Founded the cluster from ${origin}.`);
    }
}
