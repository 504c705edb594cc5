import { annotationKeys, type ClusterResource, type Phase, type ResourceSpec } from "../contract/kubernetes-cluster";

export interface Observed {
    phase: Phase;
    reason: string;
    /** The controller's latest Job. */
    jobName: string;
    operation: string;
    nodes: string[];
    /** The nodes at the controller's last success, if it has had one. */
    installedNodes?: string[];
    generation: number;
    lastAttempt?: string;
    unattended: boolean;
    deleting: boolean;
}

const nodesOf = (spec: ResourceSpec | undefined): string[] => spec?.cluster?.nodeList?.map(({ ip = "" }) => ip) ?? [];

function recordedNodes(record: string | undefined): string[] | undefined {
    try {
        return nodesOf(JSON.parse(record ?? "") as ResourceSpec);
    } catch {
        // The parser's message would quote the record, and with it the SSH key.
        return undefined;
    }
}

export function observe({ metadata, spec, status }: ClusterResource): Observed {
    const annotations = metadata?.annotations ?? {};
    return {
        phase: status?.phase ?? "",
        reason: status?.reason ?? "",
        jobName: status?.jobName ?? "",
        operation: annotations[annotationKeys.operation] ?? "",
        nodes: nodesOf(spec),
        installedNodes: recordedNodes(annotations[annotationKeys.spec]),
        generation: metadata?.generation ?? 0,
        lastAttempt: annotations[annotationKeys.attempt],
        unattended: annotationKeys.unattended in annotations,
        deleting: metadata?.deletionTimestamp !== undefined,
    };
}

export function failureOf({ operation, reason, jobName }: Observed): string {
    const cause = reason.trim().replace(/\s+/g, " ");
    if (cause) return `${operation}: ${cause}`;
    return `${operation}: the controller gave no reason${jobName ? `, so read the log of its Job ${jobName}` : ""}`;
}
