import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Labels } from "../model/kubernetes";
import type { ClusterLayout } from "../model/layout";

export interface BudgetOptions {
    name: string;
    labels: pulumi.Output<Labels>;
    limit: pulumi.Output<{ minAvailable: number | string } | { maxUnavailable: number }>;
}

export function createBudget(
    parent: pulumi.Resource,
    prefix: string,
    { namespace, selector }: ClusterLayout,
    { name, labels, limit }: BudgetOptions,
): pulumi.Resource {
    const spec = limit.apply((given) => ({ selector: { matchLabels: selector }, ...given }));
    return new k8s.policy.v1.PodDisruptionBudget(
        `${prefix}-budget`,
        { metadata: { name, namespace, labels }, spec },
        { parent },
    );
}
