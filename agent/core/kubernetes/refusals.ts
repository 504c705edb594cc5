// Why Kubernetes does not create an object. A controller that is refused says so only in a Warning Event.
import type { Event } from "kubernetes-types/core/v1";

export const timeOf = ({ lastTimestamp, eventTime }: Event): number => Date.parse(lastTimestamp ?? eventTime ?? "");

/** Of two in the same second, the one that was written later. */
export function latestOf(events: Event[]): Event | undefined {
    const version = ({ metadata }: Event): number => Number(metadata.resourceVersion);
    return events.toSorted((a, b) => timeOf(a) - timeOf(b) || version(a) - version(b)).at(-1);
}

/** The API server's answer, without the controller's words around it and the name of the pod that it tried. */
export function refusalIn({ message = "" }: Event): string {
    return message
        .replace(/^\(combined from similar events\): /, "")
        .replace(/^(create .*? failed error|Error creating( job)?|ephemeral volume \S+): /i, "")
        .replace(/^(failed to )?create PVC \S+: /, "")
        .replace(/^pods? "[^"]*" is (forbidden|invalid): /i, "");
}

/**
 * Why the StatefulSet controller has not created that member's pod or claim since `sinceMs`. Kubernetes drops an object's
 * Events after a burst of 25, so the last reason for any member may be all that there is.
 */
export function refusalOfMember(
    events: Event[],
    member: string,
    sinceMs: number,
): { reason: string; current: boolean } | undefined {
    const own = events.filter(
        (event) => timeOf(event) >= sinceMs && event.message?.includes(` Pod ${member} in StatefulSet `),
    );
    const current = own.length > 0;
    const last = latestOf(current ? own : events);
    return last && { reason: refusalIn(last), current };
}
