// Tells from a pod alone that its node is lost, since the agent's RBAC is namespaced and cannot cover Nodes.
import type { Pod } from "kubernetes-types/core/v1";
import { conditionOf } from "./pods";

export interface PodWhereabouts {
    uid: string;
    /** Whether the scheduler has yet to say anything of the pod. */
    awaitsScheduler: boolean;
    /** Why the pod's node, or its volume's, looks lost. */
    lost?: string;
}

/** How kube-scheduler's releases say that a node is ruled out by the place of the pod's volume. */
const volumeElsewhere = /PersistentVolume's node affinity|volume node affinity conflict|\[VolumeBinding\]/;

function whyLost(pod: Pod, now: Date): string | undefined {
    const { status, message = "" } = conditionOf(pod, "PodScheduled") ?? {};
    if (status === "False") return volumeElsewhere.test(message) ? "no node that can run it has its volume" : undefined;
    // Only a kubelet ends a pod on a node that exists, so a finalizer is all that keeps this one.
    if (pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed") return undefined;
    // A kubelet sets both conditions. The node controller, for a node that does not answer, sets only Ready.
    if (conditionOf(pod, "Ready")?.status === "False" && conditionOf(pod, "ContainersReady")?.status === "True")
        return "its node does not answer";
    // A deletionTimestamp is the end of the grace period.
    const overdue = Date.parse(pod.metadata?.deletionTimestamp ?? "") < now.getTime();
    return overdue ? "its node has not stopped its deleted pod" : undefined;
}

export function whereaboutsOf(pod: Pod, now: Date): PodWhereabouts {
    return {
        uid: pod.metadata?.uid ?? "",
        awaitsScheduler: !pod.spec?.nodeName && !conditionOf(pod, "PodScheduled"),
        lost: whyLost(pod, now),
    };
}
