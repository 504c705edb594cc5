// What an update's decisions are made from, and what they can be.
import type { ClusterSpec } from "../../contract/spec";
import type { BackupStatus } from "../../contract/status";
import type { PodSummary } from "../kubernetes/pods";
import type { ClusterRecord, VolumeInfo } from "../record";
import type { Report } from "../report";

/** What an engine supplies to an update's decisions. */
export interface RolloutPolicy {
    /** The argument that gives the server its options, for an error message. */
    optionsArgument: string;
    /** Whether a member that has started with a newer minor version can go back while the others have not. */
    rollsBackMixedVersions: boolean;
    /** Whether these survivors will serve again with no `triggers.recover`, when `lost` of the voters have no data. */
    recoversAlone(survivors: Report[], voters: number, lost: number): boolean;
    /** The survivors whose data a recovery keeps, the most advanced first. */
    survivorsToKeep(survivors: Report[]): string[];
    /** What hibernation waits for before it stops one of these members, in words that follow "waiting for". */
    awaitedBeforeStop?(serving: Report[], backups: BackupStatus): string | undefined;
}

/** `trust-external` adds the CAs of supplied certificates to those that the members trust. */
export type AuthorityChange = "rotate" | "trust-external" | "retire";

export interface MemberObservation {
    name: string;
    pod?: PodSummary;
    /** Why the pod's node looks lost. */
    lost?: string;
    /** Whether the pod runs another image of the server than new pods get. */
    hasOtherImage?: boolean;
    report?: Report;
    volumeInfo?: VolumeInfo;
    claim?: {
        bound: boolean;
        /** The size that the claim requests, and the size that its volume has so far. */
        bytes: number;
        capacity?: number;
        className?: string;
        growthFailure?: string;
        /** For how long the volume's file system has waited to be expanded on the node. */
        remountSeconds?: number;
    };
    /** Set while the StatefulSet should have this pod, and does not. */
    missing?: {
        seconds: number;
        /** Why Kubernetes last failed to create it, and whether that was within those seconds. */
        refusal?: { reason: string; current: boolean };
    };
    /** For how long this pod has been seen unready, and with a fault. */
    unreadySeconds: number;
    faultSeconds: number;
    /** For how long it has been unready with no report that it serves. A leaving member is unready, and still votes. */
    notServingSeconds: number;
    /** For how long the server has run without serving, and without all of its peers in other Kubernetes clusters. */
    aloneSeconds: number;
}

export interface RolloutObservation {
    spec: ClusterSpec;
    record?: ClusterRecord;
    /** The StatefulSet's `replicas`. */
    scale: number;
    /** The revision that new pods get. */
    podRevision: string;
    claimTemplate: { bytes: number; className?: string };
    /** Every member that the cluster could have, in the order of their ordinals. */
    members: MemberObservation[];
    /** A fingerprint of the CAs that members should trust. */
    trust: string;
    authorityChange?: AuthorityChange;
    /** For how long no member has been seen to lead. */
    outageSeconds: number;
    /** How long ago this update last made the StatefulSet controller try again. */
    sinceRetrySeconds?: number;
    /** Whether accounts have been brought in line with the spec since the last change to the members. */
    provisioned: boolean;
    /** Set while the record has the cluster hibernating. `seconds` is for how long this update has seen that. */
    hibernation?: { seconds: number; backups: BackupStatus };
}

/** A `note` is for the user. */
export type RolloutStep =
    | { do: "wait"; why: string; member?: string }
    | { do: "fail"; why: string }
    | { do: "finish"; waitingForPeers?: true; abandoned?: true }
    | { do: "scale"; to: number; note?: string }
    | { do: "hibernate"; note?: string }
    | { do: "finish-hibernation"; note?: string }
    | { do: "wake" }
    | { do: "retry-creation" }
    | { do: "correct-claims" }
    | { do: "grow-claim"; member: string }
    | { do: "restore-data"; member: string }
    | { do: "restore-record"; record: ClusterRecord }
    | { do: "record"; change: Partial<ClusterRecord>; note?: string }
    | { do: "recover"; keep: string[] }
    | { do: "bootstrap-again" }
    | { do: "replace-pod"; member: string; why: string }
    | { do: "restart"; member: string; why: string; alone: boolean }
    | { do: "reconfigure"; member: string }
    | { do: "transfer-leadership"; from: string; to?: string }
    | { do: "add-membership"; member: string }
    | { do: "remove-membership"; member: string }
    | { do: "remove-from-list"; member: string; through: string }
    | { do: "prepare-upgrade"; through: string }
    | { do: "change-authority"; change: AuthorityChange }
    | { do: "follow"; through: string }
    | { do: "promote"; through: string; forced: boolean }
    | { do: "provision"; through: string };

/** Steps that change the members or the leader, and so need the disruption Lease. */
export const disruptiveSteps: RolloutStep["do"][] = [
    "restart",
    "transfer-leadership",
    "add-membership",
    "remove-membership",
    "remove-from-list",
    "hibernate",
];

/** How long an update waits before it takes each condition as lasting. */
export const timeouts = {
    /** Long enough for a registry's brief failure to pass, or a sidecar to set corrupt data aside. */
    faultSeconds: 12,
    /** Longer than an election, which makes healthy members unready for a moment. */
    unreadySeconds: 20,
    /** Long enough for members that are merely starting to answer. */
    outageSeconds: 20,
    /** Long enough for a member to reach its running peers in other Kubernetes clusters. */
    aloneSeconds: 10,
    /** For a member that has a node, and is expected back, to pull its image and start. */
    startSeconds: 120,
    /** For kube-proxy to stop sending clients to a member that is leaving. */
    drainSeconds: 1.5,
    /** For a member that restarts to serve again, or for the last writes to be copied, before hibernation goes on. */
    hibernationSeconds: 30,
} as const;

export type Bootstrapped = RolloutObservation & { record: ClusterRecord };

export function reasonToRestart(
    { podRevision }: RolloutObservation,
    { pod, report }: MemberObservation,
): string | undefined {
    return pod && pod.revision !== podRevision ? "its pod template changed" : report?.restartFor;
}

export function leaderOf(members: MemberObservation[]): MemberObservation | undefined {
    return members.find(({ report }) => report?.leader && report.serving);
}

export function waitFor(member: MemberObservation | undefined): RolloutStep {
    const { name = "the first member", pod } = member ?? {};
    const state = !pod ? "it has no pod" : pod.terminating ? "stopping" : (pod.fault ?? pod.state ?? "starting");
    return { do: "wait", why: `waiting for ${name} (${state})`, member: name };
}
