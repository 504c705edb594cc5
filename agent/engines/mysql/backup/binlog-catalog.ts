// The archive of binary logs. Its layout and manifests are a stored format, which later releases must keep reading.
import type { Manifest } from "../../../backup/catalog";
import type { StoredObject } from "../../../backup/objects";
import { getManifest, type Store } from "../../../backup/store";
import { TerminalError } from "../../../core/errors";
import { containsAll } from "../gtids";

/** A stretch of one member's log, stored as a binary log file of its own. After a failover stretches overlap. */
export interface Segment {
    format: 1;
    /** The member's executed GTIDs where the stretch begins. */
    before: string;
    /** All GTIDs that the archive holds up to this segment. The set grows with each segment, so it can be bisected. */
    after: string;
    data: StoredObject;
}

/** Segments with no gap between them. */
export interface Run {
    first: number;
    /** The number that the next segment gets. */
    end: number;
    before: string;
    after: string;
    /** Every transaction that was committed by this time is in the run. */
    through?: string;
}

export interface Head {
    format: 1;
    runs: Run[];
    /** Where the next segment begins, for as long as the same member is read. */
    cursor?: { volume: string; file: string; offset: number; executed: string };
}

export const logsOf = (clusterFolder: string, history: string): string => `${clusterFolder}binlogs/${history}/`;
export const headFile = "head.json";
export const segmentStem = (number: number): string => String(number).padStart(10, "0");

/** How far a backup can be carried forward. */
export interface Range {
    backup: Manifest;
    run: Run & { through: string };
}

export function rangeOf(backup: Manifest, head: Head | undefined): Range | undefined {
    const { position = "", finishedAt } = backup;
    const run = head?.runs.findLast(({ before }) => containsAll(position, before));
    const { through = "" } = run ?? {};
    return run && through >= finishedAt ? { backup, run: { ...run, through } } : undefined;
}

export async function readRanges(store: Store, clusterFolder: string, backups: Manifest[]): Promise<Range[]> {
    const heads = new Map<string, Head | undefined>();
    for (const { history } of backups) {
        if (!heads.has(history))
            heads.set(history, await getManifest<Head>(store, logsOf(clusterFolder, history) + headFile));
    }
    return backups.flatMap((backup) => rangeOf(backup, heads.get(backup.history)) ?? []);
}

function describe(ranges: Range[]): string[] {
    const widest = ranges.filter(
        ({ backup, run }, index) =>
            ranges.findIndex((other) => other.backup.history === backup.history && other.run.first === run.first) ===
            index,
    );
    return widest.map(
        ({ backup, run }) =>
            `any time from ${backup.finishedAt} to ${run.through}, or a GTID after ${backup.position} within ${run.after}`,
    );
}

export async function describeRanges(store: Store, clusterFolder: string, backups: Manifest[]): Promise<string[]> {
    return describe(await readRanges(store, clusterFolder, backups));
}

export type Target = { time: number } | { gtid: string } | "latest";

export function targetOf(until: string): Target {
    if (until === "latest") return until;
    return /^[0-9a-f-]{36}:\d+$/.test(until) ? { gtid: until } : { time: Date.parse(until) };
}

/** The newest backup from which the logs lead to the target. */
export function chooseRange(ranges: Range[], until: string, newest: Manifest | undefined): Range {
    const target = targetOf(until);
    const chosen = ranges.findLast(({ backup, run }) => {
        // An older backup's logs may end before the newest backup does.
        if (target === "latest") return backup === newest;
        if ("time" in target)
            return Date.parse(backup.finishedAt) <= target.time && target.time <= Date.parse(run.through);
        return containsAll(run.after, target.gtid) && !containsAll(backup.position ?? "", target.gtid);
    });
    if (chosen) return chosen;
    const advice =
        ranges.length > 0 && target !== "latest"
            ? `Give ${describe(ranges).join("; or ")}.`
            : "No logs follow the backup, so remove restore.until.";
    throw new TerminalError(`restore.until is "${until}", which is outside the archive. ${advice}`);
}

export async function readSegment(store: Store, folder: string, number: number): Promise<Segment | undefined> {
    return getManifest<Segment>(store, `${folder}${segmentStem(number)}.json`);
}

/** The first segment of a run that is still stored, and adds anything to `position`. */
export async function firstBeyond(
    store: Store,
    folder: string,
    run: Pick<Run, "first" | "end">,
    position: string,
): Promise<number> {
    // Only segments that exist are searched, since one that is missing may be lost as well as pruned.
    const numbers = (await store.list(folder))
        .filter((name) => /^\d+\.json$/.test(name))
        .map((name) => parseInt(name, 10))
        .filter((number) => run.first <= number && number < run.end);
    let [low, high] = [0, numbers.length];
    while (low < high) {
        const middle = Math.floor((low + high) / 2);
        const segment = await readSegment(store, folder, numbers[middle] ?? run.end);
        if (!segment || containsAll(position, segment.after)) low = middle + 1;
        else high = middle;
    }
    return numbers[low] ?? run.end;
}

export async function pruneLogs(
    store: Store,
    clusterFolder: string,
    kept: Manifest[],
    pruned: Manifest[],
): Promise<void> {
    for (const history of new Set(pruned.map((backup) => backup.history))) {
        const folder = logsOf(clusterFolder, history);
        const positions = kept.filter((backup) => backup.history === history).map(({ position = "" }) => position);
        const end = (await getManifest<Head>(store, folder + headFile))?.runs.at(-1)?.end ?? 0;
        // A later backup may hold less than an earlier one, if its member was behind.
        const earliest = positions.find((one) => positions.every((other) => containsAll(other, one))) ?? "";
        const needed = await firstBeyond(store, folder, { first: 0, end }, earliest);
        for (const name of await store.list(folder)) {
            if (positions.length === 0 || parseInt(name, 10) < needed) await store.delete(folder + name);
        }
    }
}
