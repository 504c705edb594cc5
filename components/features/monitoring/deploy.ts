import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { clusterLabel } from "../../../agent/contract/metadata";
import type { Labels } from "../../model/kubernetes";
import type { ClusterLayout } from "../../model/layout";
import type { ChildScope } from "../../model/scope";
import type { WorkloadSpec } from "../../model/workload";
import { alertRules } from "./alerts";
import { dashboardOf } from "./dashboard";

const intervalOf = ({ settings }: WorkloadSpec): string => `${settings.monitoring?.intervalSeconds ?? 30}s`;

function podMonitorSpec({ name, engine }: ClusterLayout, workload: WorkloadSpec): object {
    const interval = intervalOf(workload);
    const portNames = [engine.ports.sidecarMetricsName, ...engine.ports.serverMetrics.map((port) => port.name)];
    return {
        selector: { matchLabels: { [clusterLabel]: name } },
        podTargetLabels: [clusterLabel],
        podMetricsEndpoints: portNames.map((port) => ({ port, interval })),
    };
}

const labelled = (workload: pulumi.Output<WorkloadSpec>, own?: Labels): pulumi.Output<Labels> =>
    workload.apply(({ labels, settings }) => ({ ...labels, ...own, ...settings.monitoring?.labels }));

function createForOperator(
    { namespace, parent }: ChildScope,
    { kind, child, name }: Record<"kind" | "child" | "name", string>,
    workload: pulumi.Output<WorkloadSpec>,
    render: (workload: WorkloadSpec) => object,
    dependsOn: pulumi.Resource[] = [],
): void {
    const metadata = { name, namespace, labels: labelled(workload) };
    new k8s.apiextensions.CustomResource(
        child,
        { apiVersion: "monitoring.coreos.com/v1", kind, metadata, spec: workload.apply(render) },
        { parent, protect: false, dependsOn },
    );
}

/** For pods that are not members. Their series get the cluster's label too. */
export function createPodMonitor(
    scope: ChildScope,
    child: string,
    name: string,
    workload: pulumi.Output<WorkloadSpec>,
    selector: Labels,
    port: string,
): void {
    const relabelings = [{ action: "replace", targetLabel: "quorate_cluster", replacement: scope.cluster }];
    createForOperator(scope, { kind: "PodMonitor", child, name }, workload, (resolved) => ({
        selector: { matchLabels: selector },
        podMetricsEndpoints: [{ port, interval: intervalOf(resolved), relabelings }],
    }));
}

export function deployMonitoring(
    scope: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    updateJob: pulumi.Resource,
): void {
    const { prefix, cluster, namespace, parent } = scope;
    const forOperator = (kind: string, render: typeof alertRules, dependsOn: pulumi.Resource[]): void =>
        createForOperator(
            scope,
            { kind, child: `${prefix}-monitoring`, name: cluster },
            workload,
            (resolved) => render(layout, resolved),
            dependsOn,
        );
    if (layout.monitoring.podMonitor) forOperator("PodMonitor", podMonitorSpec, []);
    // The alerts are created last and deleted first, so that none fires while the cluster is created or destroyed.
    // For hibernation they are emptied without waiting for the members to stop.
    if (layout.monitoring.alerts) forOperator("PrometheusRule", alertRules, layout.hibernates ? [] : [updateJob]);
    if (!layout.monitoring.dashboard) return;
    new k8s.core.v1.ConfigMap(
        `${prefix}-dashboard`,
        {
            metadata: {
                name: `${cluster}-dashboard`,
                namespace,
                labels: labelled(workload, { grafana_dashboard: "1" }),
            },
            // Grafana's sidecar writes the dashboards of every namespace to one folder.
            data: namespace.apply((ns) => ({
                [`quorate.${ns}.${cluster}.json`]: JSON.stringify(dashboardOf(layout.engine, ns, cluster)),
            })),
        },
        { parent, protect: false },
    );
}
