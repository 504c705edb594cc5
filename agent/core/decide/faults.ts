import { explainCrash } from "../kubernetes/pods";
import { hasGivenUp } from "../record";
import {
    type MemberObservation,
    reasonToRestart,
    type RolloutObservation,
    type RolloutPolicy,
    type RolloutStep,
    timeouts,
} from "./rollout-steps";

function faultOf(seen: RolloutObservation, member: MemberObservation, policy: RolloutPolicy): string | undefined {
    const { pod, report, faultSeconds } = member;
    if (!pod || pod.terminating) return undefined;
    // A member whose data a recovery has given up is about to restart without it.
    if (report && hasGivenUp(seen.record, member.name, report.volume)) return undefined;
    // A member that has yet to get this update's spec, or its pod template, may be cured by it.
    if (report?.fault && report.revision === seen.spec.revision && !reasonToRestart(seen, member)) return report.fault;
    const { fault, crashing } = pod;
    if (!fault || faultSeconds <= timeouts.faultSeconds) return undefined;
    if (!crashing) return fault;
    const runsServer = crashing.container === seen.spec.engine;
    return explainCrash(fault, crashing, runsServer ? policy.optionsArgument : undefined);
}

/** Fails the update on the first member that will not serve without a change. */
export function failOnFault(
    seen: RolloutObservation,
    members: MemberObservation[],
    policy: RolloutPolicy,
): RolloutStep | undefined {
    for (const member of members) {
        const fault = faultOf(seen, member, policy);
        if (fault) return { do: "fail", why: `${member.name}: ${fault}` };
    }
    return undefined;
}
