import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import { withMembership } from "../../core/record";
import { readRecord, restoreRecord, swapRecord, writeOwnVolumeInfo } from "../../core/record-store";
import { repeat } from "../../core/timing";

/**
 * Copies the cluster record to the volume and its claim, restores it from there, records that this member has caught
 * up, and restarts a pod whose data no longer counts.
 */
export function reconcileRecord(
    cache: ClusterCache<ClusterSpec>,
    holdsData: () => boolean,
    serving: () => boolean,
): void {
    const { context, volume, self } = cache;
    let copied = "";
    repeat(context, "reconcile the cluster record", async () => {
        const { record, membership } = cache;
        const marker = volume.marker();
        // A deleted marker is put back, or the next start would refuse the server's files as foreign.
        if (!marker) volume.update({});
        const info = { volume: cache.volumeId, holdsData: holdsData(), record };
        if (copied !== `${record.serial} ${info.holdsData}`) {
            // The marker is written synchronously, which on a stalled volume would stop the whole sidecar.
            await cache.diskProbe.probe();
            try {
                volume.update({ record });
            } catch (error) {
                // A full volume must not keep a pod from restarting whose data no longer counts.
                if (!cache.replaced) throw error;
            }
            // The claim of that name may be the successor's by now.
            if (!cache.replaced) await writeOwnVolumeInfo(context, info);
            copied = `${record.serial} ${info.holdsData}`;
        }
        if (cache.recordIsBehind && !cache.beingDestroyed) {
            const stored = await readRecord(context);
            if ((stored?.serial ?? 0) < record.serial) await restoreRecord(context, stored, record, self);
        } else if (membership && membership.phase !== "established" && serving()) {
            const established = withMembership(record, self, { ...membership, phase: "established" });
            if ((await swapRecord(context, record, established)) && membership.phase !== "behind") {
                await context.recordEvent("Joined", `${self} has caught up and counts towards the majority.`);
            }
        } else if (cache.replaced) {
            await cache.restartPod("the cluster record no longer lists its volume");
        } else if (marker?.started && !info.holdsData && !serving()) {
            await cache.restartPod("its data is gone");
        }
        return 500;
    });
}
