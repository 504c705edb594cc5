import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { ClusterLayout } from "../../model/layout";
import type { ChildScope } from "../../model/scope";
import type { Settings } from "../../model/settings";
import type { WorkloadSpec } from "../../model/workload";
import { agentsPolicy, membersPolicy } from "./policies";

/** `storeUrls` gives the URLs at which Jobs reach the backup stores. */
export function createNetworkPolicies(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    storeUrls: (settings: Settings) => string[],
): pulumi.Resource[] {
    if (!layout.networkPolicy) return [];
    return Object.entries({ members: membersPolicy, agents: agentsPolicy }).map(
        ([pods, render]) =>
            new k8s.networking.v1.NetworkPolicy(
                `${prefix}-${pods}`,
                {
                    metadata: { name: `${cluster}-${pods}`, namespace, labels },
                    spec: workload.apply((resolved) => render(layout, resolved, storeUrls(resolved.settings))),
                },
                { parent, protect: false },
            ),
    );
}
