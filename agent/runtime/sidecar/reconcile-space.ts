import type { ClusterSpec } from "../../contract/spec";
import type { ClusterCache } from "../../core/cluster-cache";
import { decideSpace } from "../../core/decide/space";
import { historyOf } from "../../core/record";
import { repeat } from "../../core/timing";
import { deletePartialData } from "../../core/unused-data";
import { makeRoom, observeSpace } from "../make-room";

const intervalMs = 10_000;

/** Deletes set-aside data once the member's own data has grown to need the room. */
export function reconcileSpace(cache: ClusterCache<ClusterSpec>): void {
    const { context, volume } = cache;
    let started = false;
    repeat(context, "free space on the volume", async () => {
        // Later on, a partial file is a snapshot that is being saved.
        if (!started) await deletePartialData(volume);
        started = true;
        // Listing a folder is synchronous, which on a stalled volume would stop the whole sidecar.
        await cache.diskProbe.probe();
        const history = historyOf(cache.record);
        if (decideSpace({ ...observeSpace(volume, cache.spec), history }).do !== "delete") return intervalMs;
        const reports = await cache.reports([cache.self, ...cache.others]);
        if (reports.some((report) => report.leader && report.serving && report.history === history))
            await makeRoom(context, volume, cache.spec, { history });
        return intervalMs;
    });
}
