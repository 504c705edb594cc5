// What an update's decisions are made from, and what they can be.
import type { AuthorityChange } from "../certificates/authority";
import type { Report } from "../cluster/engine";
import type { ClusterRecord, VolumeNote } from "../cluster/record";
import type { Description } from "../description";
import type { PodFacts } from "../kubernetes/pods";

export interface MemberObservation {
    name: string;
    pod?: PodFacts;
    report?: Report;
    note?: VolumeNote;
    claim?: {
        bound: boolean;
        /** What it asks for, and what its volume has so far. */
        bytes: number;
        capacity?: number;
        className?: string;
        growthFailure?: string;
        /** For how long its file system has waited to be grown on the node. */
        remountSeconds?: number;
    };
    /** For how long this pod has been seen unready, and with a fault. */
    unreadySeconds: number;
    faultSeconds: number;
    /** For how long its server has run without serving, and without all of its peers in other clusters. */
    aloneSeconds: number;
}

export interface RolloutObservation {
    description: Description;
    record?: ClusterRecord;
    /** The StatefulSet's `replicas`. */
    scale: number;
    /** The revision that new pods get. */
    podRevision: string;
    claimTemplate: { bytes: number; className?: string };
    /** Every member that the cluster could have, in the order of their ordinals. */
    members: MemberObservation[];
    /** A fingerprint of the authorities that members should trust. */
    trust: string;
    authorityChange?: AuthorityChange;
    /** For how long no member has been seen to lead. */
    outageSeconds: number;
    provisioned: boolean;
}

export type RolloutStep =
    | { do: "wait"; why: string; member?: string }
    | { do: "fail"; why: string }
    | { do: "finish"; waitingForPeers?: true }
    | { do: "scale"; to: number }
    | { do: "correct-claims" }
    | { do: "grow-claim"; member: string }
    | { do: "restore-data"; member: string }
    | { do: "restore-record"; record: ClusterRecord }
    | { do: "record"; change: Partial<ClusterRecord> }
    | { do: "recover"; keep: string[] }
    | { do: "found-again" }
    | { do: "replace-pod"; member: string; why: string }
    | { do: "restart"; member: string; why: string; alone: boolean }
    | { do: "reconfigure"; member: string }
    | { do: "hand-over"; from: string; to?: string }
    | { do: "add-seat"; member: string }
    | { do: "remove-seat"; member: string }
    | { do: "expel"; member: string; through: string }
    | { do: "prepare-upgrade"; through: string }
    | { do: "change-authority"; change: AuthorityChange }
    | { do: "provision"; through: string };

/** Steps that take a member or its lead away, and so need the disruption Lease. */
export const disruptiveSteps: RolloutStep["do"][] = ["restart", "hand-over", "add-seat", "remove-seat", "expel"];

export const patience = {
    /** Long enough for a registry's hiccup to pass, or a sidecar to set corrupt data aside. */
    faultSeconds: 12,
    /** Longer than an election, which makes healthy members unready for a moment. */
    unreadySeconds: 20,
    /** Long enough for members that are merely starting to answer. */
    outageSeconds: 20,
    /** Long enough for a spread member to reach those of its peers that run. */
    aloneSeconds: 10,
    /** For a member that has a node, and is expected back, to pull its image and start. */
    startSeconds: 120,
    /** For kube-proxy to stop sending clients to a member that is leaving. */
    drainSeconds: 1.5,
} as const;

export type Founded = RolloutObservation & { record: ClusterRecord };

export function leaderOf(members: MemberObservation[]): MemberObservation | undefined {
    return members.find(({ report }) => report?.leader && report.serving);
}

export function waitFor(member: MemberObservation | undefined): RolloutStep {
    const { name = "the first member", pod } = member ?? {};
    const state = !pod ? "it has no pod" : pod.terminating ? "stopping" : (pod.fault ?? pod.state ?? "starting");
    return { do: "wait", why: `waiting for ${name} (${state})`, member: name };
}
