import { isMajority, type Membership, votersOf } from "../../core/record";
import type { DiskFault, Report } from "../../core/report";
import { decideRestart } from "./decide-restart";
import { donorToClone, lackOfDonors, mayClone } from "./donors";
import { groupToKeep } from "./groups";
import type { ChannelPhase } from "./replication/follower";
import { isInQuorum, type ServerState } from "./server";
import type { MysqlStatus } from "./status";

export interface MysqlObservation {
    self: string;
    memberships: Record<string, Membership>;
    isMember: boolean;
    initialMember: boolean;
    terminating: boolean;
    /** Whether mysqld is about to get its signal: the pod's preStop hook ends, or the cluster begins to hibernate. */
    stopping?: boolean;
    /** Whether mysqld has ever run on this data. */
    started: boolean;
    recoveringFrom?: string;
    /** Absent while mysqld does not answer. */
    server?: ServerState;
    /** For how long a mysqld that once answered, and still runs, has not. */
    hungSeconds: number;
    /** Whether clients may have connected while the member was the primary. */
    hadWriters: boolean;
    /** Whether the group has long reached no consensus, although every member that it lists is reachable. */
    stalled: boolean;
    /** For how long there has been a group to join, since the last attempt. */
    queuedSeconds: number;
    /** How long this mysqld's last attempt to join took, if it failed. */
    failedJoinSeconds?: number;
    /** Whether a clone has failed since the last attempt to join. */
    cloneFailed?: boolean;
    /** Whether the record has yet to confirm, since the member last joined, that it is established. */
    unconfirmed?: boolean;
    diskFault?: DiskFault;
    /** Whether the record has the cluster following a source, so that it takes no writes. */
    following?: boolean;
    /** This member's channel from that source. */
    channel?: ChannelPhase;
    /** Whether it has transactions left to apply. This is read only on a primary that is still read-only. */
    hasBacklog?: boolean;
    /** The other members that answered. They are asked only outside a group, or after a fault of the volume. */
    peers: Report<MysqlStatus>[];
    /** The member's GTID set. This and the fields below are gathered only outside a group. */
    transactions: string;
    architecture?: string;
    cloning?: boolean;
    /** Members whose claims show that their recorded volume is gone. */
    lost: string[];
}

export type MysqlStep =
    | { do: "nothing"; state: string; fault?: string }
    | { do: "mark-started" }
    | { do: "restart-pod"; why: string }
    | { do: "leave-group" }
    | { do: "step-down"; why: string }
    | { do: "clone"; donor: string }
    | { do: "apply-backlog" }
    | { do: "join"; seeds: string[]; clone: boolean }
    | { do: "bootstrap" }
    | { do: "end-recovery" }
    | { do: "open" }
    | { do: "close" }
    | { do: "allow-writes" }
    | { do: "follow" }
    | { do: "stop-following" }
    | { do: "fence"; planned?: true }
    | { do: "switchover" }
    | { do: "drop-writers" };

export const hungLimitSeconds = 120;

/** How long a member waits for each member that is to join before it, and that may never manage to. */
const turnSeconds = 15;

/** A join that took this long to fail has met one of Group Replication's own timeouts. */
const joinTimeoutSeconds = 30;
const pauseAfterFailureSeconds = 3;

/** Clean leaves shrink a group, so the group's own majority may be a minority of the recorded members. */
function holdsRecordedMajority({ view }: ServerState, memberships: Record<string, Membership>): boolean {
    const voters = votersOf(memberships);
    // A server whose volume was given up just as it joined holds no write that anyone will read.
    const present = view.filter(
        ({ name, state }) => voters.includes(name) && state === "ONLINE" && !memberships[name]?.lostClaim,
    );
    return isMajority(new Set(present.map(({ name }) => name)).size, voters.length);
}

/** Whether the member may commit, be that a client's transaction or a source's. */
function mayCommit(seen: MysqlObservation, server: ServerState): boolean {
    return server.primary && !isUnrecorded(seen) && holdsRecordedMajority(server, seen.memberships);
}

function mayFollow(seen: MysqlObservation): boolean {
    const { server, following = false, stopping } = seen;
    return following && !stopping && server !== undefined && isInQuorum(server) && mayCommit(seen, server);
}

/** The next step of a MySQL member's sidecar. */
export function decideMysql(seen: MysqlObservation): MysqlStep {
    const { server, channel } = seen;
    if ((channel === "wanted" || channel === "undecided") && !mayFollow(seen)) return { do: "stop-following" };
    if (!server) {
        if (seen.hungSeconds > hungLimitSeconds) return { do: "restart-pod", why: "mysqld has stopped answering" };
        return { do: "nothing", state: "waiting for mysqld to start" };
    }
    if (!seen.started) return { do: "mark-started" };
    if (seen.hadWriters && !server.primary) return { do: "drop-writers" };
    // A member that joined as its volume was given up would count for its successor, and keep that one out.
    if (!seen.isMember && seen.self in seen.memberships && server.state !== "OFFLINE") return { do: "leave-group" };
    const forDisk = decideOnDiskFault(seen, server);
    if (forDisk) return forDisk;
    if (server.state === "ONLINE") return decideInGroup(seen, server);
    if (seen.cloning) return { do: "nothing", state: "cloning a peer" };
    if (server.state === "RECOVERING") return { do: "nothing", state: "catching up with the group" };
    if (server.writable) return { do: "fence" };
    if (server.open) return { do: "close" };
    if (server.state !== "OFFLINE") return { do: "leave-group" };
    if (!seen.isMember) return { do: "nothing", state: "leaving the cluster" };
    if (seen.terminating) return { do: "nothing", state: "stopping" };
    // After a join times out, XCom can keep running and break the next join, so mysqld is restarted.
    if ((seen.failedJoinSeconds ?? 0) >= joinTimeoutSeconds)
        return { do: "restart-pod", why: "its attempt to join the group timed out" };
    return decideOutsideGroup(seen);
}

/** A member whose volume takes no writes keeps out of the group, unless the others need its vote. */
function decideOnDiskFault(seen: MysqlObservation, server: ServerState): MysqlStep | undefined {
    const { diskFault, peers, memberships } = seen;
    if (!diskFault) return undefined;
    const voters = votersOf(memberships);
    const sound = peers.filter((peer) => peer.serving && !peer.diskFault && voters.includes(peer.member));
    const spared = isMajority(sound.length, voters.length);
    const why = `its volume is ${diskFault}`;
    if (server.state === "ONLINE" || server.state === "RECOVERING")
        return spared ? { do: "step-down", why } : undefined;
    if (diskFault !== "full") return { do: "nothing", state: `out of the group, as ${why}` };
    const closed = server.state === "OFFLINE" && !server.writable && !server.open;
    return spared && closed ? { do: "nothing", state: `out of the group, as ${why}. Raise storage.size.` } : undefined;
}

/** A restart of the group waits only for established members, so no other member may hold writes that they lack. */
export function isUnrecorded({ self, isMember, memberships, unconfirmed = false }: MysqlObservation): boolean {
    return isMember && (memberships[self]?.phase !== "established" || unconfirmed);
}

function decideInGroup(seen: MysqlObservation, server: ServerState): MysqlStep {
    // Going read-only would wait behind commits that cannot finish. Group Replication's own timeout ends this state.
    if (!isInQuorum(server)) return { do: "nothing", state: "cut off from the majority of its group" };
    // A join that broke off leaves an XCom voter that is never listed. Enough of those cost the majority for good.
    if (seen.stalled) return { do: "restart-pod", why: "its replication group has stopped reaching consensus" };
    // A commit that is under way as mysqld leaves the group holds up its shutdown for 50 s.
    if (seen.stopping) return server.writable ? { do: "fence", planned: true } : { do: "nothing", state: "stopping" };
    // In a switchover the roles change a moment before MySQL makes the former primary read-only.
    if (server.writable && !server.primary) return { do: "fence", planned: true };
    const unrecorded = isUnrecorded(seen);
    const mayWrite = mayCommit(seen, server);
    if (server.writable && seen.following) return { do: "fence", planned: true };
    if (server.writable && !mayWrite) return { do: "fence" };
    if (!server.writable && mayWrite && seen.channel !== "wanted") {
        if (seen.hasBacklog) return { do: "apply-backlog" };
        if (seen.following) return { do: "follow" };
        // The source's transactions must not mix with the clients'.
        return seen.channel === "unwanted" ? { do: "stop-following" } : { do: "allow-writes" };
    }
    if (!server.open) return { do: "open" };
    if (seen.recoveringFrom === seen.self) return { do: "end-recovery" };
    const warning = seen.diskFault ? `, but its volume is ${seen.diskFault}` : "";
    if (!server.primary) return { do: "nothing", state: `replica${warning}` };
    // No Service leads to a removed member, and the update that removes this primary may have ended midway.
    if (!seen.isMember && mayWrite) return { do: "switchover" };
    if (unrecorded)
        return { do: "nothing", state: "primary, but read-only until the record shows that it has caught up" };
    const absent = votersOf(seen.memberships).filter(
        (voter) => !server.view.some(({ name, state }) => name === voter && state === "ONLINE"),
    );
    return {
        do: "nothing",
        state: mayWrite ? `primary${warning}` : `primary, but read-only until one of ${absent.join(", ")} is back`,
    };
}

/** Members that join at once can block each other's connections, until every one of them breaks off. */
function awaitTurn(
    { self, diskFault, queuedSeconds, failedJoinSeconds }: MysqlObservation,
    peers: Report<MysqlStatus>[],
): MysqlStep | undefined {
    // A join through seeds that no longer serve can only time out.
    const mayGetIn = ({ seeds }: Report<MysqlStatus>): boolean =>
        !seeds || peers.some(({ member, serving }) => serving && seeds.includes(member));
    // Nobody waits for a member whose volume is full, so it goes last.
    const sound = peers.filter((peer) => !peer.diskFault && mayGetIn(peer));
    const earlier = sound.filter(
        ({ member, state, cloning }) => state === "OFFLINE" && !cloning && (member < self || diskFault),
    );
    const ahead =
        sound.find(({ joining }) => joining) ?? (queuedSeconds < earlier.length * turnSeconds ? earlier[0] : undefined);
    if (ahead) return { do: "nothing", state: `waiting for ${ahead.member} to join first` };
    // A pause after a failed join gives other members their turn, in case this one can never join.
    const pausing = failedJoinSeconds !== undefined && queuedSeconds < pauseAfterFailureSeconds;
    return pausing ? { do: "nothing", state: "could not join the group: see mysqld's log" } : undefined;
}

function decideJoin(seen: MysqlObservation, peers: Report<MysqlStatus>[]): MysqlStep {
    const lack = lackOfDonors(seen, peers);
    if (lack) return { do: "nothing", state: lack.why.replace("\n", " "), fault: lack.lasting ? lack.why : undefined };
    const group = groupToKeep(peers, seen.memberships);
    const seeds = peers.filter(({ member, serving }) => serving && (group?.includes(member) ?? true));
    const empty = seen.transactions === "" && !seen.initialMember;
    // Inside the group a member keeps all new transactions in memory until its clone ends, so it clones first.
    // If that has failed it joins, and Group Replication tries each donor, and then their logs.
    const donor = seen.cloneFailed ? undefined : donorToClone({ ...seen, empty }, seeds);
    if (donor) return { do: "clone", donor };
    const clone = empty && seeds.some((seed) => mayClone(seen.architecture, seed));
    return awaitTurn(seen, peers) ?? { do: "join", seeds: seeds.map(({ member }) => member), clone };
}

function decideOutsideGroup(seen: MysqlObservation): MysqlStep {
    const { self, memberships } = seen;
    // A peer whose volume is no longer the recorded one may be in a group that the cluster has abandoned.
    const peers = seen.peers.filter(({ member, volume }) => memberships[member]?.volume === volume);
    // A join while the group still lists the member's earlier process hangs for a minute before it fails.
    if (peers.some(({ serving, memberList }) => serving && memberList?.includes(self)))
        return { do: "nothing", state: "waiting for the group to notice that it has restarted" };
    if (peers.some(({ serving }) => serving)) return decideJoin(seen, peers);

    // A member that was expelled and whose volume has stalled stays in the state ERROR for as long as that lasts.
    const busy = peers
        .filter(
            ({ member, state = "OFFLINE" }) =>
                state !== "OFFLINE" && !(state === "ERROR" && memberships[member]?.phase === "behind"),
        )
        .map(({ member }) => member);
    if (busy.length > 0)
        return { do: "nothing", state: `waiting for ${busy.join(", ")} to serve or to leave the old group` };

    return decideRestart(seen, peers);
}
