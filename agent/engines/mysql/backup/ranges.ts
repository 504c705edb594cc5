// Which backup and which logs lead to a point in time.
import type { Choice, Manifest } from "../../../backup/catalog";
import type { Store } from "../../../backup/store";
import { TerminalError } from "../../../core/errors";
import { containsAll } from "../gtids";
import { type Archive, readArchive, type Run, timeOfRun } from "./binlog-catalog";

/** A backup, and the logs that carry it forward. */
export interface Range {
    backup: Manifest;
    run: Run;
    /** The two hold every transaction that was committed by this time. */
    through: string;
}

export type Target = { time: number } | { gtid: string } | "latest";

export function targetOf(until: string): Target {
    if (until === "latest") return until;
    return /^[0-9a-f-]{36}:\d+$/.test(until) ? { gtid: until } : { time: Date.parse(until) };
}

export function rangeOf(backup: Manifest, archive: Archive): Range | undefined {
    const run = archive.get(backup.history)?.findLast(({ before }) => containsAll(backup.position ?? "", before));
    if (!run) return undefined;
    const { through = "" } = run;
    return { backup, run, through: through > backup.startedAt ? through : backup.startedAt };
}

/** The ranges whose logs reach past their backup, and so offer a choice of times. */
function rangesOf(backups: Manifest[], archive: Archive): Range[] {
    const ranges = backups.flatMap((backup) => rangeOf(backup, archive) ?? []);
    return ranges.filter(({ backup, run: { through = "" } }) => through >= backup.finishedAt);
}

function describe(ranges: Range[]): string[] {
    const widest = ranges.filter(({ run }, index) => ranges.findIndex((other) => other.run === run) === index);
    return widest.map(
        ({ backup, run, through }) =>
            `any time from ${backup.finishedAt} to ${through}, or a GTID after ${backup.position} within ${run.after}`,
    );
}

export async function describeRanges(store: Store, clusterFolder: string, backups: Manifest[]): Promise<string[]> {
    return describe(rangesOf(backups, await readArchive(store, clusterFolder)));
}

/** What the store holds that is later than the range, and that the range does not lead into. */
function beyond({ backup, run, through }: Range, archive: Archive, backups: Manifest[]): string | undefined {
    const laterRuns = [...archive].flatMap(([history, runs]) =>
        history === backup.history
            ? runs.slice(runs.indexOf(run) + 1)
            : runs.filter((other) => timeOfRun(other) > through),
    );
    const end = laterRuns.map(timeOfRun).toSorted().at(-1);
    if (end !== undefined)
        return `binary logs up to ${end || "a later time"}, from after a gap, a recovery or a restore`;
    const reached = `${backup.position},${run.after}`;
    const laterBackup = backups
        .slice(backups.indexOf(backup) + 1)
        .findLast(({ history, position = "" }) => history !== backup.history || !containsAll(reached, position));
    return laterBackup && `the backup ${laterBackup.id}`;
}

/** Whoever names a backup means that backup's cluster, and not a later one of the same name. */
function withinCluster({ clusterId }: Manifest, archive: Archive, backups: Manifest[]): [Archive, Manifest[]] {
    const isOwn = (history: string): boolean =>
        backups.every((backup) => backup.history !== history || backup.clusterId === clusterId);
    return [
        new Map([...archive].filter(([history]) => isOwn(history))),
        backups.filter(({ history }) => isOwn(history)),
    ];
}

function chooseLatest(archive: Archive, { candidates, backups }: Choice, named: boolean, points: string): Range {
    const newest = candidates.at(-1);
    const [logs, others] = named && newest ? withinCluster(newest, archive, backups) : [archive, backups];
    const ranges = candidates.flatMap((backup) => rangeOf(backup, archive) ?? []);
    const chosen = ranges.findLast((range) => !beyond(range, logs, others));
    if (chosen) return chosen;
    const last = ranges.at(-1);
    const later = last && last.backup === newest ? beyond(last, logs, others) : undefined;
    const flaw = later
        ? `the store has ${later}, which ${named ? "restore.backup does not lead" : "no sound backup leads"} into`
        : `no logs follow the backup ${newest?.id}`;
    throw new TerminalError(`restore.until is "latest", but ${flaw}. ${points}`);
}

/** The newest backup from which the logs lead to the target. `named` is whether `restore.backup` gives an id. */
export function chooseRange(archive: Archive, choice: Choice, until: string, named: boolean): Range {
    const target = targetOf(until);
    const ranges = rangesOf(choice.candidates, archive);
    const alone = `restore.until for the backup ${choice.candidates.at(-1)?.id} alone`;
    const points =
        ranges.length > 0 ? `Give ${describe(ranges).join("; or ")}; or remove ${alone}.` : `Remove ${alone}.`;
    if (target === "latest") return chooseLatest(archive, choice, named, points);
    const chosen = ranges.findLast(({ backup, run, through }) =>
        "time" in target
            ? Date.parse(backup.finishedAt) <= target.time && target.time <= Date.parse(through)
            : containsAll(run.after, target.gtid) && !containsAll(backup.position ?? "", target.gtid),
    );
    if (chosen) return chosen;
    throw new TerminalError(`restore.until is "${until}", which is outside the archive. ${points}`);
}
