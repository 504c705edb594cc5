import type { VolumeInfo } from "../record";
import { type MemberObservation, type RolloutObservation, type RolloutStep, timeouts } from "./rollout-steps";

/** A CSI driver that expands volumes in use needs a minute at most. Others expand them at the next mount. */
const remountSeconds = 120;

export function refuseStorage(
    { spec, record }: RolloutObservation,
    members: MemberObservation[],
): RolloutStep | undefined {
    const { size, bytes, className } = spec.storage;
    if (record?.storage && bytes < record.storage.bytes) {
        const why = `storage.size is ${size}, but the volumes have ${record.storage.size} and cannot shrink. Set it back.`;
        return { do: "fail", why };
    }
    for (const { name, claim } of members) {
        if (claim && className !== undefined && claim.className !== className) {
            const why = `storage.className is "${className}", but the claim of ${name} has "${claim.className}", and a claim cannot change its class. Set it back.`;
            return { do: "fail", why };
        }
    }
    return undefined;
}

/** Whether its member has looked at the volume, and found nothing there. */
export const isUnused = (info: VolumeInfo | undefined): boolean => info?.holdsData === false && !info.record;

/**
 * Whether the claims may be deleted before the bootstrap, to be made again with corrected `storage`. Bound ones go only
 * if they are unused and another member has no claim, as when they fill a storage quota.
 */
export function claimsCanGo({ spec, members }: RolloutObservation): boolean {
    const lacking = members.slice(0, spec.replicas).some(({ claim }) => !claim);
    return members.every(({ claim, volumeInfo }) => !claim?.bound || (lacking && isUnused(volumeInfo)));
}

/** Claims are expanded whether or not the members serve, since a full disk may be why they do not. */
export function growClaims({ spec }: RolloutObservation, members: MemberObservation[]): RolloutStep | undefined {
    const small = members.find(({ claim }) => claim?.bound && claim.bytes < spec.storage.bytes);
    return small && { do: "grow-claim", member: small.name };
}

/** Expansion comes before any restart, which would give a member a quota that its volume cannot hold yet. */
export function awaitGrowth({ spec }: RolloutObservation, members: MemberObservation[]): RolloutStep | undefined {
    const { size, bytes } = spec.storage;
    const growing = members.filter(({ claim }) => (claim?.capacity ?? bytes) < bytes);
    const failed = growing.find(({ claim }) => claim?.growthFailure);
    if (failed) {
        const why = `storage.size is ${size}, but the volume of ${failed.name} cannot grow: ${failed.claim?.growthFailure}. Set it back.`;
        return { do: "fail", why };
    }
    const unmounted = growing.find(({ claim }) => (claim?.remountSeconds ?? 0) > remountSeconds);
    if (unmounted) {
        const why = "its volume grows only when it is mounted again";
        return { do: "restart", member: unmounted.name, why, alone: members.length < 3 };
    }
    const [first] = growing;
    return (
        first && { do: "wait", why: `waiting for the volume of ${first.name} to grow to ${size}`, member: first.name }
    );
}

/** A member whose volume is full may serve only once that has grown, so its expansion cannot wait for it to serve. */
export function finishGrowthOfStopped(seen: RolloutObservation, members: MemberObservation[]): RolloutStep | undefined {
    const stopped = members.filter(
        ({ pod, notServingSeconds }) => pod && !pod.terminating && notServingSeconds > timeouts.unreadySeconds,
    );
    const step = awaitGrowth(seen, stopped);
    if (step?.do === "restart") return { do: "replace-pod", member: step.member, why: step.why };
    return step?.do === "fail" ? step : undefined;
}
