import type { ObjectReference } from "kubernetes-types/core/v1";
import { type EventReason, events, type EventType } from "../../contract/events";
import type { Ports } from "../ports";

/** `pod` is the one that reports the Event. */
export function createEvent(
    { api, clock }: Pick<Ports, "api" | "clock">,
    involvedObject: ObjectReference,
    reason: EventReason,
    message: string,
    pod?: string,
    type: EventType = events[reason].type,
): Promise<void> {
    const now = clock.now().toISOString();
    return api.create("events", {
        metadata: { generateName: `${involvedObject.name}.` },
        involvedObject,
        type,
        reason,
        message,
        source: { component: "quorate", host: pod },
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
    });
}
