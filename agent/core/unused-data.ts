// The folders `set-aside/` and `snapshots/` of a member's volume.
import { join } from "node:path";
import type { SpaceObservation } from "./decide/space";
import type { Volume } from "./volume";

/** Ends the name of what is still being written, or is already being deleted. */
export const partialSuffix = ".partial";

/** A time and a history, as `Volume.renew` names a directory. */
const setAsidePattern = /^\d{4}-[\d-]+T[\d.-]+Z-([0-9a-f]{16})$/;
const snapshotPattern = /^before-[\d.]+\.db$/;

export const snapshotName = (upgradeTo: string): string => `before-${upgradeTo}.db`;

const namesIn = ({ disk }: Volume, directory: string): string[] =>
    disk.exists(directory) ? disk.list(directory).toSorted() : [];

export function listUnusedData(volume: Volume): Pick<SpaceObservation, "setAside" | "snapshots"> {
    return {
        setAside: namesIn(volume, volume.setAside).map((name) => ({
            path: join(volume.setAside, name),
            history: setAsidePattern.exec(name)?.[1],
        })),
        snapshots: namesIn(volume, volume.snapshots)
            .filter((name) => snapshotPattern.test(name))
            .map((name) => ({ path: join(volume.snapshots, name), history: volume.marker()?.snapshotHistory })),
    };
}

/** The data is renamed first, so that a crash leaves nothing that looks whole and is not. */
export async function deleteUnusedData({ disk }: Volume, path: string): Promise<void> {
    disk.rename(path, path + partialSuffix);
    await disk.removeLarge(path + partialSuffix);
}

/** Deletes what a killed agent left half written or half deleted. Nothing else may be at work in those folders. */
export async function deletePartialData(volume: Volume): Promise<void> {
    const folders = [
        [volume.setAside, setAsidePattern],
        [volume.snapshots, snapshotPattern],
    ] as const;
    const paths = folders.flatMap(([directory, pattern]) =>
        namesIn(volume, directory)
            .filter((name) => name.endsWith(partialSuffix) && pattern.test(name.slice(0, -partialSuffix.length)))
            .map((name) => join(directory, name)),
    );
    await Promise.all(paths.map((path) => volume.disk.removeLarge(path)));
}
