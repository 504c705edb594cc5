// An engine's part in backups and restores. It is apart from `Engine`, so that a member's bundle is free of it.
import type { Readable } from "node:stream";
import type { RestoreSpec } from "../contract/backup";
import type { ClusterSpec } from "../contract/spec";
import type { Bytes } from "../core/ports/disk";
import type { Destination } from "../core/ports/network";
import type { Report } from "../core/report";
import type { Choice, Manifest } from "./catalog";
import type { JobContext } from "./ports";
import type { Progress } from "./progress";
import type { Repository } from "./repository";
import type { ScratchSpace } from "./scratch";
import type { Store } from "./store";

export interface ScratchContext<S extends ClusterSpec> {
    context: JobContext;
    spec: S;
    scratch: ScratchSpace;
    progress: Progress;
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
    /** Where the data came from, if not from a store or the spec's own statements. */
    origin?: string;
    /** What else the user must be told, such as what the store holds that was not restored. A sentence each. */
    passedOver?: string[];
}

export interface CopiedTables {
    tables: string[];
    notes: string[];
}

export interface RestoredBackup extends LoadedData {
    backup: Manifest;
    /** How far logs have carried the backup, as in "up to TIME". */
    reach?: string;
}

/** A method that returns a directory has left a server's data there, ready to be the first member's. */
export interface EngineBackup<S extends ClusterSpec> {
    /** Those of the serving members that this pod can copy. If there is none, it throws with the cause and the fix. */
    usableSources?<M extends { report: Report }>(work: BackupContext<S>, members: M[]): Promise<M[]>;
    /** A consistent copy of a member's data, which takes about `bytes` if that is known. */
    capture(
        work: BackupContext<S>,
        source: Destination,
        bytes: number | undefined,
    ): Promise<{ name: string; content: Bytes; position?: string }>;
    /** Restores the best of the candidates. With `until`, that is a point-in-time recovery (PITR). */
    restore(work: BackupContext<S>, choice: Choice, restore: RestoreSpec): Promise<RestoredBackup>;
    /** Restores a file that the engine's own tools wrote, as in a migration from another installation. */
    importFile(work: BackupContext<S>, content: Readable, restore: RestoreSpec): Promise<LoadedData>;
    /** Makes the data of a spec that `initializes`. */
    initialize?(work: ScratchContext<S>): Promise<LoadedData>;
    /** Restores the backup and reads all of it. Returns what it found. Only a `DamageError` speaks against the backup. */
    verify(work: BackupContext<S>, backup: Manifest): Promise<string>;
    /** After `verify`: replays the logs that follow the backup, up to the present. Returns what it did. */
    verifyLogs?(work: BackupContext<S>, backup: Manifest, shippingIntervalSeconds: number): Promise<string>;
    /** Drops the logs that no remaining backup needs. Logs that never had a backup go if they end before `orphanedBefore`. */
    pruneLogs?(
        store: Store,
        clusterFolder: string,
        kept: Manifest[],
        pruned: Manifest[],
        orphanedBefore: string,
    ): Promise<void>;
    /** For `restore.into`. */
    tables?: {
        /** Fails if it is plain already that a table would be overwritten. */
        check(work: ScratchContext<S>, restore: RestoreSpec, leader: Destination): Promise<void>;
        /** Copies the restored data's tables to the running cluster. Returns their names there, and what was lost. */
        copy(work: ScratchContext<S>, restore: RestoreSpec, leader: Destination): Promise<CopiedTables>;
    };
}
