// An engine's part in backups and restores. It is apart from `Engine`, so that a member's bundle is free of it.
import type { Readable } from "node:stream";
import type { RestoreSpec } from "../contract/backup";
import type { ClusterSpec } from "../contract/spec";
import type { Bytes } from "../core/ports/disk";
import type { Destination } from "../core/ports/network";
import type { Report } from "../core/report";
import type { Manifest } from "./catalog";
import type { JobContext } from "./ports";
import type { Repository } from "./repository";
import type { Store } from "./store";

export interface ScratchContext<S extends ClusterSpec> {
    context: JobContext;
    spec: S;
    /** An empty directory, with room for the data. */
    scratch: string;
}

/** All that one backup or restore works with. */
export interface BackupContext<S extends ClusterSpec> extends ScratchContext<S> {
    repository: Repository;
    /** The folder in the repository that holds the backups in question. */
    clusterFolder: string;
}

export interface LoadedData {
    directory: string;
    /** What had to be changed or left out, a sentence each. */
    adapted?: string[];
}

/** A method that returns a directory has left a server's data there, ready to be the first member's. */
export interface EngineBackup<S extends ClusterSpec> {
    /** Those of the serving members that this pod can copy. If there is none, it throws with the cause and the fix. */
    usableSources?<M extends { report: Report }>(work: BackupContext<S>, members: M[]): Promise<M[]>;
    /** A consistent copy of a member's data. */
    capture(work: BackupContext<S>, source: Destination): Promise<{ name: string; content: Bytes; position?: string }>;
    /** Restores the best of the candidates. With `until`, that is a point-in-time recovery (PITR). */
    restore(
        work: BackupContext<S>,
        candidates: Manifest[],
        until?: string,
    ): Promise<{ directory: string; backup: Manifest }>;
    /** Restores a file that the engine's own tools wrote, as in a migration from another installation. */
    importFile(work: BackupContext<S>, content: Readable, restore: RestoreSpec): Promise<LoadedData>;
    /** Makes the data of a spec that `initializes`. */
    initialize?(work: ScratchContext<S>): Promise<LoadedData>;
    /** Starts a server on restored data and reads all of it. Returns what it found, for an Event. */
    inspect(work: BackupContext<S>, directory: string): Promise<string>;
    /** Drops the logs that no remaining backup needs. */
    pruneLogs?(store: Store, clusterFolder: string, kept: Manifest[], pruned: Manifest[]): Promise<void>;
}
