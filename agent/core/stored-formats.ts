// The record, a claim's annotation and a volume's marker as they are stored. Their keys are released, and some differ
// from the names in the code. Unknown keys pass through, so that an older agent keeps what a newer one wrote.
import type { ClusterRecord, Marker, Membership, VolumeInfo } from "./record";

/** A member that is behind is stored as rebuilding, which is the safe reading for an agent that lacks the word. */
type StoredMembership = Omit<Membership, "phase"> & { standing: Exclude<Membership["phase"], "behind">; behind?: true };

type StoredRecord = Omit<ClusterRecord, "bootstrappedAt" | "initialMembers" | "memberships"> & {
    foundedAt: string;
    founders: Record<string, string>;
    seats: Record<string, StoredMembership>;
};

type StoredVolumeInfo = Omit<VolumeInfo, "record"> & { record?: StoredRecord };

type StoredMarker = Omit<Marker, "setAsideReason" | "record"> & { condemned?: string; record?: StoredRecord };

function mapValues<From, To>(values: Record<string, From>, map: (value: From) => To): Record<string, To> {
    return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, map(value)]));
}

function toStored({ bootstrappedAt, initialMembers, memberships, ...rest }: ClusterRecord): StoredRecord {
    const seats = mapValues(memberships, ({ phase, ...others }): StoredMembership =>
        phase === "behind" ? { ...others, standing: "rebuilding", behind: true } : { ...others, standing: phase },
    );
    return { ...rest, foundedAt: bootstrappedAt, founders: initialMembers, seats };
}

function fromStored({ foundedAt, founders, seats, ...rest }: StoredRecord): ClusterRecord {
    const memberships = mapValues(seats, ({ standing, behind, ...others }): Membership => ({
        ...others,
        phase: behind && standing === "rebuilding" ? "behind" : standing,
    }));
    return { ...rest, bootstrappedAt: foundedAt, initialMembers: founders, memberships };
}

export const encodeRecord = (record: ClusterRecord): string => JSON.stringify(toStored(record));

export const decodeRecord = (text: string): ClusterRecord => fromStored(JSON.parse(text) as StoredRecord);

export function encodeVolumeInfo({ record, ...rest }: VolumeInfo): string {
    return JSON.stringify({ ...rest, record: record && toStored(record) } satisfies StoredVolumeInfo);
}

export function decodeVolumeInfo(text: string): VolumeInfo {
    const { record, ...rest } = JSON.parse(text) as StoredVolumeInfo;
    return { ...rest, ...(record && { record: fromStored(record) }) };
}

export function encodeMarker({ setAsideReason, record, ...rest }: Marker): string {
    const stored: StoredMarker = { ...rest, condemned: setAsideReason, record: record && toStored(record) };
    return JSON.stringify(stored);
}

export function decodeMarker(text: string): Marker {
    const { condemned, record, ...rest } = JSON.parse(text) as StoredMarker;
    return { ...rest, ...(condemned && { setAsideReason: condemned }), ...(record && { record: fromStored(record) }) };
}
