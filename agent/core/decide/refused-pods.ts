// What an update does about a member whose pod or claim a quota, a LimitRange or an admission policy refuses.
import type { MemberObservation, RolloutObservation, RolloutStep } from "./rollout-steps";

const seconds = {
    /** The StatefulSet controller creates a pod at once, unless it backs off, which it does for up to 16 minutes. */
    beforeRetry: 3,
    betweenRetries: 6,
    /** Once Kubernetes drops an object's Events, it lets one through every five minutes, which takes a new attempt. */
    betweenLateRetries: 30,
    /** Long enough for a quota to count a deleted pod as gone. */
    refused: 15,
    /** Kubernetes drops Events that repeat too often, so an old one may be all that there is. */
    refusedEarlier: 60,
};

/** Whether a member has had no pod for long enough to look for the reason. */
export const isOverdue = (missingSeconds: number): boolean => missingSeconds > seconds.beforeRetry;

function fixFor(reason: string, { record }: RolloutObservation): string {
    if (reason.includes("persistentvolumeclaims"))
        return `its claim is refused. Lower ${record ? "replicas" : "storage.size"}, or have the quota or policy changed.`;
    const fixes: [RegExp, string][] = [
        [/security context constraint|runAsUser|fsGroup/, "Set platformUserIds to true."],
        [/PriorityClass/i, "Correct scheduling.priorityClassName."],
        [
            /quota|\b(limits?|cpu|memory|ephemeral-storage)\b/i,
            "Change resources and agentResources, or the quota or LimitRange.",
        ],
    ];
    const other = "Meet the policy with labels, annotations, registry or a transform.";
    return `its pod is refused. ${fixes.find(([pattern]) => pattern.test(reason))?.[1] ?? other}`;
}

export function failOnRefusal(seen: RolloutObservation, members: MemberObservation[]): RolloutStep | undefined {
    for (const { name, missing } of members) {
        if (!missing || !isOverdue(missing.seconds)) continue;
        const { reason, current } = missing.refusal ?? {};
        if (reason && missing.seconds > (current ? seconds.refused : seconds.refusedEarlier)) {
            const source = current ? "Kubernetes says" : "Earlier, Kubernetes said";
            return { do: "fail", why: `${name}: ${fixFor(reason, seen)} ${source}: ${reason}` };
        }
        const pause = missing.seconds < seconds.refused ? seconds.betweenRetries : seconds.betweenLateRetries;
        if ((seen.sinceRetrySeconds ?? Infinity) > pause) return { do: "retry-creation" };
    }
    return undefined;
}
