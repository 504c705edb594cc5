// Names of Kubernetes objects and containers. `cluster` is the StatefulSet's name.

export const stateName = (cluster: string): string => `${cluster}-state`;
export const leaseName = (cluster: string): string => `${cluster}-disruption`;
export const passwordsSecretName = (cluster: string): string => `${cluster}-passwords`;
export const memberName = (cluster: string, ordinal: number): string => `${cluster}-${ordinal}`;
export const claimName = (member: string): string => `data-${member}`;

/** The Job that backs up after a gap in the logs. It is named like a scheduled one, so sidecars report its refusal. */
export const gapBackupName = (cronJob: string): string => `${cronJob}-0`;

export function memberNames(cluster: string, firstOrdinal: number, count: number): string[] {
    return Array.from({ length: count }, (_, index) => memberName(cluster, firstOrdinal + index));
}

export const containerNames = { prepare: "prepare", sidecar: "agent", initialize: "initialize" } as const;
