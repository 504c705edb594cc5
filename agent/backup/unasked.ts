// The backups that Quorate starts by itself. Each is a Job made from the CronJob, under one of two fixed names.
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { BackupSpec } from "../contract/backup";
import { baseBackupName, upgradeBackupName } from "../contract/names";
import { messageOf, TerminalError } from "../core/errors";
import { fingerprint } from "../core/fingerprint";
import { endOf } from "../core/kubernetes/jobs";
import { type PodContext, specOf } from "../core/pod-context";
import type { KubernetesApi } from "../core/ports/kubernetes";
import { type ClusterRecord, historyOf } from "../core/record";
import { readRecord } from "../core/record-store";
import { waitUntil } from "../core/timing";
import { clusterFolderOf, type Manifest, readCatalog } from "./catalog";
import { opens } from "./objects";
import type { JobContext } from "./ports";
import { briefRetries, openRepository, type Repository } from "./repository";

/** On the Job: what it is for, and a fingerprint of the template that it was made from. */
const [causeKey, templateKey] = ["quorate/gap", "quorate/template"];

/** A Job that ended longer ago is run again, if its backup is still needed. */
const againAfterMs = 3_600_000;

interface Request {
    cronJob: string;
    name: string;
    cause: string;
    /** Whether a Job that runs for another cause is stopped, in place of waited for. */
    supersedes?: boolean;
    /** Whether a Job that failed for this cause is run again at once. */
    retries?: boolean;
    /** The server's image, where the CronJob's may be another. */
    image?: () => Promise<string | undefined>;
}

/** "started" is by this call. "blocked" is by a Job of that name that has another cause. */
type State = "started" | "running" | "blocked" | "Complete" | "Failed";

export function jobFrom({ metadata: owner, spec }: CronJob, name: string, own: Record<string, string>): Job {
    const { metadata, spec: jobSpec } = spec?.jobTemplate ?? {};
    // The CronJob takes the Job with it when it is deleted. As the controller it would warn of a Job that it did not make.
    const ownerReferences = [
        { apiVersion: "batch/v1", kind: "CronJob", name: owner?.name ?? "", uid: owner?.uid ?? "" },
    ];
    const annotations = { ...metadata?.annotations, ...own };
    return {
        apiVersion: "batch/v1",
        kind: "Job",
        metadata: { name, labels: metadata?.labels, annotations, ownerReferences },
        spec: jobSpec,
    };
}

/** The state of an earlier Job, or undefined if it is to be replaced. */
function stateToKeep(job: Job, request: Request, template: string, now: Date): State | undefined {
    const { [causeKey]: cause, [templateKey]: madeFrom } = job.metadata?.annotations ?? {};
    // A change to `backup` may be the cure for a Job that failed, or whose pod cannot start.
    if (madeFrom !== template) return undefined;
    const end = endOf(job);
    if (cause !== request.cause) return end || request.supersedes ? undefined : "blocked";
    if (!end) return "running";
    const isOld = now.getTime() - Date.parse(end.lastTransitionTime ?? "") > againAfterMs;
    return isOld || (end.type === "Failed" && request.retries) ? undefined : (end.type as State);
}

async function ensureJob(api: KubernetesApi, request: Request): Promise<State> {
    const { name, cause } = request;
    const [cronJob, earlier] = [await api.get("cronjobs", request.cronJob), await api.find("jobs", name)];
    const template = fingerprint(JSON.stringify(cronJob.spec?.jobTemplate));
    if (earlier) {
        const state = stateToKeep(earlier, request, template, api.now());
        if (state) return state;
        await api.delete("jobs", name, earlier.metadata?.uid);
        // A finalizer may keep the old Job, which an apply would then only annotate.
        if (await api.find("jobs", name)) return "blocked";
    }
    const job = jobFrom(cronJob, name, { [causeKey]: cause, [templateKey]: template });
    const { initContainers, containers: [container] = [] } = job.spec?.template.spec ?? {};
    // Only a pod that runs the server's programs has an init container, which brings Node.
    if (container && initContainers) container.image = (await request.image?.()) ?? container.image;
    await api.apply("jobs", name, job, "quorate-agent");
    return "started";
}

/** For the log shipper, which asks again until there is a backup. It never fails, so that shipping goes on. */
export async function startBaseBackup(
    { api }: Pick<PodContext, "api">,
    cronJob: string,
    cause: string,
): Promise<string> {
    const name = baseBackupName(cronJob);
    try {
        const state = await ensureJob(api, { cronJob, name, cause });
        if (state === "blocked") return `A backup will start once job/${name} has ended.`;
        if (state === "Failed") return `The backup job/${name} failed, and is run again within an hour.`;
        return `Started a backup, job/${name}.`;
    } catch (error) {
        return `Cannot start a backup, and will try again: ${messageOf(error)}`;
    }
}

/** The backups since the key last changed. A restore uses one key, so no earlier one leads into today's logs. */
export async function withPresentKey(repository: Repository, backups: Manifest[]): Promise<Manifest[]> {
    let first = backups.length;
    for (const { data } of backups.toReversed()) {
        if (!(await opens(repository, data))) break;
        first--;
    }
    return backups.slice(first);
}

/** Whether these backups spare a further one. After two that are damaged, more would only fill the store. */
export const suffice = (backups: Manifest[]): boolean =>
    backups.length > 1 || backups.some(({ verificationFailure }) => !verificationFailure);

/** Under Pulumi the update is over by now. In rendered manifests, its Job starts together with this one. */
async function recordAfterUpdate(context: JobContext): Promise<ClusterRecord | undefined> {
    const { spread, triggers } = specOf(await context.statefulSet());
    let record: ClusterRecord | undefined;
    const isSettled = async (): Promise<boolean> => {
        record = await readRecord(context);
        return Boolean(record?.version) && (!triggers.recover || triggers.recover === record?.recovered);
    };
    await waitUntil(context.clock, isSettled, spread ? 0 : 100_000, 1000);
    return record;
}

/** For a cluster with no log shipper: starts a backup unless the store has one of the cluster's present history. */
export async function ensureBaseBackup(context: JobContext, backup: BackupSpec, engine: string): Promise<void> {
    const record = await recordAfterUpdate(context);
    // A member of a spread lockserver may still wait for its peers.
    if (!record?.version) return context.log("the cluster has not served yet");
    const [cause, cronJob] = [historyOf(record), backup.workloads.backupCronJob];
    const stored = async (): Promise<Manifest[]> => {
        const repository = await openRepository(context, backup.store, "backup", briefRetries);
        const { backups } = await readCatalog(repository.store, clusterFolderOf(backup.cluster, engine));
        return withPresentKey(repository, backups);
    };
    // A store that is down must not fail the update that recovers the cluster. The backup's Job tells of it.
    const backups = await stored().catch(() => []);
    if (suffice(backups.filter(({ history }) => history === cause))) return context.log("the store has a backup");
    const request = { cronJob, name: baseBackupName(cronJob), cause, supersedes: true, retries: true };
    await waitUntil(context.clock, async () => (await ensureJob(context.api, request)) !== "blocked", Infinity, 500);
    context.log(`job/${request.name} takes a backup`);
}

/** The backup from before an upgrade to another minor version, which is the only way back from it. */
export class UpgradeBackup {
    private isFirstLook = true;

    constructor(
        private readonly context: Pick<PodContext, "api" | "namespace">,
        private readonly cronJob: string,
    ) {}

    /** What the update waits for, or undefined once the backup is stored. `image` gives the members' present one. */
    async awaited(history: string, version: string, image?: Request["image"]): Promise<string | undefined> {
        const { cronJob } = this;
        const { api, namespace } = this.context;
        const needs = `version ${version} needs a backup first`;
        if (!(await api.find("cronjobs", cronJob)))
            throw new TerminalError(
                `${needs}, but backup is new. Set version back, and add backup in an update of its own.`,
            );
        const name = upgradeBackupName(cronJob);
        const request = {
            cronJob,
            name,
            cause: `${history} ${version}`,
            supersedes: true,
            retries: this.isFirstLook,
            image,
        };
        const state = await ensureJob(api, request);
        this.isFirstLook &&= state === "blocked";
        if (state === "Complete") return undefined;
        if (state !== "Failed") return `waiting for job/${name}, the backup from before the upgrade`;
        throw new TerminalError(
            `${needs}, and that failed. No member was changed. For the cause, run: kubectl -n ${namespace} logs job/${name}. If the cure is a change to backup, set version back for that update.`,
        );
    }
}
