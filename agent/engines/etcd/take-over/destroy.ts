// A destroy stops every pod at once. Beside old members, those votes may be all that makes a quorum, so they leave first.
import type { EtcdSpec } from "../../../contract/etcd";
import { isReversible } from "../../../contract/take-over";
import type { ClusterCache } from "../../../core/cluster-cache";
import { messageOf, onChange } from "../../../core/errors";
import { readRecord } from "../../../core/record-store";
import { waitUntil } from "../../../core/timing";
import { Departure } from "./leave";
import type { OldCluster } from "./old-cluster";
import { enterPhase } from "./phases";

/** Within the pod's grace period, with time left for etcd to stop. */
const limitMs = 38_000;

/** Any one sidecar takes every member off the list, also those whose pods do not run. */
export async function leaveIfDestroyed(cache: ClusterCache<EtcdSpec>, old: OldCluster): Promise<void> {
    const { context, self } = cache;
    const departure = new Departure(context, old);
    const log = onChange(context.log);
    let state: string | undefined = "it has not begun";

    async function step(): Promise<string | undefined> {
        // The watch of the StatefulSet may be behind that of the pod.
        const statefulSet = cache.beingDestroyed ? undefined : await context.api.find("statefulsets", context.cluster);
        if (statefulSet && statefulSet.metadata?.deletionTimestamp === undefined) return undefined;
        const record = await readRecord(context);
        if (!record?.takeOver || !isReversible(record.takeOver) || record.takeOver.phase === "abandoned")
            return undefined;
        if (record.takeOver.phase === "abandoning")
            return departure.step(cache.spec, record.takeOver, await cache.reports([self, ...cache.others]));
        // The swap decides between this and an update that is about to remove the old members.
        await enterPhase(context, record, "abandoning");
        return "leaving the old cluster, as the StatefulSet is being deleted";
    }

    async function hasLeft(): Promise<boolean> {
        state = await step().catch(messageOf);
        log(state);
        return state === undefined;
    }

    if (await context.uninterrupted(waitUntil(context.clock, hasLeft, limitMs, 200), limitMs)) return;
    await context.recordEvent(
        "AbandonFailed",
        `${self} stops while new members are on the old cluster's member list: ${state}. If the old cluster has lost its quorum, run pulumi up to bring them back.`,
    );
}
