// The backup Job that the log shipper starts after a gap in the logs. It has one name, so there is never a second.
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import { gapBackupName } from "../contract/names";
import type { BackupWorkloads } from "../contract/status";
import { messageOf } from "../core/errors";
import type { PodContext } from "../core/pod-context";
import { type KubernetesApi, tolerating } from "../core/ports/kubernetes";
import { waitUntil } from "../core/timing";

/** On the Job: which gap it is for. */
const gapKey = "quorate/gap";

const hasEnded = ({ status: { conditions = [] } = {} }: Job): boolean =>
    conditions.some(({ type, status }) => ["Complete", "Failed"].includes(type) && status === "True");

function jobFrom({ metadata: owner, spec }: CronJob, name: string, gap: string): Job {
    const { metadata, spec: jobSpec } = spec?.jobTemplate ?? {};
    // The CronJob takes the Job with it when it is deleted. As the controller it would warn of a Job that it did not make.
    const ownerReferences = [
        { apiVersion: "batch/v1", kind: "CronJob", name: owner?.name ?? "", uid: owner?.uid ?? "" },
    ];
    const annotations = { ...metadata?.annotations, [gapKey]: gap };
    return {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: { name, labels: metadata?.labels, annotations, ownerReferences },
        spec: jobSpec,
    };
}

/** Returns the name of the Job that must end first, if there is one. */
async function ensureJob(api: KubernetesApi, cronJobName: string, gap: string): Promise<string | undefined> {
    const name = gapBackupName(cronJobName);
    const earlier = await api.find("jobs", name);
    if (earlier?.metadata?.annotations?.[gapKey] === gap) return undefined;
    if (earlier && !hasEnded(earlier)) return name;
    const cronJob = await api.get("cronjobs", cronJobName);
    const [scheduled] = cronJob.status?.active ?? [];
    if (scheduled) return scheduled.name;
    if (earlier) {
        await api.delete("jobs", name, earlier.metadata?.uid);
        // A finalizer may keep the old Job, which an apply would then only annotate.
        if (await api.find("jobs", name)) return name;
    }
    await api.apply("jobs", name, jobFrom(cronJob, name, gap), "quorate-agent");
    return undefined;
}

/** Never fails, so that shipping goes on. Until the Job for that gap is `started`, the caller asks again. */
export async function startGapBackup(
    { api }: Pick<PodContext, "api">,
    { backupCronJob }: BackupWorkloads,
    gap: string,
): Promise<{ started: boolean; message: string }> {
    try {
        const running = await ensureJob(api, backupCronJob, gap);
        if (running) return { started: false, message: `A backup will start once job/${running} has ended.` };
        return { started: true, message: `Started a backup, job/${gapBackupName(backupCronJob)}.` };
    } catch (error) {
        return { started: false, message: `Cannot start a backup, and will try again: ${messageOf(error)}` };
    }
}

/** Keeps any other backup from competing with that Job, which the CronJob's `concurrencyPolicy` does not cover. */
export async function awaitGapBackup(
    { api, clock, log, pod }: Pick<PodContext, "api" | "clock" | "log" | "pod">,
    { backupCronJob, logShipper }: BackupWorkloads,
): Promise<void> {
    const name = gapBackupName(backupCronJob);
    if (!logShipper || pod.startsWith(`${name}-`)) return;
    // Only a pod that runs counts, since one that is refused or unschedulable would hold up every backup.
    const isIdle = async (): Promise<boolean> => !(await tolerating([403], api.find("jobs", name)))?.status?.ready;
    if (await isIdle()) return;
    log(`waiting for job/${name} to end`);
    await waitUntil(clock, isIdle, Infinity, 5000);
}
