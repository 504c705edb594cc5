// What the agent writes in the state ConfigMap for Pulumi and for people to read.

/** The last value of the key `progress`, whether the update succeeded or not. */
export const finishedProgress = (update: string): string => `finished-${update}`;

/** Each key holds a time, except `backups`, which holds a listing. */
export type BackupStatus = Partial<Record<"lastBackup" | "lastVerifiedBackup" | "logsThrough" | "backups", string>>;
