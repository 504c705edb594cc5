import type { CronJob } from "kubernetes-types/batch/v1";
import { type BackupSpec, backupVariable } from "../../agent/contract/backup";
import { endOf } from "../../agent/core/kubernetes/jobs";
import { latestOf, timeOf } from "../../agent/core/kubernetes/refusals";
import { suggest } from "../cluster";
import type { Observation } from "./observe";
import type { BackupsStatus, Problem } from "./types";

/** For the first backup and the first logs to arrive. The alert allows the logs as long. */
const graceMs = 600_000;

function backupSpecOf({ spec }: CronJob): Partial<BackupSpec> {
    const { env = [] } = spec?.jobTemplate.spec?.template.spec?.containers[0] ?? {};
    return JSON.parse(env.find(({ name }) => name === backupVariable)?.value ?? "{}") as Partial<BackupSpec>;
}

export function backupsOf({
    cluster: { state },
    cronJob,
    jobs,
}: Pick<Observation, "cluster" | "cronJob" | "jobs">): BackupsStatus | undefined {
    if (!cronJob) return undefined;
    const { workloads } = backupSpecOf(cronJob);
    // The first release does not say whether it ships logs.
    const shipsLogs = workloads ? workloads.logShipper !== "" : state.logsThrough !== undefined;
    return {
        schedule: cronJob.spec?.suspend ? undefined : cronJob.spec?.schedule,
        last: state.lastBackup,
        lastVerified: state.lastVerifiedBackup,
        running: jobs.some((job) => !endOf(job) && job.spec?.template.spec?.containers[0]?.name === "back-up"),
        pointInTime: shipsLogs ? { from: state.recoverableFrom, through: state.logsThrough } : undefined,
    };
}

export function backupProblems(seen: Observation, backups: BackupsStatus | undefined): Problem[] {
    const { cluster, cronJob, warnings, now } = seen;
    if (!backups || !cronJob) return [];
    const { last, running, pointInTime } = backups;
    const [createdAt, lastAt] = [Date.parse(cronJob.metadata?.creationTimestamp ?? ""), last ? Date.parse(last) : 0];
    const ageOf = (time: number): number => now.getTime() - time;
    const latest = (reason: string, since: number): string | undefined =>
        latestOf(warnings.filter((event) => event.reason === reason && timeOf(event) > since))?.message;
    const problems: Problem[] = [];

    const failure = latest("BackupFailed", lastAt);
    const scheduledAt = Date.parse(cronJob.status?.lastScheduleTime ?? "");
    const missed = !running && scheduledAt > lastAt && ageOf(scheduledAt) > 10_000;
    const none = !running && !last && ageOf(createdAt) > graceMs;
    const text = failure
        ? `The last backup failed: ${failure}`
        : missed
          ? `The backup that was due at ${cronJob.status?.lastScheduleTime} did not succeed.`
          : none && "There is no backup.";
    if (text) problems.push({ text, fixes: [suggest(cluster, "backup")] });

    if (!pointInTime) return problems;
    const shippedAt = pointInTime.through ? Date.parse(pointInTime.through) : createdAt;
    const cause = latest("ShippingFailed", shippedAt);
    const isStale = ageOf(shippedAt) > graceMs + 2000 * (backupSpecOf(cronJob).logIntervalSeconds ?? 0);
    if (isStale) {
        const stale =
            `No binary log has been shipped since ${new Date(shippedAt).toISOString()}. ${cause ?? ""}`.trim();
        problems.push({ text: stale, fixes: [suggest(cluster, "logs", "--jobs")] });
    }
    return problems;
}
