// What a member's sidecar does for a take-over, before all that it does in any cluster.
import type { EtcdObservation, EtcdStep } from "../observation";

/** Members ask one after another, since two transfers at once can split the vote. */
const turnSeconds = 3;

export function decideInTakeOver(seen: EtcdObservation): EtcdStep | undefined {
    const { takeOver, server } = seen;
    if (!takeOver || seen.recovery.asked) return undefined;
    const { phase, fromOld, oldLeader, unlisted } = takeOver;
    if (phase === "abandoning" || phase === "abandoned") return { do: "nothing", state: "leaving the old cluster" };
    if (seen.disk.fault) return undefined;
    // Once they are being removed, old members may start an empty cluster, which has the same id and lists no new member.
    if (phase === "joining" && fromOld && !fromOld.entry) {
        const why = "it was taken off the member list, as the old chart's hooks or operator do unless they are stopped";
        return { do: "set-data-aside", why };
    }
    if (!server?.hasLeader) return undefined;
    if (server.learner) {
        // etcd itself promotes at 90% of the leader's log, which in a long log is far behind.
        const target = fromOld?.revisionBefore;
        const caughtUp = target !== undefined && server.revision >= target;
        return caughtUp && fromOld?.entry?.id === server.id ? { do: "ask-for-promotion", id: server.id } : undefined;
    }
    if (!seen.started) return undefined;
    if (unlisted) return { do: "update-peer-url", ...unlisted };
    const turn = seen.voters
        .filter((voter) => seen.ready.includes(voter))
        .toSorted()
        .indexOf(seen.self);
    if (oldLeader && turn >= 0 && oldLeader.seconds >= 1 + turn * turnSeconds)
        return { do: "take-old-leadership", from: oldLeader.member, id: server.id };
    return undefined;
}
