import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { backupVariable } from "../../../agent/contract/backup";
import type { JobCommand } from "../../../agent/contract/commands";
import { backupLeaseName, baseBackupName, stateName } from "../../../agent/contract/names";
import { checksum } from "../../lib/checksum";
import type { Resources } from "../../model/engine";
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
import { unaskedBackupRules } from "./rbac";
import { scratchOf } from "./scratch";
import { backupCronJobName, backupSpec } from "./specs";
import { storePod, type StoreTask } from "./store-pod";
import { storeAccess } from "./stores/registry";

const backupAccountName = (cluster: string): string => `${cluster}-backup`;

const checkSeconds = 120;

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
        ...allow(["get", "create", "patch"], "leases", [backupLeaseName(layout.name)], "coordination.k8s.io"),
        ...unaskedBackupRules(layout, baseBackupName),
        { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    ];
}

function backupPod(
    layout: ClusterLayout,
    settings: Settings,
    command: [command: string, ...args: string[]],
    needs: Pick<StoreTask, "scratch" | "serverTools" | "resources"> = {},
): AgentPod {
    const { registry, backup: store = {} } = settings;
    const env = [{ name: backupVariable, value: JSON.stringify(backupSpec(layout, settings)) }];
    const container = agentContainer(command[0], { cluster: layout.name, registry }, command, [], env);
    return storePod(layout, settings, { serviceAccount: backupAccountName(layout.name), store, container, ...needs });
}

const runsServerTools = ({ engine }: ClusterLayout, { backup }: Settings): boolean =>
    engine.backup.usesServerTools || backup?.verify === true;

/** Only the server's programs need scratch space. Without them, the data streams to the store. */
function backupResources(layout: ClusterLayout, settings: Settings): Resources {
    const [{ backup = {} }, serverTools] = [settings, runsServerTools(layout, settings)];
    const resources = storeResources(layout.engine, settings, backup, serverTools);
    return serverTools ? scratchOf(settings, backup.scratchClassName, resources).resources : resources;
}

/** It has a backup's resources, so that a quota, a LimitRange or nodes that would refuse each backup fail the update. */
function checkPod(layout: ClusterLayout, settings: Settings): AgentPod {
    const resources = backupResources(layout, settings);
    return backupPod(layout, settings, ["check-store" satisfies JobCommand], { resources });
}

/** Its Job starts a backup if the store has none of the present data. It runs again when that may have changed. */
function baseBackupPod(layout: ClusterLayout, settings: Settings, stateUid: string | undefined): AgentPod {
    const backup = { ...settings.backup, schedule: undefined, timeZone: undefined };
    const causes = checksum([stateUid, settings.triggers?.recover, backup]);
    const resources = settings.agentResources ?? streamingResources;
    return backupPod(layout, settings, ["start-base-backup" satisfies JobCommand, causes], { resources });
}

function createCronJob(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    layout: ClusterLayout,
    settings: pulumi.Output<Settings>,
    dependsOn: pulumi.Resource[],
): pulumi.Resource {
    const backup = settings.apply((given) => given.backup ?? {});
    const template = settings.apply((given) => {
        const [serverTools, resources] = [runsServerTools(layout, given), backupResources(layout, given)];
        return backupPod(layout, given, ["back-up" satisfies JobCommand], { scratch: true, serverTools, resources });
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
    return new k8s.batch.v1.CronJob(
        `${prefix}-backup`,
        {
            metadata: { name: backupCronJobName(cluster), namespace, labels },
            spec: {
                // With no schedule the CronJob is only the template for backups on request.
                schedule: backup.apply(({ schedule = "@yearly" }) => schedule),
                suspend: layout.hibernates ?? backup.apply(({ schedule }) => schedule === undefined),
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
    stateUid: pulumi.Output<string | undefined>,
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
    // The agent writes the Lease's content.
    const metadata = { name: backupLeaseName(cluster), namespace, labels };
    const lease = new k8s.coordination.v1.Lease(`${prefix}-backup`, { metadata }, { parent, protect: false });
    // The CronJob is suspended before the members stop. Pulumi deletes the log shipper last, so it ships to the end.
    if (layout.hibernates) return void createCronJob(scope, layout, settings, [lease]);
    const cronJob = createCronJob(scope, layout, settings, [checkJob, updateJob, lease]);
    const { logShipping } = layout.backups;
    // Where logs are shipped, the shipper starts the base backup.
    if (!logShipping) {
        const starter = pulumi.all([settings, stateUid]).apply(([given, uid]) => baseBackupPod(layout, given, uid));
        return void createJob(scope, "base", starter, pulumi.output(checkSeconds), [cronJob]);
    }
    const shipper = settings.apply((given) =>
        backupPod(layout, given, [logShipping.command], { resources: given.agentResources ?? streamingResources }),
    );
    createLogShipper(scope, logShipping.name, shipper, [cronJob]);
}
