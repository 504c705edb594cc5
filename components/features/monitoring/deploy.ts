import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { clusterLabel } from "../../../agent/contract/metadata";
import type { Labels } from "../../model/kubernetes";
import type { ClusterLayout } from "../../model/layout";
import type { ChildScope } from "../../model/scope";
import type { WorkloadSpec } from "../../model/workload";
import { alertRules } from "./alerts";
import { dashboardOf } from "./dashboard";

function podMonitorSpec({ name, engine }: ClusterLayout, { settings }: WorkloadSpec): object {
    const interval = `${settings.monitoring?.intervalSeconds ?? 30}s`;
    const portNames = [engine.ports.sidecarMetricsName, ...engine.ports.serverMetrics.map((port) => port.name)];
    return {
        selector: { matchLabels: { [clusterLabel]: name } },
        podTargetLabels: [clusterLabel],
        podMetricsEndpoints: portNames.map((port) => ({ port, interval })),
    };
}

export function deployMonitoring(
    { prefix, cluster, namespace, parent }: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    updateJob: pulumi.Resource,
): void {
    const labelled = (own?: Labels): pulumi.Output<Labels> =>
        workload.apply(({ labels, settings }) => ({ ...labels, ...own, ...settings.monitoring?.labels }));
    const opts = { parent, protect: false };
    const forOperator = (kind: string, render: typeof alertRules, dependsOn: pulumi.Resource[]): unknown =>
        new k8s.apiextensions.CustomResource(
            `${prefix}-monitoring`,
            {
                apiVersion: "monitoring.coreos.com/v1",
                kind,
                metadata: { name: cluster, namespace, labels: labelled() },
                spec: workload.apply((resolved) => render(layout, resolved)),
            },
            { ...opts, dependsOn },
        );
    if (layout.monitoring.podMonitor) forOperator("PodMonitor", podMonitorSpec, []);
    // The alerts are created last and deleted first, so that none fires while the cluster is created or destroyed.
    // For hibernation they are emptied without waiting for the members to stop.
    if (layout.monitoring.alerts) forOperator("PrometheusRule", alertRules, layout.hibernates ? [] : [updateJob]);
    if (!layout.monitoring.dashboard) return;
    new k8s.core.v1.ConfigMap(
        `${prefix}-dashboard`,
        {
            metadata: { name: `${cluster}-dashboard`, namespace, labels: labelled({ grafana_dashboard: "1" }) },
            // Grafana's sidecar writes the dashboards of every namespace to one folder.
            data: namespace.apply((ns) => ({
                [`quorate.${ns}.${cluster}.json`]: JSON.stringify(dashboardOf(layout.engine, ns, cluster)),
            })),
        },
        opts,
    );
}
