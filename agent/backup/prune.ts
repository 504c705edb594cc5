// Deletes the backups that the retention no longer covers, and what killed backups have left.
import type { BackupSpec } from "../contract/backup";
import type { ClusterSpec } from "../contract/spec";
import { backupFolderOf, describeBackups, type Manifest, manifestFile, readCatalog } from "./catalog";
import type { BackupContext, EngineBackup } from "./engine-backup";
import { deleteRevisions } from "./manifests";
import { showStatus } from "./members";
import { type Store, StoreRefusal } from "./store";

const dayMs = 86_400_000;
/** No upload that is still wanted rests for so long. */
const idleUploadMs = 3_600_000;

export type Retention = Pick<BackupSpec, "keep" | "keepDays" | "verify">;

/**
 * This cluster's backups that are older than its newest `keep` good ones, and than the good one from which the last
 * `keepDays` can be restored. With `verify`, good means verified.
 */
export function prunable(backups: Manifest[], clusterId: string, retention: Retention, now: Date): Manifest[] {
    const { keep, keepDays = 0, verify } = retention;
    const own = backups.filter((backup) => backup.clusterId === clusterId);
    const good = own.filter(({ verifiedAt, verificationFailure }) => (verify ? verifiedAt : !verificationFailure));
    const since = now.getTime() - keepDays * dayMs;
    const byAge = good.findLast(({ finishedAt }) => keepDays === 0 || Date.parse(finishedAt) <= since);
    const byCount = good.at(-keep);
    return byAge && byCount ? own.slice(0, Math.min(own.indexOf(byAge), own.indexOf(byCount))) : [];
}

/** The manifest goes first, so that a half-deleted backup is never offered. */
async function deleteBackup(store: Store, folder: string): Promise<void> {
    await deleteRevisions(store, folder + manifestFile);
    await store.delete(folder + manifestFile);
    for (const name of await store.list(folder)) await store.delete(folder + name);
}

/** A store that is locked, or credentials that cannot delete, fail no backup. */
export async function unlessRefused(
    context: BackupContext<ClusterSpec>["context"],
    deletion: () => Promise<unknown>,
): Promise<void> {
    await deletion().catch((error: unknown) => {
        if (!(error instanceof StoreRefusal)) throw error;
        const advice = "Backups go on, but the store grows until it lets them be deleted, or its own rules do that.";
        return context.recordEvent("NotPruned", `${advice} ${error.message}`);
    });
}

/** Comes before a backup, which may need the room. */
export function pruneUnfinished({ context, repository, clusterFolder }: BackupContext<ClusterSpec>): Promise<void> {
    return unlessRefused(context, async () => {
        const idleSince = new Date(context.clock.now().getTime() - idleUploadMs);
        const count = await repository.store.pruneUnfinished?.(clusterFolder, idleSince);
        if (count) await context.recordEvent("BackupPruned", `Deleted unfinished uploads: ${count}.`);
    });
}

/** With no `retention`, it only lists the backups in the status. */
export async function prune<S extends ClusterSpec>(
    { context, repository: { store }, clusterFolder }: BackupContext<S>,
    engine: EngineBackup<S>,
    clusterId: string,
    retention: Retention | undefined,
): Promise<void> {
    const { backups, incomplete, unreadable } = await readCatalog(store, clusterFolder, context.log);
    const pruned: Manifest[] = [];
    const kept = (): Manifest[] => backups.filter((backup) => !pruned.includes(backup));
    if (retention) {
        const { keep, keepDays } = retention;
        const rule = `backup.keep is ${keep}${keepDays ? ` and backup.keepDays is ${keepDays}` : ""}`;
        await unlessRefused(context, async () => {
            for (const backup of prunable(backups, clusterId, retention, context.clock.now())) {
                await deleteBackup(store, backupFolderOf(clusterFolder, backup.id));
                pruned.push(backup);
                await context.recordEvent("BackupPruned", `Deleted ${backup.id}, as ${rule}.`);
            }
        });
        await unlessRefused(context, async () => {
            const oldest = kept().find((backup) => backup.clusterId === clusterId);
            // A backup whose manifest cannot be read may need any of the logs.
            const orphanedBefore = unreadable.size > 0 ? "" : (oldest?.startedAt ?? "");
            await engine.pruneLogs?.(store, clusterFolder, kept(), pruned, orphanedBefore);
            const isOutdated = (id: string): boolean => /^\d{8}T\d{6}Z-\w+$/.test(id) && id < (oldest?.id ?? "");
            for (const id of incomplete.filter(isOutdated))
                await deleteBackup(store, backupFolderOf(clusterFolder, id));
        });
    }
    await showStatus(context, { backups: `${describeBackups(kept()).slice(-200).join("\n")}\n` });
}
