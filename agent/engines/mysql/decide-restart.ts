// Which member starts the group again, once all have left it.
import { holdsItsData, isMajority, type Membership, votersOf } from "../../core/record";
import type { Report } from "../../core/report";
import { containsAll } from "./gtids";

export interface RestartObservation {
    self: string;
    memberships: Record<string, Membership>;
    /** The member's own GTID set. */
    transactions: string;
    /** Members whose claims show that their recorded volume is gone. */
    lost: string[];
}

export function decideRestart(
    { self, memberships, transactions, lost }: RestartObservation,
    peers: Report[],
): { do: "bootstrap" } | { do: "nothing"; state: string } {
    const wait = (state: string): { do: "nothing"; state: string } => ({ do: "nothing", state });
    const voters = votersOf(memberships);
    const intact = voters.filter((voter) => holdsItsData(memberships[voter]) && !lost.includes(voter));
    if (!isMajority(intact.length, voters.length))
        return wait("most members have lost their data, so the group waits for triggers.recover");

    const positions = new Map([
        [self, transactions],
        ...peers.map(({ member, position }) => [member, position] as const),
    ]);
    const answering = intact.filter((member) => positions.get(member) !== undefined);
    const isBehind = (member: string): boolean => memberships[member]?.phase === "behind";
    // The last member to leave a group may hold writes that no other has, so a majority's GTID sets are not enough.
    // A member that is behind holds none that the established ones lack, as long as those still have their volumes.
    const maySkip = !lost.some((member) => !isBehind(member)) && isMajority(answering.length, voters.length);
    const silent = intact.filter((member) => !answering.includes(member) && !(maySkip && isBehind(member)));
    if (silent.length > 0) return wait(`the group is down, and waits for ${silent.join(", ")} or for triggers.recover`);

    const setOf = (member: string): string => positions.get(member) ?? "";
    const best = answering
        .toSorted()
        .toSorted((a, b) => Number(isBehind(a)) - Number(isBehind(b)))
        .find((member) => answering.every((other) => containsAll(setOf(member), setOf(other))));
    if (!best) return wait("the members' transactions conflict, so the group waits for triggers.recover");
    return best === self ? { do: "bootstrap" } : wait(`waiting for ${best} to start the group`);
}
