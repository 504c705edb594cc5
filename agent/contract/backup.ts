import type { BackupWorkloads } from "./status";

/** Where backups are kept. Each kind of store has a key of its own here, which its file in `stores/` types. */
export interface StoreSpec {
    encryptionSecretName?: string;
}

export interface BackupSpec {
    store: StoreSpec;
    /** The namespace and name that the backups are filed under, with a slash between. */
    cluster: string;
    keep: number;
    verify: boolean;
    logIntervalSeconds: number;
    /** The store's check passes these on to the sidecars, which look out for their refused pods. */
    workloads: BackupWorkloads;
}

/** Holds a `BackupSpec`. That is no part of the `ClusterSpec`, so a change to it never waits for the members. */
export const backupVariable = "QUORATE_BACKUP";

/** Set for the update's Job of a cluster without backups, where no other pod is left to clear their status. */
export const noBackupsVariable = "QUORATE_NO_BACKUPS";

export interface RestoreSpec {
    store: StoreSpec;
    /** A name, or a namespace and a name. */
    cluster: string;
    backup?: string;
    file?: string;
    /** For a file that names none. */
    database?: string;
    /** The target of a point-in-time recovery (PITR). */
    until?: string;
}
