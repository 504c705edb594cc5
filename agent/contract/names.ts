// Names of Kubernetes objects and containers. `cluster` is the StatefulSet's name.

export const stateName = (cluster: string): string => `${cluster}-state`;
export const leaseName = (cluster: string): string => `${cluster}-disruption`;
export const passwordsSecretName = (cluster: string): string => `${cluster}-passwords`;
export const memberName = (cluster: string, ordinal: number): string => `${cluster}-${ordinal}`;
export const claimName = (member: string): string => `data-${member}`;

/** Held by the backup that runs. */
export const backupLeaseName = (cluster: string): string => `${cluster}-backup`;
/** The ConfigMap in which the Job of an update with `restore` tells that it has started. */
export const restoreStartName = (cluster: string): string => `${cluster}-restore`;

// The Jobs of backups that nobody asked for are named like scheduled ones, so sidecars report their refusal.
/** Runs when no stored backup leads to the present. */
export const baseBackupName = (cronJob: string): string => `${cronJob}-0`;
export const upgradeBackupName = (cronJob: string): string => `${cronJob}-1`;

export const isUnaskedBackupPod = (pod: string, cronJob: string): boolean =>
    [baseBackupName, upgradeBackupName].some((name) => pod.startsWith(`${name(cronJob)}-`));

export function memberNames(cluster: string, firstOrdinal: number, count: number): string[] {
    return Array.from({ length: count }, (_, index) => memberName(cluster, firstOrdinal + index));
}

export const containerNames = { prepare: "prepare", sidecar: "agent" } as const;
