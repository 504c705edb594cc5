// The agent's two pods, the deletion's watcher and the update's Job, and what they need.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { agentLabel } from "../../agent/contract/metadata";
import { kubernetesClusterBundle } from "../../agent/contract/commands";
import { resourceType, type UpdateRequest } from "../../agent/contract/kubernetes-cluster";
import { checksum } from "../lib/checksum";
import { resolve } from "../lib/validation/parse";
import { object } from "../lib/validation/rules";
import type { ChildScope } from "../model/scope";
import { createAgentConfigMap } from "../pods/agent-code";
import { agentContainer } from "../pods/agent-container";
import { agentPod } from "../pods/agent-pod";
import { createDeployment } from "../pods/deployment";
import { createJob } from "../pods/job";
import { allow, createServiceAccount, type PolicyRule } from "../pods/rbac";
import { type PodArgs, parser, podFields } from "./rules";

type PodValues = pulumi.Unwrap<PodArgs>;

/** These arguments are resolved apart, so that the pods stay known in a preview while the hosts are not. */
export function podValuesOf(
    name: string,
    { registry, agentResources, platformUserIds }: PodArgs,
): pulumi.Output<PodValues> {
    return resolve<PodArgs>({ kind: parser.kind, rule: object(podFields) }, name, {
        registry,
        agentResources,
        platformUserIds,
    });
}

function rulesOf(name: string, namespace: string, secretName: string): PolicyRule[] {
    const { group, plural } = resourceType;
    return [
        ...allow(["get", "watch", "patch"], plural, [name], group),
        ...allow(["patch"], `${plural}/status`, [name], group),
        ...allow(["get"], "configmaps", [`${namespace}-${name}-kubeconfig`]),
        ...allow(["patch"], "secrets", [secretName]),
        { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    ];
}

export function createWatcher(
    scope: ChildScope,
    name: string,
    secretName: string,
    source: pulumi.Output<PodValues>,
): pulumi.CustomResource {
    const { prefix, cluster, namespace, labels, parent } = scope;
    const rules = namespace.apply((ns) => rulesOf(name, ns, secretName));
    const needs = [
        createAgentConfigMap(scope, kubernetesClusterBundle),
        ...createServiceAccount(`${prefix}-agent`, { name: cluster, namespace, labels }, rules, { parent }),
    ];
    const selector = { "quorate/watcher": cluster };
    const template = source.apply((values) => {
        const { registry } = values;
        const containers = [agentContainer("watcher", { cluster, registry }, ["watch", name])];
        const spec = { restartPolicy: "Always", serviceAccountName: cluster, containers };
        return agentPod(cluster, kubernetesClusterBundle, { ...values, labels: selector }, spec);
    });
    return createDeployment(scope, "watcher", { selector, template }, { dependsOn: needs });
}

/** The Job runs again when the request changes, or any of `rerunOn`. */
export function createUpdate(
    scope: ChildScope,
    request: pulumi.Output<UpdateRequest>,
    source: pulumi.Output<PodValues>,
    rerunOn: pulumi.Output<unknown>[],
    dependsOn: pulumi.Resource[],
): k8s.batch.v1.JobPatch {
    const { cluster } = scope;
    const template = pulumi.all([request, source, pulumi.all(rerunOn)]).apply(([task, values, causes]) => {
        const { registry } = values;
        const containers = [agentContainer("update", { cluster, registry }, ["apply", JSON.stringify(task)])];
        const metadata = { labels: { [agentLabel]: cluster }, annotations: { "quorate/revision": checksum(causes) } };
        const spec = { restartPolicy: "Never", serviceAccountName: cluster, containers };
        return agentPod(cluster, kubernetesClusterBundle, { ...values, ...metadata }, spec);
    });
    return createJob(scope, "update", template, request.timeoutSeconds, dependsOn);
}
