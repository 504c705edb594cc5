import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { backupVariable, type Command, memberNames, stateName } from "../../agent/description";
import { agentContainer } from "../cluster/agent";
import type { Blueprint, Home, Outline } from "../cluster/blueprint";
import { createJob, cronJobName } from "../cluster/job";
import { allow, createAccount, type PolicyRule } from "../cluster/rights";
import { backupPlan, storeSecrets } from "./plans";
import { storePod, type StoreWork } from "./pods";

const backupAccountName = (cluster: string): string => `${cluster}-backup`;

const checkSeconds = 120;

function backupRules(
    { name, firstOrdinal, maxReplicas }: Outline,
    { description, settings, backupSecrets }: Blueprint,
): PolicyRule[] {
    return [
        ...allow(["get"], "statefulsets", [name], "apps"),
        ...allow(["get"], "pods", memberNames(name, firstOrdinal, maxReplicas)),
        ...allow(["get", "patch"], "configmaps", [stateName(name)]),
        ...allow(["get"], "secrets", [
            description.certificates.agent.secretName,
            ...backupSecrets,
            ...storeSecrets(settings.backup),
        ]),
        { apiGroups: [""], resources: ["events"], verbs: ["create"] },
    ];
}

function backupPod(
    outline: Outline,
    blueprint: Blueprint,
    command: Command,
    needs: Partial<StoreWork> = {},
): ReturnType<typeof storePod> {
    const { namespace, registry, backup = {} } = blueprint.settings;
    const env = [
        { name: backupVariable, value: JSON.stringify(backupPlan(`${namespace}/${outline.ownName}`, backup)) },
    ];
    const container = agentContainer(command, { cluster: outline.name, registry }, [command], [], env);
    return storePod(outline, blueprint, {
        account: backupAccountName(outline.name),
        store: backup,
        container,
        ...needs,
    });
}

function createShipper(
    home: Home,
    outline: Outline,
    blueprint: pulumi.Output<Blueprint>,
    dependsOn: pulumi.Resource[],
): void {
    const { prefix, cluster, namespace, labels, parent } = home;
    const selector = { "quorate/binlogs": cluster };
    const template = blueprint.apply((plan) => {
        const { metadata, spec } = backupPod(outline, plan, "ship-logs");
        return {
            metadata: { ...metadata, labels: { ...metadata.labels, ...selector } },
            spec: { ...spec, restartPolicy: "Always" },
        };
    });
    new k8s.apps.v1.Deployment(
        `${prefix}-binlogs`,
        {
            metadata: { name: `${cluster}-binlogs`, namespace, labels },
            // One at a time, since the archive has a single writer.
            spec: { replicas: 1, strategy: { type: "Recreate" }, selector: { matchLabels: selector }, template },
        },
        { parent, dependsOn, protect: false },
    );
}

/** `agent` is what any of the agent's pods needs. Nothing is backed up before `served`, the update's Job, has succeeded. */
export function deployBackups(
    home: Home,
    outline: Outline,
    blueprint: pulumi.Output<Blueprint>,
    agent: pulumi.Resource[],
    served: pulumi.Resource,
): void {
    const { prefix, cluster, namespace, labels, parent } = home;
    const backup = blueprint.apply(({ settings }) => settings.backup ?? {});
    const rights = createAccount(
        `${prefix}-backup`,
        { name: backupAccountName(cluster), namespace, labels },
        blueprint.apply((plan) => backupRules(outline, plan)),
        { parent },
        backup.apply(({ s3 }) => s3?.serviceAccountAnnotations ?? {}),
    );
    // A Job of its own, which runs only when its pod changes, so that a store that is down holds up no other change.
    const check = blueprint.apply((plan) => backupPod(outline, plan, "check-store"));
    const checked = createJob(home, "check", check, pulumi.output(checkSeconds), [...agent, ...rights]);

    const template = blueprint.apply((plan) => {
        const serverTools = outline.engine === "mysql" || plan.settings.backup?.verify === true;
        return backupPod(outline, plan, "back-up", { scratch: true, serverTools });
    });
    new k8s.batch.v1.CronJob(
        `${prefix}-backup`,
        {
            metadata: { name: cronJobName(cluster, "backup"), namespace, labels },
            spec: {
                // With no schedule it is only the template for backups on request.
                schedule: backup.apply(({ schedule = "@yearly" }) => schedule),
                suspend: backup.apply(({ schedule }) => schedule === undefined),
                timeZone: backup.apply(({ timeZone = "Etc/UTC" }) => timeZone),
                concurrencyPolicy: "Forbid",
                jobTemplate: {
                    spec: {
                        // A refusal is final. A pod that was killed, or that crashed, gets two more tries.
                        backoffLimit: 2,
                        podFailurePolicy: {
                            rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [1] } }],
                        },
                        activeDeadlineSeconds: backup.apply(({ timeoutSeconds = 6 * 3600 }) => timeoutSeconds),
                        // A finished pod keeps its scratch volume for as long as it exists.
                        ttlSecondsAfterFinished: backup.apply(({ scratchClassName }) =>
                            scratchClassName ? 600 : 3 * 86_400,
                        ),
                        template,
                    },
                },
            },
        },
        { parent, dependsOn: [checked, served] },
    );
    if (outline.backups?.shipLogs) createShipper(home, outline, blueprint, [checked, served]);
}
