import type { Labels } from "../../model/kubernetes";
import type { Series } from "../../model/monitoring";

/** The labels that the PodMonitor gives each series. */
export const seriesLabels = (namespace: string, cluster: string): Labels => ({ namespace, quorate_cluster: cluster });

export function seriesOf(namespace: string, cluster: string): Series {
    const own = Object.entries(seriesLabels(namespace, cluster)).map(([label, value]) => `${label}="${value}"`);
    return (metric, more) => `${metric}{${[...own, ...(more ? [more] : [])].join(",")}}`;
}
