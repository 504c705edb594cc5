// A member that runs but is not sound must not stay the leader, nor keep its clients waiting.
import { type EtcdObservation, type EtcdStep, othersHoldQuorum, type Server, successorOf } from "./observation";

/** Longer than an election or a sidecar's restart, each of which makes a sound leader unready for a moment. */
const unreadyLeaderSeconds = 8;
/** Followers ask one after another, since two transfers at once can split the vote. */
const turnSeconds = 3;

export function decideOnDiskFault(seen: EtcdObservation): EtcdStep | undefined {
    const { disk, server } = seen;
    if (!disk.fault) return undefined;
    const why = `its disk is ${disk.fault}`;
    const to = server?.leader ? successorOf(seen) : undefined;
    if (to) return { do: "transfer-leadership", to, why };
    // etcd exits when a write fails, which moves its clients.
    if (disk.fault !== "stalled") return undefined;
    // A stalled etcd still answers its clients' keepalive pings, so only a stop moves them to another member.
    const holdsClients = !server && seen.hasAnswered && !seen.crash;
    const peers = seen.peers.filter(({ diskFault }) => diskFault !== "stalled");
    if (holdsClients && othersHoldQuorum({ ...seen, peers })) return { do: "restart-pod", why };
    return { do: "nothing", state: "waiting for its stalled disk" };
}

/** The leader's own sidecar may be the fault, so a follower acts. */
export function replaceUnreadyLeader(seen: EtcdObservation, { id }: Server): EtcdStep | undefined {
    const { unreadyLeader, ready, voters, self, disk } = seen;
    const turn = voters
        .filter((voter) => ready.includes(voter))
        .toSorted()
        .indexOf(self);
    if (!unreadyLeader || turn < 0 || disk.fault) return undefined;
    const due = unreadyLeader.seconds >= unreadyLeaderSeconds + turn * turnSeconds;
    return due ? { do: "take-leadership", from: unreadyLeader.member, id } : undefined;
}
