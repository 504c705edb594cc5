// The cluster record: what no single volume can tell, namely that the cluster was bootstrapped and who its members are.
// It is kept in the state ConfigMap, on every claim and on every volume, in the format of `stored-formats.ts`.
import type { RestoreSpec } from "../contract/backup";
import type { AppliedRecord } from "../contract/record";
import type { ClusterSpec } from "../contract/spec";
import { fingerprint } from "./fingerprint";
import type { Report } from "./report";

export interface Membership {
    /** The id of the only volume that may run as this member. */
    volume?: string;
    /** The uid of a claim that was given up with its node. No volume runs as this member until that claim is gone. */
    lostClaim?: string;
    /**
     * - joining: has never served, so no majority counts it.
     * - rebuilding: counts, but lost its data and has not caught up.
     * - established: counts, and its volume holds the data.
     * - behind: the same, but it was absent while the others went on, so it holds no write that they lack.
     */
    phase: "joining" | "rebuilding" | "established" | "behind";
}

export interface ClusterRecord extends AppliedRecord {
    format: 1;
    id: string;
    /** Rises with each change, so that the newest of several copies is known. */
    serial: number;
    bootstrappedAt: string;
    /** The members that the cluster was bootstrapped with, and the ids of their volumes then. */
    initialMembers: Record<string, string>;
    memberships: Record<string, Membership>;
    /** The volume of a removed member, which may still run until it is off the server's own member list. */
    leaving?: string;
    /** The minor version that the cluster has been checked and prepared for. */
    upgradingTo?: string;
    /** The last `triggers.recover` that was honoured. */
    recovered?: string;
    /** The last `triggers.forcePromotion` that was honoured, or passed over. */
    forcedPromotion?: string;
    /** The member from whose data the cluster is to restart without a majority. */
    recoveringFrom?: string;
    /** How many recoveries there have been. Each may have taken writes back. */
    recoveries?: number;
    /** The `restoreKey` of the data that the cluster was bootstrapped from. */
    restored?: string;
    /** The `restoreKey` of the last `restore.into` that was honoured. */
    restoredInto?: string;
}

/** What a member writes on its claim, for others to read while its pod is away. */
export interface VolumeInfo {
    volume: string;
    holdsData: boolean;
    record?: ClusterRecord;
}

/** The agent's own file on a volume. */
export interface Marker {
    format: 1;
    member: string;
    /** The volume's id. It names this generation of the member's data, and changes whenever that data is gone. */
    volume: string;
    /** Set once the server has run on the data, after which missing data is lost data. */
    started?: boolean;
    /** Why the sidecar wants the data set aside at the pod's next start. */
    setAsideReason?: string;
    /** Set while the sidecar wants the server to defragment at the pod's next start. */
    defragment?: boolean;
    /** The `restoreKey` of the complete data that waits in `incoming/`. */
    delivered?: string;
    /** The `historyOf` the last record that listed this volume. `record` moves on after the member has been dropped. */
    history?: string;
    /** The history in which the file in `snapshots/` was saved. */
    snapshotHistory?: string;
    record?: ClusterRecord;
}

/** Names the data that a restore asks for, whichever endpoint and credentials lead to the store. */
export function restoreKey({ cluster, backup, file, database, until, databases, tables, into }: RestoreSpec): string {
    const source = file ? [file, ...(database ? [database] : [])] : [cluster, backup, until];
    const part = (databases ?? tables) ? [databases?.toSorted(), tables?.toSorted(), into] : [];
    return fingerprint(JSON.stringify([...source, ...part]));
}

/** Stands for the `restoreKey` in a cluster whose spec `initializes`. */
export const initializedKey = "initialized";

/** Names the data that the update's Job brings a new cluster, if it brings any. */
export function firstDataKey({ restore, initializes }: ClusterSpec): string | undefined {
    return restore ? restoreKey(restore) : initializes && initializedKey;
}

/**
 * A name for the cluster's history. It changes when a recovery may have taken writes back, after which the same GTID
 * can mean another transaction.
 */
export function historyOf({ id, bootstrappedAt, recoveries = 0 }: ClusterRecord): string {
    return fingerprint(`${id} ${bootstrappedAt} ${recoveries}`);
}

/** The spec counts too, since an earlier release's Job would wake the cluster and leave the record as it is. */
export function hibernates({ spec, record }: { spec: ClusterSpec; record?: ClusterRecord }): boolean {
    return spec.hibernate === true && record?.hibernatingSince !== undefined;
}

export function bootstrapRecord(
    id: string,
    initialMembers: Record<string, string>,
    spec: ClusterSpec,
    now: Date,
): ClusterRecord {
    const memberships = Object.entries(initialMembers).map(([member, volume]): [string, Membership] => [
        member,
        { volume, phase: "established" },
    ]);
    return {
        format: 1,
        id,
        serial: 0,
        bootstrappedAt: now.toISOString(),
        initialMembers,
        memberships: Object.fromEntries(memberships),
        recovered: spec.triggers.recover,
        forcedPromotion: spec.triggers.forcePromotion,
        replication: spec.replicateFrom && { source: spec.replicateFrom.source },
    };
}

/** Members other than those kept must start again empty, since they may hold writes that the new history lacks. */
export function recoveryRecord(record: ClusterRecord, keep: string[], token: string | undefined): ClusterRecord {
    const memberships = Object.entries(record.memberships).map(([member, membership]): [string, Membership] => [
        member,
        keep.includes(member) ? { ...membership, phase: "established" } : { phase: "joining" },
    ]);
    return {
        ...record,
        memberships: Object.fromEntries(memberships),
        leaving: undefined,
        recovered: token,
        recoveringFrom: keep[0],
        recoveries: (record.recoveries ?? 0) + 1,
    };
}

export function withMembership(
    record: ClusterRecord,
    member: string,
    membership: Membership | undefined,
): ClusterRecord {
    const memberships = { ...record.memberships };
    if (membership) memberships[member] = membership;
    else delete memberships[member];
    return { ...record, memberships };
}

/** Whether the record has the member, but no longer with this volume. */
export function hasGivenUp(record: ClusterRecord | undefined, member: string, volume: string): boolean {
    const membership = record?.memberships[member];
    return membership !== undefined && membership.volume !== volume;
}

/** The members of which a majority is needed. */
export function votersOf(memberships: Record<string, Membership>): string[] {
    return Object.keys(memberships).filter((member) => memberships[member]?.phase !== "joining");
}

export function holdsItsData(membership: Membership | undefined): boolean {
    return membership?.phase === "established" || membership?.phase === "behind";
}

export function isMajority(count: number, of: number): boolean {
    return count * 2 > of;
}

export function includesMajority(members: string[], voters: string[]): boolean {
    return isMajority(voters.filter((voter) => members.includes(voter)).length, voters.length);
}

/** Whether a majority of the voters is among these reports, each established and serving on its recorded volume. */
export function servesAsMajority(reports: Report[], memberships: Record<string, Membership>): boolean {
    const sound = reports.filter(({ member, serving, volume }) => {
        const membership = memberships[member];
        return serving && membership?.phase === "established" && membership.volume === volume;
    });
    return isMajority(sound.length, votersOf(memberships).length);
}

/** The newest copy of the record, or undefined if there is none or the copies are of different clusters. */
export function newestCopy(copies: (ClusterRecord | undefined)[]): ClusterRecord | undefined {
    const present = copies.filter((copy) => copy !== undefined);
    if (new Set(present.map(({ id }) => id)).size > 1) return undefined;
    return present.toSorted((a, b) => b.serial - a.serial)[0];
}
