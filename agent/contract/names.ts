// Names of Kubernetes objects and containers. `cluster` is the StatefulSet's name.

export const stateName = (cluster: string): string => `${cluster}-state`;
export const leaseName = (cluster: string): string => `${cluster}-disruption`;
export const memberName = (cluster: string, ordinal: number): string => `${cluster}-${ordinal}`;
export const claimName = (member: string): string => `data-${member}`;

export function memberNames(cluster: string, firstOrdinal: number, count: number): string[] {
    return Array.from({ length: count }, (_, index) => memberName(cluster, firstOrdinal + index));
}

export const containerNames = { prepare: "prepare", sidecar: "agent", initialize: "initialize" } as const;
