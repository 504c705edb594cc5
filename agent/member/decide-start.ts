import type { Start } from "../cluster/engine";
import { type ClusterRecord, newestCopy, type Seat, type VolumeNote } from "../cluster/record";
import { isOlder } from "../cluster/versions";
import type { Marker } from "./volume";

export interface StartObservation {
    self: string;
    /** The members that the description asks for. */
    described: string[];
    version: string;
    marker?: Marker;
    holdsData: boolean;
    foreignFiles: string[];
    record?: ClusterRecord;
    /** By member, for each claim that exists: undefined where its member has not written on it. */
    notes: Record<string, VolumeNote | undefined>;
    /** Whether a majority of the other members is known to serve. */
    othersServe: boolean;
    /** The `restoreKey` of the data that a new cluster is to begin with. */
    restore?: string;
}

export type StartStep =
    | { do: "refuse"; why: string }
    | { do: "wait"; why: string }
    | { do: "renew-volume"; why?: string }
    | { do: "write-note" }
    | { do: "found"; founders: Record<string, string>; restored?: string }
    | { do: "await-delivery" }
    | { do: "adopt-delivery" }
    | { do: "restore-record"; record: ClusterRecord }
    | { do: "take-seat"; seat: Seat }
    | { do: "start"; start: Start };

const keepOrDelete = "Nothing was changed. Use another cluster name, or delete the claim if its data is not needed.";

/** The next step of a member that is about to start. */
export function decideStart(seen: StartObservation): StartStep {
    const { self, marker, record, holdsData } = seen;
    if (!marker) {
        if (seen.foreignFiles.length === 0) return { do: "renew-volume" };
        const files = seen.foreignFiles.slice(0, 5).join(", ");
        return {
            do: "refuse",
            why: `The volume of ${self} holds files that Quorate did not write (${files}). ${keepOrDelete}`,
        };
    }
    if (marker.member !== self) {
        return { do: "refuse", why: `The volume of ${self} belongs to the member ${marker.member}. ${keepOrDelete}` };
    }
    if (holdsData && record && marker.record?.id !== record.id) {
        return { do: "refuse", why: `The volume of ${self} holds the data of another cluster. ${keepOrDelete}` };
    }
    if (marker.started && !holdsData) return { do: "renew-volume", why: "its data is gone" };

    const note = seen.notes[self];
    if (
        note?.volume !== marker.volume ||
        note.holdsData !== holdsData ||
        note.record?.serial !== marker.record?.serial
    ) {
        return { do: "write-note" };
    }
    const copies = Object.values(seen.notes).map((other) => other?.record);
    if (!record) return decideWithoutRecord(seen, copies);
    const newest = newestCopy(copies.filter((copy) => copy?.id === record.id));
    if (newest && newest.serial > record.serial) return { do: "restore-record", record: newest };
    return decideForSeat(seen, marker, record);
}

function decideWithoutRecord(seen: StartObservation, copies: (ClusterRecord | undefined)[]): StartStep {
    const { self, described, notes, marker, restore } = seen;
    const newest = newestCopy(copies);
    if (newest) return { do: "restore-record", record: newest };
    const used = Object.keys(notes).filter((member) => notes[member]?.record ?? notes[member]?.holdsData);
    if (used.length > 0) {
        return { do: "refuse", why: `The volumes of ${used.join(", ")} are not all of one cluster. ${keepOrDelete}` };
    }
    // A member that has not looked at its volume may yet find data there.
    const silent = described.filter((member) => !notes[member]);
    if (silent.length > 0) return { do: "wait", why: `waiting for ${silent.join(", ")} to report an empty volume` };
    if (restore) {
        if (self !== described[0]) return { do: "wait", why: `waiting for ${described[0]} to be restored` };
        // The others join afterwards, and copy its data as any new member does.
        return marker?.delivered === restore
            ? { do: "found", founders: { [self]: marker.volume }, restored: restore }
            : { do: "await-delivery" };
    }
    return {
        do: "found",
        founders: Object.fromEntries(described.map((member) => [member, notes[member]?.volume ?? ""])),
    };
}

function decideForSeat(seen: StartObservation, marker: Marker, record: ClusterRecord): StartStep {
    const { self, holdsData, othersServe } = seen;
    const seat = record.seats[self];
    // Until it has been expelled the others may need its vote, even to expel it.
    if (!seat && holdsData && record.leaving === marker.volume) return { do: "start", start: "resume" };
    if (!seat) return { do: "wait", why: "waiting for an update to make this pod a member" };
    if (record.version && isOlder(seen.version, record.version)) {
        return {
            do: "refuse",
            why: `version is ${seen.version}, but the data was written by ${record.version}. Set version back.`,
        };
    }

    if (seat.volume === marker.volume) {
        if (marker.condemned && othersServe) return { do: "renew-volume", why: marker.condemned };
        if (holdsData) return { do: "start", start: record.recoveringFrom === self ? "recover" : "resume" };
        if (record.founders[self] === marker.volume)
            return record.restored ? { do: "adopt-delivery" } : { do: "start", start: "found" };
    }
    // From here on the member has nothing to contribute, and takes its data from a cluster that serves.
    if (!othersServe || record.recoveringFrom) {
        const others = Object.keys(record.seats).filter((member) => member !== self);
        const whom = others.length > 0 ? `a majority of ${others.join(", ")} to serve, or for ` : "";
        return { do: "wait", why: `has no current data, and is waiting for ${whom}triggers.recover` };
    }
    if (seat.volume === marker.volume) return { do: "start", start: "join" };
    if (holdsData) return { do: "renew-volume", why: "it left the cluster after this data was written" };
    return {
        do: "take-seat",
        seat: { volume: marker.volume, standing: seat.standing === "joining" ? "joining" : "rebuilding" },
    };
}
