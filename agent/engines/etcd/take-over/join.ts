// An empty member joins through the old cluster's endpoints, since none of the cluster's own may lead yet.
import type { EtcdSpec } from "../../../contract/etcd";
import { joinsThroughOld } from "../../../contract/take-over";
import type { Preparation } from "../../../core/engine";
import { readRecord } from "../../../core/record-store";
import { memberListFlag, peerUrl } from "../config";
import { markOld, ownerOf } from "./member-list";
import type { OldCluster } from "./old-cluster";

/** Adds this member as a learner, and returns the `initial-cluster` that it must start with. */
export async function joinOldCluster(
    { context, spec, record }: Preparation<EtcdSpec>,
    old: OldCluster,
): Promise<string> {
    const { pod } = context;
    const { etcd, members } = await old.view({ spec, known: record.takeOver });
    // The record is read after the list, so that a pod that stood still cannot remove its successor.
    const present = await readRecord(context);
    if (!joinsThroughOld(present?.takeOver) || present?.memberships[pod]?.volume !== record.memberships[pod]?.volume)
        throw new Error("the cluster record has changed");
    // Under its old id the member would be held to votes and entries that it has forgotten.
    const former = members.find((entry) => ownerOf(context, spec, entry) === pod);
    if (former) await etcd.call("Cluster/MemberRemove", { id: former.id });
    if (members.some((entry) => entry.isLearner && entry !== former)) throw new Error("another learner is catching up");
    const peerUrls = [peerUrl(context, spec, pod, record.takeOver)];
    const added = await etcd.call("Cluster/MemberAdd", { peerUrls, isLearner: true });
    await context.recordEvent("LearnerAdded", `Added ${pod} to the old cluster as a learner.`);
    return memberListFlag(markOld(context, spec, added.members));
}
