import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { checksum } from "../lib/checksum";
import type { ChildScope } from "../model/scope";

/** Pulumi waits longer than the agent does, so that the user sees the agent's own error. */
export const pulumiTimeout = (timeoutSeconds: number): string => String(timeoutSeconds + 45);

/**
 * A pod that was killed or evicted has not failed at its work, and is run again. Any other failure ends the Job by its
 * backoff limit, and not by a FailJob rule, since Pulumi would keep waiting for a Job that failed in that way.
 */
export const failurePolicy: Pick<k8s.types.input.batch.v1.JobSpec, "backoffLimit" | "podFailurePolicy"> = {
    backoffLimit: 0,
    podFailurePolicy: {
        rules: [
            { action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] },
            { action: "Ignore", onExitCodes: { operator: "In", values: [137, 143] } },
        ],
    },
};

/**
 * One Job of a fixed name, replaced for each change. Jobs named by content would overlap, and a revert would meet an
 * old success. The result is a separate patch that waits for the Job. Pulumi records an object only once its wait is
 * over, so if the Job itself were awaited, a killed update would leave one that the next update collides with.
 */
export function createJob(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    purpose: string,
    template: pulumi.Input<k8s.types.input.core.v1.PodTemplateSpec>,
    timeoutSeconds: pulumi.Output<number>,
    dependsOn: pulumi.Resource[],
): k8s.batch.v1.JobPatch {
    const [child, name] = [`${prefix}-${purpose}`, `${cluster}-${purpose}`];
    const annotations = {
        "pulumi.com/replaceUnready": "true",
        "pulumi.com/skipAwait": "true",
        // With skipAwait, Pulumi does not wait for a deletion either, so the Job's name must be free at once.
        "pulumi.com/deletionPropagationPolicy": "background",
    };
    const activeDeadlineSeconds = timeoutSeconds.apply((seconds) => seconds + 30);
    const job = new k8s.batch.v1.Job(
        child,
        {
            metadata: { name, namespace, labels, annotations },
            spec: { ...failurePolicy, activeDeadlineSeconds, template },
        },
        { parent, dependsOn, protect: false, retainOnDelete: false },
    );
    const uid = job.metadata.apply((metadata): string | undefined => metadata?.uid);
    const waiting = {
        "quorate/run": uid.apply((id) => id ?? ""),
        "pulumi.com/timeoutSeconds": timeoutSeconds.apply(pulumiTimeout),
    };
    // With renderYamlToDirectory there is no uid, and the patch is written over the Job's own file.
    const ifRendered = <T>(value: pulumi.Output<T>): pulumi.Output<T> =>
        uid.apply((id): unknown => (id ? undefined : value)) as pulumi.Output<T>;
    return new k8s.batch.v1.JobPatch(
        child,
        {
            metadata: { name, namespace, annotations: waiting, labels: ifRendered(job.metadata.labels) },
            spec: ifRendered(job.spec),
        },
        { parent, protect: false, retainOnDelete: true },
    );
}

/** Kubernetes allows a CronJob 52 characters, so a long cluster name is cut, and kept apart by a checksum. */
export function cronJobName(cluster: string, purpose: string): string {
    const room = 52 - purpose.length - 1;
    const stem = cluster.length <= room ? cluster : cluster.slice(0, room - 6) + checksum(cluster).slice(0, 6);
    return `${stem}-${purpose}`;
}
