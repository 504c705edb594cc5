import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { type Blueprint, clusterLabel, type Home, type Labels, type Outline } from "../cluster/blueprint";
import { metricsPortNames } from "../cluster/member-pod";
import { alertRules } from "./alerts";
import { dashboardOf } from "./dashboard";

function podMonitorSpec({ name, engine }: Outline, { settings }: Blueprint): object {
    const interval = `${settings.monitoring?.intervalSeconds ?? 30}s`;
    const portNames = [metricsPortNames[engine], ...(engine === "etcd" ? ["metrics"] : [])];
    return {
        selector: { matchLabels: { [clusterLabel]: name } },
        podTargetLabels: [clusterLabel],
        podMetricsEndpoints: portNames.map((port) => ({ port, interval })),
    };
}

export function deployMonitoring(
    { prefix, cluster, namespace, parent }: Home,
    outline: Outline,
    blueprint: pulumi.Output<Blueprint>,
    served: pulumi.Resource,
): void {
    const labelled = (own?: Labels): pulumi.Output<Labels> =>
        blueprint.apply(({ labels, settings }) => ({ ...labels, ...own, ...settings.monitoring?.labels }));
    const opts = { parent, protect: false };
    const forOperator = (kind: string, render: typeof alertRules, dependsOn: pulumi.Resource[]): unknown =>
        new k8s.apiextensions.CustomResource(
            `${prefix}-monitoring`,
            {
                apiVersion: "monitoring.coreos.com/v1",
                kind,
                metadata: { name: cluster, namespace, labels: labelled() },
                spec: blueprint.apply((plan) => render(outline, plan)),
            },
            { ...opts, dependsOn },
        );
    if (outline.monitoring.podMonitor) forOperator("PodMonitor", podMonitorSpec, []);
    // Last in and first out, so that no alert fires for a cluster that is being made or destroyed.
    if (outline.monitoring.alerts) forOperator("PrometheusRule", alertRules, [served]);
    if (!outline.monitoring.dashboard) return;
    new k8s.core.v1.ConfigMap(
        `${prefix}-dashboard`,
        {
            metadata: { name: `${cluster}-dashboard`, namespace, labels: labelled({ grafana_dashboard: "1" }) },
            // Grafana's sidecar writes the dashboards of every namespace to one folder.
            data: namespace.apply((home) => ({
                [`quorate.${home}.${cluster}.json`]: JSON.stringify(dashboardOf(outline.engine, home, cluster)),
            })),
        },
        opts,
    );
}
