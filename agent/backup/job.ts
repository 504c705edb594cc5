// The backup Job: takes one backup, perhaps verifies it, and only then prunes older ones.
import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import type { BackupSpec } from "../contract/backup";
import type { ClusterSpec } from "../contract/spec";
import { messageOf, TerminalError } from "../core/errors";
import { historyOf } from "../core/record";
import type { Report } from "../core/report";
import { waitUntil } from "../core/timing";
import {
    backupFolderOf,
    clusterFolderOf,
    describeBackups,
    type Manifest,
    manifestFile,
    prunable,
    readCatalog,
} from "./catalog";
import type { BackupContext, EngineBackup } from "./engine-backup";
import { awaitGapBackup } from "./gap-backup";
import { findMembers, type RunningCluster, showStatus } from "./members";
import { putObject } from "./objects";
import type { JobContext } from "./ports";
import { openRepository } from "./repository";
import { freshScratch } from "./scratch";
import { putJson, StoreError } from "./store";

const isCurrent = ({ report }: { report: Report }): boolean => report.serving && !report.lagging;

/** A follower that does not lag, so that the leader's clients do not pay for the backup, or else the leader. */
export function chooseSource<M extends { report: Report }>(members: M[]): M | undefined {
    const serving = members.filter(isCurrent);
    return serving.findLast(({ report }) => !report.leader) ?? serving[0];
}

async function take<S extends ClusterSpec>(
    work: BackupContext<S>,
    engine: EngineBackup<S>,
    { record, members }: RunningCluster<S>,
): Promise<Manifest> {
    const { clock, log } = work.context;
    const current = members.filter(isCurrent);
    const source = chooseSource((await engine.usableSources?.(work, current)) ?? current);
    if (!source) throw new TerminalError("No member serves, so there is nothing to back up.");
    const startedAt = clock.now().toISOString();
    const id = `${startedAt.replace(/[-:]|\.\d+/g, "")}-${randomBytes(2).toString("hex")}`;
    log(`taking ${id} from ${source.member}`);
    const { name, content, position } = await engine.capture(work, source);
    const finishedAt = position === undefined ? undefined : clock.now().toISOString();
    const data = await putObject(work.repository, backupFolderOf(work.clusterFolder, id), name, content);
    return {
        format: 1,
        id,
        engine: work.spec.engine,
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

async function verifyBackup<S extends ClusterSpec>(
    work: BackupContext<S>,
    engine: EngineBackup<S>,
    manifest: Manifest,
): Promise<void> {
    const { context, repository, clusterFolder } = work;
    const amend = (change: Partial<Manifest>): Promise<void> =>
        putJson(repository.store, backupFolderOf(clusterFolder, manifest.id) + manifestFile, {
            ...manifest,
            ...change,
        });
    const trial = { ...work, scratch: freshScratch(context.disk) };
    let found: string;
    try {
        found = await engine.inspect(trial, (await engine.restore(trial, [manifest])).directory);
        await amend({ verifiedAt: context.clock.now().toISOString() });
    } catch (error) {
        if (!(error instanceof StoreError)) await amend({ verificationFailure: messageOf(error) });
        throw new TerminalError(`${manifest.id} failed its verification: ${messageOf(error)}`);
    }
    // A failure of the API server says nothing of the backup.
    await showStatus(context, { lastVerifiedBackup: manifest.finishedAt });
    await context.recordEvent("BackupVerified", `Restored ${manifest.id} into a scratch server, and read ${found}.`);
}

async function prune<S extends ClusterSpec>(
    { context, repository: { store }, clusterFolder }: BackupContext<S>,
    engine: EngineBackup<S>,
    clusterId: string,
    { keep, verify }: BackupSpec,
): Promise<void> {
    const { backups } = await readCatalog(store, clusterFolder, context.log);
    const pruned = prunable(backups, clusterId, keep, verify);
    for (const { id, data } of pruned) {
        // The manifest goes first, so that a half-deleted backup is never offered.
        await store.delete(backupFolderOf(clusterFolder, id) + manifestFile);
        await store.delete(backupFolderOf(clusterFolder, id) + data.file);
        await context.recordEvent("BackupPruned", `Deleted ${id}, as backup.keep is ${keep}.`);
    }
    const kept = backups.filter((backup) => !pruned.includes(backup));
    await engine.pruneLogs?.(store, clusterFolder, kept, pruned);
    await showStatus(context, { backups: `${describeBackups(kept).slice(-200).join("\n")}\n` });
}

export async function backUp<S extends ClusterSpec>(
    context: JobContext,
    backup: BackupSpec,
    engine: EngineBackup<S>,
): Promise<void> {
    try {
        const repository = await openRepository(context, backup.store, "backup");
        await awaitGapBackup(context, backup.workloads);
        // The wait for a serving member is long enough for a failover to pass.
        await waitUntil(
            context.clock,
            async () => chooseSource((await findMembers<S>(context)).members) !== undefined,
            60_000,
        );
        const cluster = await findMembers<S>(context);
        const { spec } = cluster;
        const work = {
            context,
            spec,
            repository,
            clusterFolder: clusterFolderOf(backup.cluster, spec.engine),
            scratch: freshScratch(context.disk),
        };
        const manifest = await take(work, engine, cluster);
        await putJson(repository.store, backupFolderOf(work.clusterFolder, manifest.id) + manifestFile, manifest);
        if (backup.verify) await verifyBackup(work, engine, manifest);
        await showStatus(context, { lastBackup: manifest.finishedAt });
        await context.recordEvent(
            "BackupTaken",
            `Stored ${manifest.id}, taken from ${manifest.member}, in ${repository.store.name}.`,
        );
        await prune(work, engine, manifest.clusterId, backup);
    } catch (error) {
        await context.recordEvent("BackupFailed", messageOf(error));
        throw error;
    } finally {
        freshScratch(context.disk);
    }
}

/** Tries everything that a backup will do to the store. */
export async function checkStore(context: JobContext, backup: BackupSpec, engine: string): Promise<void> {
    const { store } = await openRepository(context, backup.store, "backup");
    const [clusterFolder, name] = [clusterFolderOf(backup.cluster, engine), `check-${context.podUid}`];
    await store.put(clusterFolder + name, [Buffer.from(name)]);
    const content = await store.get(clusterFolder + name);
    const intact = content && (await text(content)) === name && (await store.list(clusterFolder)).includes(name);
    await store.delete(clusterFolder + name);
    if (!intact) throw new StoreError(`${store.name} does not give back what was written to it.`);
}
