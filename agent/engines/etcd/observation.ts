// What the decisions of an etcd member's sidecar are made from, and what they can be.
import type { Crash } from "../../core/kubernetes/pods";
import { isMajority } from "../../core/record";
import type { DiskFault, MemberStatus, Report } from "../../core/report";
import type { Alarm, Member } from "./port";
import type { MemberTakeOver, TakeOverStatus, TakeOverStep } from "./take-over/observation";

export interface Space {
    size: number;
    inUse: number;
    quota: number;
}

export interface EtcdStatus extends MemberStatus {
    space?: Space;
    /** A fingerprint of the pod template and flags that the member runs with. */
    setup: string;
    defragmentsAtStart?: boolean;
    /** The member's own word, which is never behind its release of the disruption Lease as a watch can be. */
    terminating?: boolean;
    takeOver?: TakeOverStatus;
}

export interface Server {
    id: string;
    leaderId: string;
    hasLeader: boolean;
    leader: boolean;
    learner: boolean;
    revision: bigint;
    space: Space;
    alarms: Alarm[];
    /** Whether a client is reading a snapshot. It is looked up only where there is space to free. */
    sendsSnapshot?: boolean;
    /** Why the agent is not logged in. The rest is then from etcd's metrics, which lack `alarms` and `leaderId`. */
    loginFailure?: string;
}

export interface EtcdObservation {
    self: string;
    /** The members of which a majority is needed. */
    voters: string[];
    isMember: boolean;
    terminating: boolean;
    setup: string;
    /** It is looked up only after a crash. */
    holdsData: boolean;
    /** Whether etcd has ever served on this data. */
    started: boolean;
    /** Whether etcd has answered this sidecar, and so may have clients. */
    hasAnswered: boolean;
    /** Whether the record asks this member to restart the cluster, and whether etcd runs with force-new-cluster. */
    recovery: { asked: boolean; forced: boolean };
    crash?: Crash;
    disk: { fault?: DiskFault; freeBytes: number };
    /** Whether etcd's configuration has it defragment as it starts. */
    defragmentsAtStart: boolean;
    /** False if a restart would carry out part of an update, or if the last one for a defragmentation failed. */
    mayRestart: boolean;
    /** Absent while etcd does not answer. On a stalled disk, only a linearizable read counts as an answer. */
    server?: Server;
    /** etcd's member list. It is read only on the leader. */
    members: Member[];
    /** The members whose pods are ready and not terminating, this one included. */
    ready: string[];
    /** For how long each other member has been unready, or seen not to serve. */
    absentSeconds: Record<string, number>;
    /** Another member that leads while its pod is not ready, and for how long it has. */
    unreadyLeader?: { member: string; seconds: number };
    /** The other members that answered. They are asked only when `needsPeers`. */
    peers: Report<EtcdStatus>[];
    /** Set in a cluster that began with `takeOver`. */
    takeOver?: MemberTakeOver;
}

export type EtcdStep =
    | { do: "nothing"; state: string }
    | { do: "mark-started" }
    | { do: "end-recovery" }
    | { do: "restart-pod"; why: string }
    | { do: "set-data-aside"; why: string }
    | { do: "promote"; learner: Member }
    | { do: "transfer-leadership"; to: string; why: string }
    | { do: "take-leadership"; from: string; id: string }
    | Defragment
    | TakeOverStep
    | { do: "end-defragmentation"; succeeded: boolean }
    | { do: "clear-alarm"; alarm: Alarm };

export interface Defragment {
    do: "defragment";
    /** By a restart of the pod, in place of blocking the running etcd. */
    restart: boolean;
    /** The member that takes the leadership first. */
    successor?: string;
}

/** The other voters that serve, and are not about to stop. */
export function servingPeers({ peers, voters }: EtcdObservation): Report<EtcdStatus>[] {
    return peers.filter(({ member, serving, terminating }) => serving && !terminating && voters.includes(member));
}

export function othersHoldQuorum(seen: EtcdObservation): boolean {
    // A majority that answers at the old endpoints while this member is down does without it.
    if (seen.takeOver?.fromOld && !seen.server) return true;
    return isMajority(servingPeers(seen).length, seen.voters.length);
}

/** A member that would have no cause to give the leadership up again. */
export function successorOf(seen: EtcdObservation): string | undefined {
    return servingPeers(seen).find(({ member, diskFault }) => !diskFault && seen.ready.includes(member))?.member;
}
