// Kubernetes tells only in an Event that it refuses a Job's pod, and the Job then waits for its deadline.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { setTimeout as sleep } from "node:timers/promises";
import { hidingLiveObject, patchOptions, waitingPatch } from "../lib/children/waiting";
import { updateHook, withUrn } from "../lib/hooks";
import { unwrapped, valueOf } from "../lib/outputs";

type Status = Partial<k8s.types.output.batch.v1.JobStatus> | undefined;

interface Names {
    child: string;
    name: string;
    namespace: pulumi.Input<string>;
    parent: pulumi.Resource;
}

/** The Job controller needs milliseconds for its first try. The pod starts meanwhile, so this delays no update. */
const firstTryMs = 1000;
/** It tries again after 1, 2, 4 and 8 s, which outlasts a webhook's hiccup. */
const furtherTriesMs = 16_000;

/** Whether the Job controller has seen the Job, and has no pod to show for it. */
export function lacksPod(status: Status): boolean {
    const { startTime, active, succeeded, failed, terminating, uncountedTerminatedPods: uncounted } = status ?? {};
    const counts = [active, succeeded, failed, terminating, uncounted?.succeeded?.length, uncounted?.failed?.length];
    return startTime !== undefined && !counts.some(Boolean);
}

/** Has Pulumi create the same pod, so that the update fails with the API server's own reason. */
async function createLikePod(job: k8s.batch.v1.Job, { child, name, namespace, parent }: Names): Promise<void> {
    const { metadata, spec } = unwrapped(job.spec).template;
    const advice = `Kubernetes refuses the pod of the Job ${name}, for the reason below. Under a quota or a LimitRange, set agentResources, backup.resources or restore.resources. Where the platform assigns user IDs, set platformUserIds.`;
    const explain = updateHook(child, ({ urn }) => pulumi.log.warn(advice, withUrn(urn)));
    const pod = new k8s.core.v1.Pod(
        child,
        {
            metadata: {
                namespace,
                // With the Job's own labels, the Job would adopt it.
                labels: metadata.labels.apply((labels) =>
                    Object.fromEntries(Object.entries(labels).filter(([key]) => !/controller-uid$/.test(key))),
                ),
                annotations: metadata.annotations.apply((own) => ({ ...own, "pulumi.com/skipAwait": "true" })),
                // If it is admitted after all, it never runs, and with no such owner it is collected at once.
                ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name, uid: "none" }],
            },
            spec: spec.apply((own) => ({ ...own, schedulingGates: [{ name: "quorate/never" }] })),
        },
        { parent, protect: false, retainOnDelete: true, hooks: { beforeCreate: explain } },
    );
    await valueOf(pod.urn);
}

/**
 * Resolves once the Job has a pod, or may still get one. Otherwise the update fails. `waiting` are the annotations of
 * the patch that waits for the Job. For a Job that has ended, the provider may record the object from before that patch,
 * out of its cache, and the next preview would show them as a diff. So they are set here already.
 */
export function awaitAdmission(
    job: k8s.batch.v1.Job,
    names: Names,
    waiting: Record<string, pulumi.Input<string>>,
): pulumi.Output<unknown> {
    const { child, parent } = names;
    let patched = false;
    const pause = updateHook(child, async () => {
        patched = true;
        await sleep(firstTryMs);
    });
    // A patch returns the live object. Unlike a read, it does so only when the Job is new.
    const patch = new k8s.batch.v1.JobPatch(
        `${child}-pod`,
        waitingPatch(job, names, { ...waiting, "pulumi.com/skipAwait": "true" }),
        { parent, ...patchOptions, hooks: { beforeCreate: pause, beforeUpdate: pause } },
    );
    const admitted = async (): Promise<void> => {
        if (!lacksPod(await valueOf(patch.status)) || !patched) return;
        await sleep(furtherTriesMs);
        const live = k8s.batch.v1.Job.get(`${child}-live`, job.id, { parent, protect: false, ...hidingLiveObject });
        if (lacksPod(await valueOf(live.status))) await createLikePod(job, names);
    };
    return pulumi.output([patch.urn, admitted()]);
}
