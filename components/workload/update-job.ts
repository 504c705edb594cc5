// The Job that sees each change through: it bootstraps or restores the cluster, scales it and restarts its members.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { jobBundle, type JobCommand } from "../../agent/contract/commands";
import { stateName } from "../../agent/contract/names";
import { finishedProgress, jobUidVariable, type Outcome, tellsOfStartVariable } from "../../agent/contract/progress";
import { storeResources } from "../features/backup/resources";
import { backupsEnv } from "../features/backup/specs";
import { storePod } from "../features/backup/store-pod";
import { storeAccess } from "../features/backup/stores/registry";
import { checksum } from "../lib/checksum";
import { updateHook, withUrn } from "../lib/hooks";
import { detached, valueOf } from "../lib/outputs";
import type { ClusterLayout } from "../model/layout";
import type { ChildScope } from "../model/scope";
import type { WorkloadSpec } from "../model/workload";
import { agentCode } from "../pods/agent-code";
import { agentContainer } from "../pods/agent-container";
import { type AgentPod, jobPod } from "../pods/agent-pod";
import { pulumiTimeout, type StartedJob, startJob } from "../pods/job";
import { allow, createServiceAccount, updateAccountName } from "../pods/rbac";
import { updateRules } from "./rbac";
import { restoreStart } from "./restore-start";
import { revisionOf } from "./statefulset";

export function createUpdateAccount(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
): pulumi.Resource[] {
    const rules = workload.apply(
        ({ readSecrets, settings, initialSources: { secrets = [], configMaps = [] } = {} }) => [
            ...updateRules(layout, [...readSecrets, ...storeAccess(settings.restore).secrets, ...secrets]),
            ...allow(["get"], "configmaps", configMaps),
        ],
    );
    return createServiceAccount(
        `${prefix}-update`,
        { name: updateAccountName(cluster), namespace, labels },
        rules,
        { parent },
        workload.apply(({ settings }) => storeAccess(settings.restore).serviceAccountAnnotations),
    );
}

/** Changes whenever the Job must run again. */
function updateId(layout: ClusterLayout, workload: WorkloadSpec, rerunOn: unknown[]): string {
    const { triggers, restore, timeoutSeconds, networkPolicy, tls, storage } = workload.settings;
    const revision = revisionOf(layout, workload);
    const agent = agentCode(jobBundle(layout.engine.name)).checksum;
    const causes = [revision, agent, triggers?.retry, restore, timeoutSeconds, networkPolicy, tls?.issuer, rerunOn];
    // With no pods, it is the Job that applies `storage.retain` to the claims.
    return checksum(layout.hibernates ? [...causes, storage.retain] : causes);
}

function updatePod(layout: ClusterLayout, workload: WorkloadSpec, id: string): AgentPod {
    const { name: cluster, engine } = layout;
    const { settings } = workload;
    const fieldPath = "metadata.labels['batch.kubernetes.io/controller-uid']";
    const container = agentContainer(
        "update",
        { cluster, registry: settings.registry },
        [
            "apply" satisfies JobCommand,
            revisionOf(layout, workload),
            `$(${jobUidVariable})`,
            String(settings.timeoutSeconds),
            id,
        ],
        [],
        [
            { name: jobUidVariable, valueFrom: { fieldRef: { fieldPath } } },
            ...backupsEnv(layout),
            ...(layout.restores ? [{ name: tellsOfStartVariable, value: "true" }] : []),
        ],
    );
    const store = settings.restore ?? workload.copy;
    // A promotion has no data to make, so its pod is the one that starts soonest.
    const makesData = workload.spec.initializes && !workload.spec.replicateFrom?.promote;
    if (!store && !makesData) return jobPod(cluster, engine, settings, container);
    const task = { serviceAccount: updateAccountName(cluster), store: store ?? {}, container };
    // The data that an engine's own arguments make is small, so no scratch space is requested for it.
    const resources = store ? undefined : storeResources(engine, settings, {}, true);
    return storePod(layout, settings, { ...task, scratch: true, serverTools: true, resources });
}

/** Pulumi prints each value that it finds while it waits, so waiting on `progress` shows the agent's progress. */
function showProgress(
    { prefix, cluster, namespace, parent }: ChildScope,
    { uid, waitSeconds, started, showCause }: StartedJob,
    dependsOn: pulumi.Resource[],
): void {
    const waiting = {
        // Were it an input from the Job, each new Job would replace this patch.
        "pulumi.com/waitFor": detached(uid).apply((job = "") => `jsonpath={.data.progress}=${finishedProgress(job)}`),
        "pulumi.com/timeoutSeconds": waitSeconds.apply(pulumiTimeout),
        // A first update that was killed leaves these annotations under a field manager that Pulumi has forgotten.
        "pulumi.com/patchForce": "true",
    };
    // The agent writes this before its pod ends, so it comes before the provider's account of the failed Job.
    const showOutcome = updateHook(prefix, async ({ urn, newOutputs }) => {
        const { error, notes } = (await valueOf(newOutputs?.data as Outcome | undefined)) ?? {};
        if (notes) await pulumi.log.warn(notes, withUrn(urn));
        await showCause(error);
    });
    new k8s.core.v1.ConfigMapPatch(
        `${prefix}-progress`,
        { metadata: { name: stateName(cluster), namespace, annotations: waiting } },
        {
            parent,
            dependsOn: uid.apply(() => [...dependsOn, ...started]),
            protect: false,
            retainOnDelete: false,
            hooks: { afterCreate: showOutcome, afterUpdate: showOutcome },
        },
    );
}

/** The Job runs again when the workload changes, or any of `rerunOn`. */
export function createUpdateJob(
    scope: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    rerunOn: pulumi.Input<unknown>[],
    dependsOn: pulumi.Resource[],
): pulumi.CustomResource {
    const id = pulumi
        .all([workload, pulumi.all(rerunOn)])
        .apply(([resolved, causes]) => updateId(layout, resolved, causes));
    const pod = workload.apply((resolved) => id.apply((update) => updatePod(layout, resolved, update)));
    const timeoutSeconds = workload.apply(({ settings }) => settings.timeoutSeconds);
    const { configMap, awaitStart } = layout.restores ? restoreStart(scope, timeoutSeconds) : {};
    const needs = configMap ? [...dependsOn, configMap] : dependsOn;
    const job = startJob(scope, "update", pod, timeoutSeconds, needs, awaitStart);
    showProgress(scope, job, dependsOn);
    return job.finished;
}
