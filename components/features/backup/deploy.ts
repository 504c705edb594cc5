import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { backupVariable } from "../../../agent/contract/backup";
import type { JobCommand } from "../../../agent/contract/commands";
import { gapBackupName, stateName } from "../../../agent/contract/names";
import { type ClusterLayout, possibleMembers } from "../../model/layout";
import type { ChildScope } from "../../model/scope";
import type { Settings } from "../../model/settings";
import type { WorkloadSpec } from "../../model/workload";
import { agentContainer } from "../../pods/agent-container";
import type { AgentPod } from "../../pods/agent-pod";
import { createJob } from "../../pods/job";
import { allow, createServiceAccount, type PolicyRule } from "../../pods/rbac";
import { createLogShipper } from "./log-shipper";
import { storeResources, streamingResources } from "./resources";
import { backupCronJobName, backupSpec } from "./specs";
import { storePod, type StoreTask } from "./store-pod";
import { storeAccess } from "./stores/registry";

const backupAccountName = (cluster: string): string => `${cluster}-backup`;

const checkSeconds = 120;

/** The log shipper starts a backup after a gap. A server-side apply needs create, which is then checked by name. */
function gapBackupRules(cronJob: string): PolicyRule[] {
    return [
        ...allow(["get"], "cronjobs", [cronJob], "batch"),
        ...allow(["get", "create", "patch", "delete"], "jobs", [gapBackupName(cronJob)], "batch"),
    ];
}

function backupRbacRules(layout: ClusterLayout, { spec, settings, backupSecrets }: WorkloadSpec): PolicyRule[] {
    return [
        ...allow(["get"], "statefulsets", [layout.name], "apps"),
        ...allow(["get"], "pods", possibleMembers(layout)),
        ...allow(["get", "patch"], "configmaps", [stateName(layout.name)]),
        ...allow(["get"], "secrets", [
            spec.certificates.agent.secretName,
            ...backupSecrets,
            ...storeAccess(settings.backup).secrets,
        ]),
        ...(layout.backups?.logShipping ? gapBackupRules(backupCronJobName(layout.name)) : []),
        { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    ];
}

function backupPod(
    layout: ClusterLayout,
    settings: Settings,
    command: string,
    needs: Pick<StoreTask, "scratch" | "serverTools" | "resources"> = {},
): AgentPod {
    const { registry, backup: store = {} } = settings;
    const env = [{ name: backupVariable, value: JSON.stringify(backupSpec(layout, settings)) }];
    const container = agentContainer(command, { cluster: layout.name, registry }, [command], [], env);
    return storePod(layout, settings, { serviceAccount: backupAccountName(layout.name), store, container, ...needs });
}

const runsServerTools = ({ engine }: ClusterLayout, { backup }: Settings): boolean =>
    engine.backup.usesServerTools || backup?.verify === true;

/** It has a backup's resources, so that a quota or LimitRange that would refuse each backup fails the update. */
function checkPod(layout: ClusterLayout, settings: Settings): AgentPod {
    const resources = storeResources(layout.engine, settings, settings.backup ?? {}, runsServerTools(layout, settings));
    return backupPod(layout, settings, "check-store" satisfies JobCommand, { resources });
}

function createCronJob(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    layout: ClusterLayout,
    settings: pulumi.Output<Settings>,
    dependsOn: pulumi.Resource[],
): void {
    const backup = settings.apply((given) => given.backup ?? {});
    const template = settings.apply((given) => {
        const serverTools = runsServerTools(layout, given);
        return backupPod(layout, given, "back-up" satisfies JobCommand, { scratch: true, serverTools });
    });
    const jobSpec: k8s.types.input.batch.v1.JobSpec = {
        // Exit code 1 is a terminal error. A pod that was killed, or that crashed, gets two more tries.
        backoffLimit: 2,
        podFailurePolicy: { rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [1] } }] },
        activeDeadlineSeconds: backup.apply(({ timeoutSeconds = 6 * 3600 }) => timeoutSeconds),
        // A finished pod keeps its scratch volume for as long as it exists.
        ttlSecondsAfterFinished: backup.apply(({ scratchClassName }) => (scratchClassName ? 600 : 3 * 86_400)),
        template,
    };
    new k8s.batch.v1.CronJob(
        `${prefix}-backup`,
        {
            metadata: { name: backupCronJobName(cluster), namespace, labels },
            spec: {
                // With no schedule the CronJob is only the template for backups on request.
                schedule: backup.apply(({ schedule = "@yearly" }) => schedule),
                suspend: backup.apply(({ schedule }) => schedule === undefined),
                timeZone: backup.apply(({ timeZone = "Etc/UTC" }) => timeZone),
                concurrencyPolicy: "Forbid",
                jobTemplate: { spec: jobSpec },
            },
        },
        { parent, dependsOn },
    );
}

/** `podNeeds` must exist before any of these pods starts. Nothing is backed up before `updateJob` has succeeded. */
export function deployBackups(
    scope: ChildScope,
    layout: ClusterLayout,
    workload: pulumi.Output<WorkloadSpec>,
    podNeeds: pulumi.Resource[],
    updateJob: pulumi.Resource,
): void {
    if (!layout.backups) return;
    const { prefix, cluster, namespace, labels, parent } = scope;
    const { settings } = workload;
    const rbac = createServiceAccount(
        `${prefix}-backup`,
        { name: backupAccountName(cluster), namespace, labels },
        workload.apply((resolved) => backupRbacRules(layout, resolved)),
        { parent },
        settings.apply(({ backup }) => storeAccess(backup).serviceAccountAnnotations),
    );
    // The store is checked by a Job of its own, so that a store that is down holds up no unrelated change.
    const check = settings.apply((given) => checkPod(layout, given));
    const checkJob = createJob(scope, "check", check, pulumi.output(checkSeconds), [...podNeeds, ...rbac]);
    createCronJob(scope, layout, settings, [checkJob, updateJob]);
    const { logShipping } = layout.backups;
    if (!logShipping) return;
    const shipper = settings.apply((given) =>
        backupPod(layout, given, logShipping.command, { resources: given.agentResources ?? streamingResources }),
    );
    createLogShipper(scope, logShipping.name, shipper, [checkJob, updateJob]);
}
