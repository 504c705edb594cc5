import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { jobBundle, memberBundle } from "../../agent/contract/commands";
import { leaseName, stateName } from "../../agent/contract/names";
import { deployBackups } from "../features/backup/deploy";
import { sdksOf, storeAccess } from "../features/backup/stores/registry";
import { deployMonitoring } from "../features/monitoring/deploy";
import { createNetworkPolicies } from "../features/network-policy/deploy";
import { createCertificates } from "../features/tls/cert-manager";
import { uidOf } from "../lib/children/waiting";
import { type Gate, gateOn } from "../lib/gate";
import { unwrapped } from "../lib/outputs";
import type { ClusterLayout } from "../model/layout";
import type { ChildScope } from "../model/scope";
import type { Settings } from "../model/settings";
import type { WorkloadSpec } from "../model/workload";
import { createAgentConfigMap } from "../pods/agent-code";
import { createServiceAccount, memberAccountName, type ServiceAccountRef, updateAccountName } from "../pods/rbac";
import { memberRules } from "./rbac";
import { createFilledSecrets } from "./secrets";
import { createStatefulSet } from "./statefulset";
import { createUpdateAccount, createUpdateJob } from "./update-job";

/** The component's own resources that the shared ones must wait for. */
export interface Prerequisites {
    /** What the members need for as long as they run. */
    beforeMembers: pulumi.Resource[];
    /** What the update's Job checks or uses besides. */
    beforeUpdate: pulumi.Resource[];
    /** Anything outside the workload spec whose change must run the Job. */
    rerunOn?: pulumi.Input<unknown>[];
}

export interface Deployed {
    whenServing: Gate;
    /** Pulumi is done with it once the update's Job has succeeded. */
    job: pulumi.CustomResource;
    statefulSet: pulumi.CustomResource;
}

function warnOfSingleMember({ settings, spec }: WorkloadSpec, component: pulumi.Resource): void {
    if (settings.replicas > 1 || spec.spread) return;
    void pulumi.log.warn(
        "replicas is 1, so there is no failover, and a lost volume loses the data. Use 3 in production.",
        component,
    );
}

const storeUrls = ({ backup, restore }: Settings): string[] =>
    [backup, restore].flatMap((store) => storeAccess(store).urls);

/** Creates the members, all that their agent needs, the update's Job and the optional features. */
export function deployCluster(
    parent: pulumi.Resource,
    prefix: string,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    { beforeMembers, beforeUpdate, rerunOn = [] }: Prerequisites,
): Deployed {
    const { name: cluster, namespace, engine } = layout;
    const { labels } = workload;
    const scope: ChildScope = { prefix, cluster, namespace, labels, parent };
    const named = (name: string): k8s.types.input.meta.v1.ObjectMeta & ServiceAccountRef => ({
        name,
        namespace,
        labels,
    });
    const accounts = [memberAccountName(cluster), updateAccountName(cluster)].map((name) => ({ name, namespace }));
    workload.apply((resolved) => warnOfSingleMember(resolved, parent));

    // The agent writes the content of these two. Pulumi renders none, so that a failover shows as no diff.
    // The provider takes a `waitFor` from the live object, where that of the last update's progress may never come true.
    const annotations = { "pulumi.com/skipAwait": "true" };
    const state = new k8s.core.v1.ConfigMap(
        `${prefix}-state`,
        { metadata: { ...named(stateName(cluster)), annotations } },
        { parent },
    );
    const lease = new k8s.coordination.v1.Lease(
        `${prefix}-disruption`,
        { metadata: named(leaseName(cluster)) },
        { parent },
    );
    const networkPolicies = createNetworkPolicies(scope, layout, workload, storeUrls);
    const jobBundles = [jobBundle(engine.name), ...sdksOf(...layout.stores)];
    const jobNeeds = [...jobBundles.map((bundle) => createAgentConfigMap(scope, bundle)), ...networkPolicies];
    const memberRbac = workload.apply((resolved) => memberRules(layout, resolved));
    const memberNeeds = [
        state,
        lease,
        createAgentConfigMap(scope, memberBundle(engine.name)),
        ...networkPolicies,
        ...createCertificates(scope, layout, workload),
        ...createServiceAccount(`${prefix}-member`, named(memberAccountName(cluster)), memberRbac, { parent }),
        ...createFilledSecrets(scope, layout.secrets, accounts),
        ...beforeMembers,
    ];
    const statefulSet = createStatefulSet(`${prefix}-members`, layout, workload, { parent, dependsOn: memberNeeds });

    const causes = [
        // The StatefulSet's own template, so that a change that a transform makes is rolled out too.
        unwrapped(statefulSet.spec).apply((spec) => spec?.template),
        uidOf(state),
        ...rerunOn,
    ];
    const updateNeeds = [statefulSet, ...jobNeeds, ...createUpdateAccount(scope, layout, workload), ...beforeUpdate];
    const job = createUpdateJob(scope, layout, workload, causes, updateNeeds);

    deployBackups(scope, layout, workload, jobNeeds, job, uidOf(state));
    deployMonitoring(scope, layout, workload, job);
    return { whenServing: gateOn(statefulSet, job), job, statefulSet };
}
