// The archive of binary logs. Its layout and manifests are a stored format, which later releases must keep reading.
import type { Manifest } from "../../../backup/catalog";
import { deleteRevisions, type Document, getManifest, getRevised } from "../../../backup/manifests";
import type { Store } from "../../../backup/store";
import type { StoredObject } from "../../../backup/stored-object";
import { containsAll } from "../gtids";

/** A stretch of one member's log, stored as a binary log file of its own. After a failover stretches overlap. */
export interface Segment extends Document {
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
    /** When the shipper began the run. Earlier releases did not record it. */
    startedAt?: string;
}

/** The last time at which the run's cluster is known to have served. */
export const timeOfRun = ({ through, startedAt }: Run): string => through ?? startedAt ?? "";

export interface Head extends Document {
    runs: Run[];
    /** Where the next segment begins, for as long as the same member is read. */
    cursor?: { volume: string; file: string; offset: number; executed: string };
}

export const logsOf = (clusterFolder: string, history: string): string => `${clusterFolder}binlogs/${history}/`;
export const headFile = "head.json";
export const segmentStem = (number: number): string => String(number).padStart(10, "0");

export function readHead(store: Store, clusterFolder: string, history: string): Promise<Head | undefined> {
    return getRevised<Head>(store, logsOf(clusterFolder, history) + headFile);
}

/** The runs of each history that has logs. */
export type Archive = Map<string, Run[]>;

export async function readArchive(store: Store, clusterFolder: string): Promise<Archive> {
    const archive: Archive = new Map();
    for (const history of await store.list(`${clusterFolder}binlogs/`))
        archive.set(history, (await readHead(store, clusterFolder, history))?.runs ?? []);
    return archive;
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

/** Histories that no backup leads into, and that ended before that time. */
function orphansIn(archive: Archive, kept: Manifest[], before: string): string[] {
    const ended = (runs: Run[]): boolean => runs.length > 0 && runs.every((run) => timeOfRun(run) < before);
    return [...archive]
        .filter(([history, runs]) => ended(runs) && !kept.some((backup) => backup.history === history))
        .map(([history]) => history);
}

export async function pruneLogs(
    store: Store,
    clusterFolder: string,
    kept: Manifest[],
    pruned: Manifest[],
    orphanedBefore: string,
): Promise<void> {
    const archive = await readArchive(store, clusterFolder);
    const orphans = orphansIn(archive, kept, orphanedBefore);
    for (const history of new Set([...pruned.map((backup) => backup.history), ...orphans])) {
        const folder = logsOf(clusterFolder, history);
        const positions = kept.filter((backup) => backup.history === history).map(({ position = "" }) => position);
        const end = archive.get(history)?.at(-1)?.end ?? 0;
        // A later backup may hold less than an earlier one, if its member was behind.
        const earliest = positions.find((one) => positions.every((other) => containsAll(other, one))) ?? "";
        const isWanted = positions.length > 0;
        const needed = isWanted ? await firstBeyond(store, folder, { first: 0, end }, earliest) : Infinity;
        for (const name of await store.list(folder)) if (parseInt(name, 10) < needed) await store.delete(folder + name);
        await deleteRevisions(store, folder + headFile, isWanted);
        if (!isWanted) await store.delete(folder + headFile);
    }
}
