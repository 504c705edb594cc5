import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { finishedProgress, leaseName, stateName } from "../../agent/description";
import { deployBackups } from "../backup/deploy";
import { storeSecrets } from "../backup/plans";
import { storePod } from "../backup/pods";
import { deployMonitoring } from "../monitoring/deploy";
import { createNetworkPolicies } from "../network-policy/deploy";
import { agentConfigMapName, agentContainer, createAgentConfigMap } from "./agent";
import type { Blueprint, Home, Outline } from "./blueprint";
import { createCertificates } from "./cert-manager";
import { checksum } from "./checksum";
import { type Gate, gateOn } from "./gate";
import { createJob, jobPod, pulumiTimeout } from "./job";
import { createAccount, memberAccountName, memberRules, updateAccountName, updateRules } from "./rights";
import { createFilledSecrets } from "./secrets";
import { createStatefulSet, revisionOf } from "./statefulset";

export interface Surroundings {
    /** What the members need for as long as they run. */
    beforeMembers: pulumi.Resource[];
    /** What the update's Job checks or uses besides. */
    beforeUpdate: pulumi.Resource[];
    /** Anything outside the blueprint whose change must run the Job. */
    rerunOn?: pulumi.Input<unknown>[];
}

export interface Deployed {
    whenServing: Gate;
    /** Is done once the update's Job has succeeded. */
    job: pulumi.CustomResource;
}

/** Creates the members, all that their agent needs, and the Job that sees each change through. */
export function deployCluster(
    parent: pulumi.Resource,
    prefix: string,
    outline: Outline,
    blueprint: pulumi.Output<Blueprint>,
    surroundings: Surroundings,
): Deployed {
    const { name: cluster, namespace, engine } = outline;
    const labels = blueprint.apply((plan) => plan.labels);
    const home: Home = { prefix, cluster, namespace, labels, parent };
    const named = (name: string): { name: string; namespace: pulumi.Output<string>; labels: typeof labels } => ({
        name,
        namespace,
        labels,
    });
    const [memberAccount, updateAccount] = [memberAccountName(cluster), updateAccountName(cluster)];
    blueprint.apply(({ settings, description }) => {
        if (settings.replicas > 1 || description.spread) return;
        void pulumi.log.warn(
            "replicas is 1, so there is no failover, and a lost volume loses the data. Use 3 in production.",
            parent,
        );
    });

    // The agent writes the data of both. Rendering none keeps a failover from showing as a diff.
    const state = new k8s.core.v1.ConfigMap(`${prefix}-state`, { metadata: named(stateName(cluster)) }, { parent });
    const lease = new k8s.coordination.v1.Lease(
        `${prefix}-disruption`,
        { metadata: named(leaseName(cluster)) },
        { parent },
    );
    const agent = createAgentConfigMap(`${prefix}-agent`, engine, named(agentConfigMapName(cluster)), { parent });
    const forAnyPod = [agent, ...createNetworkPolicies(home, outline, blueprint)];
    const needs = [
        state,
        lease,
        ...forAnyPod,
        ...createCertificates(home, outline, blueprint),
        ...createAccount(
            `${prefix}-member`,
            named(memberAccount),
            blueprint.apply((plan) => memberRules(outline, plan.readSecrets)),
            { parent },
        ),
        ...createFilledSecrets(
            home,
            outline.secrets,
            [memberAccount, updateAccount].map((name) => ({ name, namespace })),
        ),
        ...surroundings.beforeMembers,
    ];
    const updateRights = createAccount(
        `${prefix}-update`,
        named(updateAccount),
        blueprint.apply((plan) => updateRules(outline, [...plan.readSecrets, ...storeSecrets(plan.settings.restore)])),
        { parent },
        blueprint.apply(({ settings }) => settings.restore?.s3?.serviceAccountAnnotations ?? {}),
    );
    const statefulSet = createStatefulSet(`${prefix}-members`, outline, blueprint, { parent, dependsOn: needs });

    // From the StatefulSet's own template, so that a change made by a transform is rolled out too.
    const causes = [
        statefulSet.spec.apply((spec) => spec?.template),
        state.metadata.apply((metadata) => metadata?.uid),
        ...(surroundings.rerunOn ?? []),
    ];
    const update = pulumi
        .all([blueprint, pulumi.all(causes)])
        .apply(([plan, others]) =>
            checksum([
                revisionOf(outline, plan),
                plan.settings.triggers?.retry,
                plan.settings.restore,
                plan.settings.timeoutSeconds,
                plan.settings.networkPolicy,
                plan.settings.tls?.issuer,
                others,
            ]),
        );
    const timeoutSeconds = blueprint.apply(({ settings }) => settings.timeoutSeconds);
    const pod = blueprint.apply((plan) =>
        update.apply((id) => {
            const container = agentContainer("update", { cluster, registry: plan.settings.registry }, [
                "apply",
                revisionOf(outline, plan),
                id,
                String(plan.settings.timeoutSeconds),
            ]);
            const { restore: store } = plan.settings;
            return store
                ? storePod(outline, plan, {
                      account: updateAccount,
                      store,
                      container,
                      scratch: true,
                      serverTools: true,
                  })
                : jobPod(cluster, engine, plan.settings, container);
        }),
    );
    const job = createJob(home, "update", pod, timeoutSeconds, [
        statefulSet,
        ...updateRights,
        ...surroundings.beforeUpdate,
    ]);

    if (outline.backups) deployBackups(home, outline, blueprint, forAnyPod, job);
    deployMonitoring(home, outline, blueprint, job);

    // Pulumi prints each value that it finds while it waits, which makes the agent's progress its own.
    const waiting = {
        "pulumi.com/waitFor": update.apply((id) => `jsonpath={.data.progress}=${finishedProgress(id)}`),
        "pulumi.com/timeoutSeconds": timeoutSeconds.apply(pulumiTimeout),
        // A first update that was killed has left these under a field manager that Pulumi does not remember.
        "pulumi.com/patchForce": "true",
    };
    new k8s.core.v1.ConfigMapPatch(
        `${prefix}-progress`,
        { metadata: { name: stateName(cluster), namespace, annotations: waiting } },
        {
            parent,
            dependsOn: [statefulSet, ...updateRights, ...surroundings.beforeUpdate],
            protect: false,
            retainOnDelete: false,
        },
    );
    return { whenServing: gateOn(statefulSet, job), job };
}
