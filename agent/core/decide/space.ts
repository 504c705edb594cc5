// Which of the data that a member no longer uses may leave its volume, and when.

/** A set-aside data directory, or etcd's snapshot from before an upgrade. */
export interface UnusedData {
    path: string;
    /** The `historyOf` the cluster in which it was written. Data from an earlier release, or from a person, has none. */
    history?: string;
}

export interface SpaceObservation {
    /** Oldest first. */
    setAside: UnusedData[];
    snapshots: UnusedData[];
    /** The history in which a leader serves. Its majority holds every write that was acknowledged in it. */
    history: string;
    sizeBytes: number;
    freeBytes: number;
    /** What a member that is about to join needs for its copy of the data. */
    copyBytes?: number;
}

export type SpaceStep =
    { do: "nothing" } | { do: "delete"; path: string; why: string } | { do: "wait"; inTheWay: string[] };

export function decideSpace(seen: SpaceObservation): SpaceStep {
    const { setAside, snapshots, sizeBytes, freeBytes, copyBytes = 0 } = seen;
    // A recovery may take writes back, so data of any other history may be their only copy.
    const isRedundant = ({ history }: UnusedData): boolean => history === seen.history;
    const [oldest, newer] = setAside.filter(isRedundant);
    if (oldest && newer) return { do: "delete", path: oldest.path, why: "newer data has been set aside" };
    // The other half is for growth, for MySQL's binary logs, and for the copy that etcd's defragmentation makes.
    if (oldest && freeBytes - copyBytes < sizeBytes / 2)
        return { do: "delete", path: oldest.path, why: "less than half of the volume would be free" };
    if (freeBytes >= copyBytes) return { do: "nothing" };

    const snapshot = snapshots.find(isRedundant);
    if (snapshot) return { do: "delete", path: snapshot.path, why: "it left no room for a copy of the data" };
    const inTheWay = [...setAside, ...snapshots].map(({ path }) => path);
    // `copyBytes` is an estimate, so a member that has nothing to delete may as well try.
    return inTheWay.length > 0 ? { do: "wait", inTheWay } : { do: "nothing" };
}
