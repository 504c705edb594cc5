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
    keepDays?: number;
    verify: boolean;
    logIntervalSeconds: number;
    /** The store's check passes these on to the sidecars, which look out for their refused pods. */
    workloads: BackupWorkloads;
}

/** Holds a `BackupSpec`. That is no part of the `ClusterSpec`, so a change to it never waits for the members. */
export const backupVariable = "QUORATE_BACKUP";

/** Set for the update's Job of a cluster without backups, where no other pod is left to clear their status. */
export const noBackupsVariable = "QUORATE_NO_BACKUPS";

/** Set for the update's Job of a cluster with backups: the CronJob, from which it takes one before an upgrade. */
export const backupCronJobVariable = "QUORATE_BACKUP_CRONJOB";

/** Set where a pod's scratch space is on the node's disk: the bytes at which the kubelet evicts the pod. */
export const scratchLimitVariable = "QUORATE_SCRATCH_LIMIT";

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
    /** With either of these, nothing else is restored. A table is named with its database and a dot. */
    databases?: string[];
    tables?: string[];
    /** The database of the running cluster that gets copies of the tables. */
    into?: string;
}
