import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { agentLabel } from "../../../agent/contract/metadata";
import { listeners, proxyBundle, proxyMetricsPort } from "../../../agent/contract/mysql-proxy";
import { createPodMonitor } from "../../features/monitoring/deploy";
import { from } from "../../features/network-policy/policies";
import { checksum } from "../../lib/checksum";
import { patchOptions, unawaited, waitingPatch } from "../../lib/children/waiting";
import { type ClusterLayout, possibleMembers } from "../../model/layout";
import type { ChildScope } from "../../model/scope";
import type { WorkloadSpec } from "../../model/workload";
import { createAgentConfigMap } from "../../pods/agent-code";
import { allow, createServiceAccount } from "../../pods/rbac";
import { createBudget } from "../../workload/budget";
import { revisionOf } from "../../workload/statefulset";
import { metricsPortName, proxyPod, proxySelector, type ProxyValues } from "./pod";
import { proxyCount, proxyName } from "./spec";

/** The policy of the agent's pods gives the proxies their egress. */
function createPolicy(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    workload: pulumi.Output<WorkloadSpec>,
): pulumi.Resource {
    const spec = workload.apply(({ settings: { networkPolicy: { clients = [], scrapers = [] } = {} } }) => ({
        podSelector: { matchLabels: proxySelector(cluster) },
        policyTypes: ["Ingress"],
        ingress: [
            // An update that turns the proxies off dials `host` while that may still lead here.
            ...from([...clients, { podLabels: { [agentLabel]: cluster } }], ...Object.values(listeners)),
            ...from(scrapers, proxyMetricsPort),
        ],
    }));
    const metadata = { name: proxyName(cluster), namespace, labels };
    return new k8s.networking.v1.NetworkPolicy(`${prefix}-proxy`, { metadata, spec }, { parent, protect: false });
}

/**
 * The proxies are a StatefulSet, so that the members' rights can name their pods. Pulumi is done with the result once
 * they are ready. They start without the update's Job, which may fail while the members serve, but are awaited after it,
 * since the members of an earlier release do not answer them.
 */
export function deployProxy(
    scope: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    values: pulumi.Output<ProxyValues>,
    updateJob: pulumi.Resource,
): pulumi.Resource {
    const { prefix, cluster, namespace, labels, parent } = scope;
    const [child, name, selector] = [`${prefix}-proxy`, proxyName(cluster), proxySelector(cluster)];
    const opts = { parent, protect: false };
    const rules = allow(["get", "watch"], "pods", possibleMembers(layout));
    const needs = [
        createAgentConfigMap(scope, proxyBundle),
        ...createServiceAccount(child, { name, namespace, labels }, rules, opts),
        ...(layout.networkPolicy ? [createPolicy(scope, workload)] : []),
        createBudget(
            parent,
            child,
            { namespace, selector },
            { name, labels, protect: false, limit: pulumi.output({ maxUnavailable: 1 }) },
        ),
    ];
    if (layout.monitoring.podMonitor) createPodMonitor(scope, child, name, workload, selector, metricsPortName);

    const template = workload.apply((resolved) => values.apply((given) => proxyPod(layout, resolved, given)));
    const replicas = layout.hibernates ? 0 : values.apply(proxyCount);
    const statefulSet = new k8s.apps.v1.StatefulSet(
        child,
        {
            metadata: { name, namespace, labels, annotations: unawaited },
            spec: {
                serviceName: name,
                replicas,
                podManagementPolicy: "Parallel",
                selector: { matchLabels: selector },
                template,
            },
        },
        { ...opts, dependsOn: layout.hibernates ? [...needs, updateJob] : needs },
    );
    // Each update that checks the members checks the proxies too.
    const causes = workload.apply((resolved) => [revisionOf(layout, resolved), resolved.settings.triggers?.retry]);
    const waiting = {
        "quorate/revision": pulumi.all([template, replicas, causes]).apply(checksum),
        "pulumi.com/timeoutSeconds": workload.apply(({ settings }) => String(settings.timeoutSeconds)),
    };
    const patch = (own: string, annotations: typeof waiting, dependsOn: pulumi.Resource[]): pulumi.Resource =>
        new k8s.apps.v1.StatefulSetPatch(own, waitingPatch(statefulSet, { name, namespace }, annotations), {
            parent,
            ...patchOptions,
            dependsOn,
        });
    // With the pods ready already, the provider may record the object from before the patch that waits, out of its cache,
    // and the next preview would show a diff. So an earlier patch sets the same annotations.
    const annotated = patch(`${child}-revision`, { ...waiting, ...unawaited }, []);
    return patch(child, waiting, [annotated, updateJob]);
}
