// The backup Job: takes one backup, perhaps verifies it, and only then prunes older ones.
import { randomBytes } from "node:crypto";
import type { BackupSpec } from "../contract/backup";
import { backupLeaseName, isUnaskedBackupPod } from "../contract/names";
import type { ClusterSpec } from "../contract/spec";
import { messageOf, TerminalError } from "../core/errors";
import { HeldLease } from "../core/kubernetes/lease";
import { peerCalls } from "../core/peers";
import { historyOf } from "../core/record";
import type { Report } from "../core/report";
import { waitUntil } from "../core/timing";
import { backupFolderOf, type Manifest, manifestFile } from "./catalog";
import type { BackupContext, EngineBackup } from "./engine-backup";
import { putJson } from "./manifests";
import { findMembers, type RunningCluster, showStatus, silentEnd } from "./members";
import { putObject } from "./objects";
import type { JobContext } from "./ports";
import { Progress } from "./progress";
import { prune, pruneUnfinished } from "./prune";
import { lastingRetries, openForWriting } from "./repository";
import { ScratchSpace } from "./scratch";
import { StoreError } from "./store";
import { formatOf } from "./stored-object";
import { verifyBackup } from "./verify";

/** How long after SIGTERM the pod has to tell of it. */
const lastWordsMs = 5000;

const isCurrent = ({ report }: { report: Report }): boolean => report.serving && !report.lagging;

/** A follower that does not lag, so that the leader's clients do not pay for the backup, or else the leader. */
export function chooseSource<M extends { report: Report }>(members: M[]): M | undefined {
    const serving = members.filter(isCurrent);
    return serving.findLast(({ report }) => !report.leader) ?? serving[0];
}

async function take<S extends ClusterSpec>(
    work: BackupContext<S>,
    engine: EngineBackup<S>,
    { record, members, peers }: RunningCluster<S>,
): Promise<Manifest> {
    const { context, spec, progress } = work;
    const { clock } = context;
    const current = members.filter(isCurrent);
    const source = chooseSource((await engine.usableSources?.(work, current)) ?? current);
    if (!source) throw new TerminalError("No member serves, so there is nothing to back up.");
    const startedAt = clock.now().toISOString();
    const id = `${startedAt.replace(/[-:]|\.\d+/g, "")}-${randomBytes(2).toString("hex")}`;
    progress.begin(`taking ${id} from ${source.member}`);
    // The sidecar of an earlier release does not know this call.
    const bytes = await peers.call(source, peerCalls.copyBytes, undefined).catch(() => undefined);
    const { name, content, position } = await engine.capture(work, source, bytes);
    const finishedAt = position === undefined ? undefined : clock.now().toISOString();
    const data = await putObject(work.repository, backupFolderOf(work.clusterFolder, id), name, content, {
        // The data may grow while it is copied.
        mostBytes: 2 * (bytes ?? spec.storage.bytes),
        count: progress.transfer("uploading the backup"),
    });
    return {
        format: formatOf(data),
        id,
        engine: spec.engine,
        version: source.report.version ?? "",
        clusterId: `${record.id} ${record.bootstrappedAt}`,
        history: historyOf(record),
        member: source.member,
        startedAt,
        finishedAt: finishedAt ?? clock.now().toISOString(),
        position,
        data,
    };
}

/** mysqld gives one clone at a time, and a CronJob's `concurrencyPolicy` covers only the Jobs of its schedule. */
async function awaitTurn(context: JobContext, lease: HeldLease): Promise<void> {
    if (!(await lease.acquire())) {
        context.log("waiting for another backup to end");
        await waitUntil(context.clock, () => lease.acquire(), Infinity, 1000);
    }
    if (lease.takenFrom) await context.recordEvent("BackupFailed", silentEnd(lease.takenFrom));
}

async function takeAndPrune<S extends ClusterSpec>(
    context: JobContext,
    backup: BackupSpec,
    engine: EngineBackup<S>,
): Promise<void> {
    // The wait for a serving member is long enough for a failover to pass.
    const serves = async (): Promise<boolean> => chooseSource((await findMembers<S>(context)).members) !== undefined;
    await waitUntil(context.clock, serves, 60_000);
    const progress = new Progress(context.clock, context.log);
    const scratch = new ScratchSpace(context, "backup", progress);
    try {
        const { spec } = await findMembers<S>(context);
        const archive = await openForWriting(context, backup, spec.engine, lastingRetries(progress));
        const work = { context, spec, scratch, progress, ...archive };
        const { store } = work.repository;
        const prunes = !isUnaskedBackupPod(context.pod, backup.workloads.backupCronJob);
        if (prunes) await pruneUnfinished(work);
        // The store may have kept this pod waiting, so the members are looked for again.
        const manifest = await scratch.guard(take(work, engine, await findMembers<S>(context)));
        await putJson(store, backupFolderOf(work.clusterFolder, manifest.id) + manifestFile, manifest);
        if (backup.verify) {
            await verifyBackup(work, engine, manifest, backup).catch(async (error: unknown) => {
                // The status lists the verdict, unless the store is what failed.
                if (!(error instanceof StoreError))
                    await prune(work, engine, manifest.clusterId, undefined).catch(() => undefined);
                throw error;
            });
        }
        await showStatus(context, { lastBackup: manifest.finishedAt });
        const stored = `Stored ${manifest.id}, taken from ${manifest.member}, in ${store.name}.`;
        await context.recordEvent("BackupTaken", stored);
        await prune(work, engine, manifest.clusterId, prunes ? backup : undefined);
    } finally {
        // A finished pod keeps its scratch space for as long as it exists.
        await context.disk.removeLarge(scratch.directory).catch((error: unknown) => context.log(messageOf(error)));
    }
}

export async function backUp<S extends ClusterSpec>(
    context: JobContext,
    backup: BackupSpec,
    engine: EngineBackup<S>,
): Promise<void> {
    const lease = new HeldLease(context, backupLeaseName(context.cluster));
    let ended = false;
    const termination = async (): Promise<void> => {
        await waitUntil(context.clock, () => ended || context.stopping(), Infinity, 200);
        if (ended) return;
        const causes = "It was evicted or deleted, or it took longer than backup.timeoutSeconds.";
        throw new Error(`The backup's pod ${context.pod} was terminated. ${causes}`);
    };
    const attempt = async (): Promise<void> => {
        try {
            const work = awaitTurn(context, lease).then(() => takeAndPrune(context, backup, engine));
            await Promise.race([work, termination()]);
        } catch (error) {
            await context.recordEvent("BackupFailed", messageOf(error));
            throw error;
        } finally {
            ended = true;
            await lease.release().catch((error: unknown) => context.log(messageOf(error)));
        }
    };
    await context.uninterrupted(attempt(), lastWordsMs);
}
