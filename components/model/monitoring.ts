// The forms in which an engine adds to a cluster's alerts and dashboard.

/** Narrows a metric to one cluster's series, and further by the matchers in `more`. */
export type Series = (metric: string, more?: string) => string;

export interface Alert {
    /** Also its heading in docs/monitoring.md. */
    name: string;
    severity: "critical" | "warning";
    expr: string;
    for: string;
    /** The rest of a sentence that starts with the cluster's name. */
    summary: string;
}

/** A title, one of Grafana's units, and a query for each legend. */
export type Panel = [title: string, unit: string, queries: Record<string, string>];

export const byPod = (query: string): Record<string, string> => ({ "{{pod}}": query });
export const rate = (series: string): string => `rate(${series}[$__rate_interval])`;
