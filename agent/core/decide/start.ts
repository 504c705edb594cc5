import { type ClusterRecord, type Marker, type Membership, newestCopy, type VolumeInfo } from "../record";
import { isOlder } from "../versions";

/** How a member comes to have its data. */
export type Start = "bootstrap" | "resume" | "join" | "recover";

export interface StartObservation {
    self: string;
    /** The members that the spec asks for. */
    desired: string[];
    version: string;
    marker?: Marker;
    holdsData: boolean;
    foreignFiles: string[];
    record?: ClusterRecord;
    /** What each existing claim says of its volume, by member: undefined until that member has written on it. */
    volumes: Record<string, VolumeInfo | undefined>;
    /** Whether a majority of the other members is known to serve. */
    othersServe: boolean;
    /** The `restoreKey` of the data that a new cluster is to begin with. */
    restore?: string;
    /** Whether a new cluster is to join one that runs already. */
    takesOver?: boolean;
}

export type StartStep =
    | { do: "fail"; why: string }
    | { do: "wait"; why: string }
    | { do: "renew-volume"; why?: string }
    | { do: "write-volume-info" }
    | { do: "bootstrap"; initialMembers: Record<string, string>; restored?: string }
    | { do: "await-restore" }
    | { do: "await-checks" }
    | { do: "adopt-restore" }
    | { do: "restore-record"; record: ClusterRecord }
    | { do: "bind-volume"; membership: Membership }
    | { do: "start"; start: Start };

const keepOrDelete = "Nothing was changed. Use another cluster name, or delete the claim if its data is not needed.";

/** The next step of a member that is about to start. */
export function decideStart(seen: StartObservation): StartStep {
    const { self, marker, record, holdsData } = seen;
    if (!marker) {
        if (seen.foreignFiles.length === 0) return { do: "renew-volume" };
        const files = seen.foreignFiles.slice(0, 5).join(", ");
        return {
            do: "fail",
            why: `The volume of ${self} holds files that Quorate did not write (${files}). ${keepOrDelete}`,
        };
    }
    if (marker.member !== self) {
        return { do: "fail", why: `The volume of ${self} belongs to the member ${marker.member}. ${keepOrDelete}` };
    }
    if (holdsData && record && marker.record?.id !== record.id) {
        return { do: "fail", why: `The volume of ${self} holds the data of another cluster. ${keepOrDelete}` };
    }
    if (marker.started && !holdsData) return { do: "renew-volume", why: "its data is gone" };

    const volumeInfo = seen.volumes[self];
    if (
        volumeInfo?.volume !== marker.volume ||
        volumeInfo.holdsData !== holdsData ||
        volumeInfo.record?.serial !== marker.record?.serial
    ) {
        return { do: "write-volume-info" };
    }
    const copies = Object.values(seen.volumes).map((other) => other?.record);
    if (!record) return decideWithoutRecord(seen, copies);
    const newest = newestCopy(copies.filter((copy) => copy?.id === record.id));
    if (newest && newest.serial > record.serial) return { do: "restore-record", record: newest };
    return decideForMembership(seen, marker, record);
}

function decideWithoutRecord(seen: StartObservation, copies: (ClusterRecord | undefined)[]): StartStep {
    const { self, desired, volumes, marker, restore } = seen;
    const newest = newestCopy(copies);
    if (newest) return { do: "restore-record", record: newest };
    const used = Object.keys(volumes).filter((member) => volumes[member]?.record ?? volumes[member]?.holdsData);
    if (used.length > 0) {
        return { do: "fail", why: `The volumes of ${used.join(", ")} are not all of one cluster. ${keepOrDelete}` };
    }
    // The update's Job writes the record, once its checks have passed.
    if (seen.takesOver) return { do: "await-checks" };
    // A member that has not looked at its volume may yet find data there.
    const silent = desired.filter((member) => !volumes[member]);
    if (silent.length > 0) return { do: "wait", why: `waiting for ${silent.join(", ")} to report an empty volume` };
    if (restore) {
        if (self !== desired[0]) return { do: "wait", why: `waiting for ${desired[0]} to be restored` };
        // The other members join afterwards, and copy the first one's data as any new member does.
        return marker?.delivered === restore
            ? { do: "bootstrap", initialMembers: { [self]: marker.volume }, restored: restore }
            : { do: "await-restore" };
    }
    return {
        do: "bootstrap",
        initialMembers: Object.fromEntries(desired.map((member) => [member, volumes[member]?.volume ?? ""])),
    };
}

function decideForMembership(seen: StartObservation, marker: Marker, record: ClusterRecord): StartStep {
    const { self, holdsData, othersServe } = seen;
    const membership = record.memberships[self];
    if (record.takeOver?.phase === "abandoned") return { do: "await-checks" };
    // A removed member keeps running until it is off the server's member list, since the removal may need its vote.
    if (!membership && holdsData && record.leaving === marker.volume) return { do: "start", start: "resume" };
    if (!membership) return { do: "wait", why: "waiting for an update to make this pod a member" };
    if (membership.lostClaim) return { do: "wait", why: "waiting for the leader to replace its lost claim" };
    if (record.version && isOlder(seen.version, record.version)) {
        return {
            do: "fail",
            why: `version is ${seen.version}, but the data was written by ${record.version}. Set version back.`,
        };
    }

    if (membership.volume === marker.volume) {
        if (marker.setAsideReason && othersServe) return { do: "renew-volume", why: marker.setAsideReason };
        if (holdsData) return { do: "start", start: record.recoveringFrom === self ? "recover" : "resume" };
        if (record.initialMembers[self] === marker.volume)
            return record.restored ? { do: "adopt-restore" } : { do: "start", start: "bootstrap" };
    }
    // From here on the member has nothing to contribute, and takes its data from a cluster that serves.
    if (record.takeOver?.phase === "abandoning") return { do: "wait", why: "the take-over is being abandoned" };
    if (!othersServe || record.recoveringFrom) {
        const others = Object.keys(record.memberships).filter((member) => member !== self);
        const whom = others.length > 0 ? `a majority of ${others.join(", ")} to serve, or for ` : "";
        return { do: "wait", why: `has no current data, and is waiting for ${whom}triggers.recover` };
    }
    if (membership.volume === marker.volume) return { do: "start", start: "join" };
    if (holdsData) return { do: "renew-volume", why: "it left the cluster after this data was written" };
    return {
        do: "bind-volume",
        membership: { volume: marker.volume, phase: membership.phase === "joining" ? "joining" : "rebuilding" },
    };
}
