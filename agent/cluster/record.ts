// What the agents know of a cluster that no single volume can tell: that it was founded, and who its members are.
// It is stored in the state ConfigMap, on every claim and on every volume, so later releases must keep reading it.
import type { Description, RestorePlan } from "../description";
import { fingerprint } from "../files";

export interface Seat {
    /** The only volume that may run as this member. */
    volume?: string;
    /**
     * - joining: has never served, so no majority counts it.
     * - rebuilding: counts, but lost its data and has not caught up.
     * - established: counts, and its volume holds the data.
     */
    standing: "joining" | "rebuilding" | "established";
}

export interface ClusterRecord {
    format: 1;
    id: string;
    /** Rises with each change, so that the newest of several copies is known. */
    serial: number;
    foundedAt: string;
    /** The first members, and the volumes with which they were founded. */
    founders: Record<string, string>;
    seats: Record<string, Seat>;
    /** The volume of a member that has lost its seat, and may still run until the server no longer counts it. */
    leaving?: string;
    /** The minor version that all members have served with. */
    version?: string;
    /** The minor version that the cluster has been checked and prepared for. */
    upgradingTo?: string;
    /** The last `triggers.recover` that was honoured. */
    recovered?: string;
    /** The member from whose data the cluster is to restart without a majority. */
    recoveringFrom?: string;
    /** How many recoveries there have been. Each may have taken writes back. */
    recoveries?: number;
    /** The `restoreKey` of the data with which the cluster was founded. */
    restored?: string;
    /** The size that every volume had when an update last succeeded. */
    storage?: { size: string; bytes: number };
}

/** What a member writes on its claim, for others to read while its pod is away. */
export interface VolumeNote {
    volume: string;
    holdsData: boolean;
    record?: ClusterRecord;
}

/** Names the data that a restore asks for, whatever the way to the store. */
export function restoreKey({ cluster, backup, file, until }: RestorePlan): string {
    return fingerprint(JSON.stringify(file ? [file] : [cluster, backup, until]));
}

export function foundingRecord(id: string, founders: Record<string, string>, description: Description): ClusterRecord {
    const seats = Object.entries(founders).map(([member, volume]): [string, Seat] => [
        member,
        { volume, standing: "established" },
    ]);
    return {
        format: 1,
        id,
        serial: 0,
        foundedAt: new Date().toISOString(),
        founders,
        seats: Object.fromEntries(seats),
        recovered: description.triggers.recover,
    };
}

export function withSeat(record: ClusterRecord, member: string, seat: Seat | undefined): ClusterRecord {
    const seats = { ...record.seats };
    if (seat) seats[member] = seat;
    else delete seats[member];
    return { ...record, seats };
}

/** The members of which a majority is needed. */
export function votersOf(seats: Record<string, Seat>): string[] {
    return Object.keys(seats).filter((member) => seats[member]?.standing !== "joining");
}

export function isMajority(count: number, of: number): boolean {
    return count * 2 > of;
}

/** The newest copy, or undefined if there is none or they are of different clusters. */
export function newestCopy(copies: (ClusterRecord | undefined)[]): ClusterRecord | undefined {
    const present = copies.filter((copy) => copy !== undefined);
    if (new Set(present.map(({ id }) => id)).size > 1) return undefined;
    return present.toSorted((a, b) => b.serial - a.serial)[0];
}
