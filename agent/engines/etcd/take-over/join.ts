// An empty member joins through the old cluster's endpoints, since none of the cluster's own may lead yet.
import type { EtcdSpec } from "../../../contract/etcd";
import { joinsThroughOld } from "../../../contract/take-over";
import type { Preparation } from "../../../core/engine";
import type { PodContext } from "../../../core/pod-context";
import type { ClusterRecord } from "../../../core/record";
import { readRecord } from "../../../core/record-store";
import { memberListFlag, peerUrl } from "../config";
import type { ConnectEtcd } from "../port";
import { markOld, ownerOf } from "./member-list";
import { keepingAccess, OldCluster, type View } from "./old-cluster";

async function withView<T>(
    context: PodContext,
    connect: ConnectEtcd,
    spec: EtcdSpec,
    record: ClusterRecord,
    use: (view: View) => Promise<T>,
): Promise<T> {
    const old = new OldCluster(context, connect, keepingAccess(context));
    try {
        return await use(await old.view({ spec, known: record.takeOver }));
    } finally {
        old.close();
    }
}

export function reachOldCluster(
    context: PodContext,
    connect: ConnectEtcd,
    spec: EtcdSpec,
    record: ClusterRecord,
): Promise<void> {
    return withView(context, connect, spec, record, () => Promise.resolve());
}

/** Adds this member as a learner, and returns the `initial-cluster` that it must start with. */
export function joinOldCluster(
    { context, spec, record }: Preparation<EtcdSpec>,
    connect: ConnectEtcd,
): Promise<string> {
    const { pod } = context;
    return withView(context, connect, spec, record, async ({ etcd, members }) => {
        // The record is read after the list, so that a pod that stood still cannot remove its successor.
        const present = await readRecord(context);
        const membership = present?.memberships[pod];
        if (!joinsThroughOld(present?.takeOver) || membership?.volume !== record.memberships[pod]?.volume)
            throw new Error("the cluster record has changed");
        // Under its old id the member would be held to votes and entries that it has forgotten.
        const former = members.find((entry) => ownerOf(context, spec, entry) === pod);
        if (former) await etcd.call("Cluster/MemberRemove", { id: former.id });
        if (members.some((entry) => entry.isLearner && entry !== former)) {
            await context.clock.sleep(500);
            throw new Error("another learner is catching up");
        }
        const peerUrls = [peerUrl(context, spec, pod, record.takeOver)];
        const added = await etcd.call("Cluster/MemberAdd", { peerUrls, isLearner: true });
        await context.recordEvent("LearnerAdded", `Added ${pod} to the old cluster as a learner.`);
        return memberListFlag(markOld(context, spec, added.members));
    });
}
