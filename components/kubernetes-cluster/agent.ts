// The agent's two pods, the deletion's watcher and the update's Job, and what they need.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { type Assignment, resourceType } from "../../agent/kubernetes-cluster/description";
import { agentConfigMapName, agentContainer, createAgentConfigMap } from "../cluster/agent";
import { agentLabel, type Home } from "../cluster/blueprint";
import { checksum } from "../cluster/checksum";
import { agentPod, createJob } from "../cluster/job";
import type { Registry } from "../cluster/registry";
import { allow, createAccount, type PolicyRule } from "../cluster/rights";

const bundle = "kubernetes-cluster";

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
    { prefix, cluster, namespace, labels, parent }: Home,
    name: string,
    secretName: string,
    source: pulumi.Output<Registry>,
): k8s.apps.v1.Deployment {
    const rules = namespace.apply((home) => rulesOf(name, home, secretName));
    const needs = [
        createAgentConfigMap(
            `${prefix}-agent`,
            bundle,
            { name: agentConfigMapName(cluster), namespace, labels },
            { parent },
        ),
        ...createAccount(`${prefix}-agent`, { name: cluster, namespace, labels }, rules, { parent }),
    ];
    const selector = { "quorate/watcher": cluster };
    const template = source.apply((registry) => {
        const containers = [agentContainer("watcher", { cluster, registry }, ["watch", name])];
        const spec = { restartPolicy: "Always", serviceAccountName: cluster, containers };
        return agentPod(cluster, bundle, { labels: selector, registry }, spec);
    });
    return new k8s.apps.v1.Deployment(
        `${prefix}-watcher`,
        {
            metadata: { name: `${cluster}-watcher`, namespace, labels },
            spec: { replicas: 1, selector: { matchLabels: selector }, template },
        },
        { parent, dependsOn: needs },
    );
}

/** It runs again when the assignment changes, or any of `rerunOn`. */
export function createUpdate(
    home: Home,
    assignment: pulumi.Output<Assignment>,
    source: pulumi.Output<Registry>,
    rerunOn: pulumi.Output<unknown>[],
    dependsOn: pulumi.Resource[],
): k8s.batch.v1.Job {
    const { cluster } = home;
    const template = pulumi.all([assignment, source, pulumi.all(rerunOn)]).apply(([task, registry, causes]) => {
        const containers = [agentContainer("update", { cluster, registry }, ["apply", JSON.stringify(task)])];
        const metadata = { labels: { [agentLabel]: cluster }, annotations: { "quorate/revision": checksum(causes) } };
        const spec = { restartPolicy: "Never", serviceAccountName: cluster, containers };
        return agentPod(cluster, bundle, { ...metadata, registry }, spec);
    });
    return createJob(home, "update", template, assignment.timeoutSeconds, dependsOn);
}
