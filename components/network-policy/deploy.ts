import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Blueprint, Home, Outline } from "../cluster/blueprint";
import { agentsPolicy, membersPolicy } from "./policies";

export function createNetworkPolicies(
    { prefix, cluster, namespace, labels, parent }: Home,
    outline: Outline,
    blueprint: pulumi.Output<Blueprint>,
): pulumi.Resource[] {
    if (!outline.networkPolicy) return [];
    return Object.entries({ members: membersPolicy, agents: agentsPolicy }).map(
        ([pods, render]) =>
            new k8s.networking.v1.NetworkPolicy(
                `${prefix}-${pods}`,
                {
                    metadata: { name: `${cluster}-${pods}`, namespace, labels },
                    spec: blueprint.apply((plan) => render(outline, plan)),
                },
                { parent, protect: false },
            ),
    );
}
