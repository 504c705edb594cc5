// The snapshot that the leader keeps on its own volume from before an upgrade.
import { basename, join } from "node:path";
import { mebibytesOf } from "../../contract/quantity";
import { TerminalError } from "../../core/errors";
import { deleteUnusedData, listUnusedData, partialSuffix, snapshotName } from "../../core/unused-data";
import type { Volume } from "../../core/volume";
import { copyBytes } from "./copy-size";
import type { EtcdClient } from "./port";

export class UpgradeSnapshot {
    private saving: Promise<string> | undefined;

    constructor(
        private readonly volume: Volume,
        private readonly etcd: Pick<EtcdClient, "snapshot">,
    ) {}

    /** Replaces the volume's snapshot, and returns the path. An update that asks again joins the save under way. */
    save(upgradeTo: string, history: string): Promise<string> {
        return (this.saving ??= this.replace(upgradeTo, history).finally(() => (this.saving = undefined)));
    }

    private async replace(upgradeTo: string, history: string): Promise<string> {
        const { volume } = this;
        const { disk } = volume;
        await this.removeEarlier(history);
        // etcd stops when its volume is full.
        const [needed, { freeBytes }] = [await copyBytes(volume), disk.usage(volume.root)];
        if (freeBytes < needed) {
            throw new TerminalError(
                `version ${upgradeTo} needs a snapshot first, which takes ${mebibytesOf(needed)} of the leader's volume, but ${mebibytesOf(freeBytes)} are free. Set version back, and raise storage.size first.`,
            );
        }
        const path = join(volume.snapshots, snapshotName(upgradeTo));
        const partial = path + partialSuffix;
        disk.makeDirectory(volume.snapshots);
        try {
            await disk.write(partial, this.etcd.snapshot());
            volume.update({ snapshotHistory: history });
            disk.rename(partial, path);
        } finally {
            await disk.removeLarge(partial);
        }
        return path;
    }

    private async removeEarlier(presentHistory: string): Promise<void> {
        const { volume } = this;
        for (const { path, history = presentHistory } of listUnusedData(volume).snapshots) {
            if (history === presentHistory) {
                await deleteUnusedData(volume, path);
            } else {
                // A snapshot from before a recovery may hold the only copy of a write.
                volume.disk.makeDirectory(volume.setAside);
                volume.disk.rename(path, join(volume.setAside, `${history}-${basename(path)}`));
            }
        }
    }
}
