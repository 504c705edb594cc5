import { TerminalError } from "../../agent/core/errors";
import { isReady, revisionOf } from "../../agent/core/kubernetes/pods";
import { suggest } from "../cluster";
import { tell } from "../output";
import type { Agents, Seen } from "./agents";
import { leaderIn, mayServe, type Reports } from "./decide";

/** A server or a sidecar that hangs would use all of the usual grace period. */
export const silentGraceSeconds = 15;

export interface Stop {
    /** As in "Cannot restart". */
    verb: string;
    against(seen: Reports, member: string): string | undefined;
    act(seen: Seen): Promise<void>;
}

export function refuseIfUnsafe(seen: Seen, member: string, stop: Pick<Stop, "verb" | "against">): void {
    const why = stop.against(seen, member);
    if (why)
        throw new TerminalError(
            `Cannot ${stop.verb} ${member}, as ${why}. Nothing was changed. See: ${suggest(seen, "status")}`,
        );
}

/** Takes the leadership off the member, and then acts. Returns what was seen just before that. */
export async function stopMember(agents: Agents, first: Seen, member: string, stop: Stop): Promise<Seen> {
    async function checkAndAct(observed: Seen): Promise<Seen> {
        let seen = observed;
        refuseIfUnsafe(seen, member, stop);
        if (leaderIn(seen)?.member === member && !seen.spec.spread) {
            await agents.moveLeadership(seen);
            seen = await agents.observe();
            refuseIfUnsafe(seen, member, stop);
        }
        const pod = seen.pods.get(member);
        if (pod && revisionOf(pod) !== seen.statefulSet.status?.updateRevision)
            tell(`${member} gets the pod template of an update that has not reached it yet.`);
        await stop.act(seen);
        return seen;
    }
    // An update that waits for a broken member holds the Lease, and must not keep its repair out.
    const isOut = !mayServe(first, member) || (!first.reports.has(member) && !isReady(first.pods.get(member)));
    return isOut ? checkAndAct(first) : agents.exclusively(checkAndAct);
}
