import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { recreatedOnSync } from "../lib/argo-cd";
import { checksum } from "../lib/checksum";
import { patchOptions, unawaited, uidOf, waitingPatch } from "../lib/children/waiting";
import { errorHook, withUrn } from "../lib/hooks";
import type { ChildScope } from "../model/scope";
import { awaitAdmission } from "./job-admission";
import { causeIn } from "./job-errors";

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
 * For a Job whose agent decides when its time is up. Such a Job has no deadline, so this gives a resource that fails
 * the update if the agent of the Job with that uid does not start.
 */
export type AwaitStart = (uid: pulumi.Output<string | undefined>) => pulumi.Resource;

const openEndedSeconds = 7 * 86_400;

export interface StartedJob {
    /** Known once the Job has a pod, or may still get one. Undefined with renderYamlToDirectory. */
    uid: pulumi.Output<string | undefined>;
    /** For how long the Job may run. */
    waitSeconds: pulumi.Output<number>;
    /** The resource of `awaitStart`, if any. */
    started: pulumi.Resource[];
    /** The patch that waits for the Job to succeed. */
    finished: k8s.batch.v1.JobPatch;
    /** Shows an error under that patch, ahead of the provider's own. */
    showCause: (cause: string | undefined) => Promise<void>;
}

/**
 * One Job of a fixed name, replaced for each change. Jobs named by content would overlap, and a revert would meet an
 * old success.
 */
export function startJob(
    { prefix, cluster, namespace, labels, parent }: ChildScope,
    purpose: string,
    template: pulumi.Input<k8s.types.input.core.v1.PodTemplateSpec>,
    timeoutSeconds: pulumi.Output<number>,
    dependsOn: pulumi.Resource[],
    awaitStart?: AwaitStart,
): StartedJob {
    const [child, name] = [`${prefix}-${purpose}`, `${cluster}-${purpose}`];
    const annotations = { ...unawaited, ...recreatedOnSync, "pulumi.com/replaceUnready": "true" };
    const activeDeadlineSeconds = awaitStart ? undefined : timeoutSeconds.apply((seconds) => seconds + 30);
    const job = new k8s.batch.v1.Job(
        child,
        {
            metadata: { name, namespace, labels, annotations },
            spec: { ...failurePolicy, activeDeadlineSeconds, template },
        },
        // The provider would delete first by itself, but a transform that returns `opts` turns an unset option to false.
        { parent, dependsOn, protect: false, retainOnDelete: false, deleteBeforeReplace: true },
    );
    const waitSeconds = awaitStart ? pulumi.output(openEndedSeconds) : timeoutSeconds;
    const waiting = { "pulumi.com/timeoutSeconds": waitSeconds.apply(pulumiTimeout) };
    const admitted = awaitAdmission(job, { child, name, namespace, parent }, waiting);
    const admittedUid = pulumi.all([uidOf(job), admitted]).apply(([uid]) => uid);
    const started = awaitStart ? [awaitStart(admittedUid)] : [];
    const showCause = async (cause: string | undefined): Promise<void> => {
        if (cause)
            await pulumi.log.error(cause, withUrn(pulumi.createUrn(child, "kubernetes:batch/v1:JobPatch", parent)));
    };
    const onError = errorHook(child, (error) => showCause(causeIn(error)));
    const finished = new k8s.batch.v1.JobPatch(child, waitingPatch(job, { name, namespace }, waiting), {
        parent,
        ...patchOptions,
        dependsOn: admitted.apply(() => started),
        hooks: { onError },
    });
    return { uid: admittedUid, waitSeconds, started, finished, showCause };
}

/** The result is the patch that waits for the Job. */
export const createJob = (...args: Parameters<typeof startJob>): k8s.batch.v1.JobPatch => startJob(...args).finished;

/** Kubernetes allows a CronJob or a StatefulSet 52 characters, so a long cluster name is cut, and kept apart by a checksum. */
export function shortName(cluster: string, purpose: string): string {
    const room = 52 - purpose.length - 1;
    const stem = cluster.length <= room ? cluster : cluster.slice(0, room - 6) + checksum(cluster).slice(0, 6);
    return `${stem}-${purpose}`;
}
