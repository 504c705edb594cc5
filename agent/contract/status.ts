// What the agent writes in the state ConfigMap about backups.

/** The names of a cluster's backup CronJob, and of the Deployment that ships its logs, which is empty if there is none. */
export type BackupWorkloads = Record<"backupCronJob" | "logShipper", string>;

export interface BackupStatus extends Partial<BackupWorkloads> {
    lastBackup?: string;
    lastVerifiedBackup?: string;
    /** The time up to which the binary logs are in the store. */
    logsThrough?: string;
    /** The earliest time to which the backups and those logs can restore, or empty while no backup leads into the logs. */
    recoverableFrom?: string;
    /** The GTIDs that the archive needs no log for: it holds them, or they came before its last gap or its start. */
    logsArchived?: string;
    /** A listing of the store. */
    backups?: string;
}
