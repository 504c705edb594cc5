import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Labels } from "../model/kubernetes";
import type { ClusterLayout } from "../model/layout";

export interface BudgetOptions {
    name: string;
    protect?: false;
    labels: pulumi.Input<Labels>;
    limit: pulumi.Output<{ minAvailable: number | string } | { maxUnavailable: number }>;
}

export function createBudget(
    parent: pulumi.Resource,
    prefix: string,
    { namespace, selector }: Pick<ClusterLayout, "namespace" | "selector">,
    { name, labels, limit, protect }: BudgetOptions,
): pulumi.Resource {
    const spec = limit.apply((given) => ({ selector: { matchLabels: selector }, ...given }));
    return new k8s.policy.v1.PodDisruptionBudget(
        `${prefix}-budget`,
        { metadata: { name, namespace, labels }, spec },
        { parent, protect },
    );
}
