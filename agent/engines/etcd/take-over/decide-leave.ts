// The order in which the cluster's own members leave the old cluster.
import { isMajority } from "../../../core/record";

export interface Listed {
    id: string;
    name: string;
    old: boolean;
    learner: boolean;
    serving: boolean;
    leader: boolean;
}

export type LeaveStep = { do: "finish" } | { do: "wait"; why: string } | { do: "remove"; member: Listed };

/** For the leader to transfer the leadership, which spares the old members an election. */
const transferSeconds = 4;

const holdsQuorum = (voters: Listed[]): boolean =>
    isMajority(voters.filter(({ serving }) => serving).length, voters.length);

/** `leadingSeconds` is for how long the only own member that is left has led. */
export function decideLeave(listed: Listed[], leadingSeconds: number): LeaveStep {
    // Those that serve go last, since the removal of the others may need their votes.
    const rank = ({ serving, leader }: Listed): number => Number(serving) + Number(leader);
    const [next] = listed.filter(({ old }) => !old).toSorted((a, b) => rank(a) - rank(b) || a.id.localeCompare(b.id));
    if (!next) return { do: "finish" };
    if (next.learner) return { do: "remove", member: next };
    const oldVoters = listed.filter(({ old, learner }) => old && !learner);
    if (!holdsQuorum(oldVoters)) {
        const down = oldVoters.filter(({ serving }) => !serving).map(({ name }) => name);
        const why =
            down.length > 0
                ? `waiting for ${down.join(", ")}, without which the old members have no quorum`
                : "no old member is left to go back to";
        return { do: "wait", why };
    }
    if (next.leader && leadingSeconds < transferSeconds)
        return { do: "wait", why: `waiting for ${next.name} to transfer the leadership` };
    return { do: "remove", member: next };
}
