// `backup.verify`: restores a new backup, and tells damage from a check that could not be made.
import type { BackupSpec } from "../contract/backup";
import type { ClusterSpec } from "../contract/spec";
import { messageOf, TerminalError } from "../core/errors";
import { backupFolderOf, type Manifest, manifestFile } from "./catalog";
import type { BackupContext, EngineBackup } from "./engine-backup";
import { revise } from "./manifests";
import { showStatus } from "./members";
import { DamageError } from "./objects";
import { StoreError } from "./store";

export async function verifyBackup<S extends ClusterSpec>(
    work: BackupContext<S>,
    engine: EngineBackup<S>,
    manifest: Manifest,
    { workloads, logIntervalSeconds }: BackupSpec,
): Promise<void> {
    const { context, repository, clusterFolder, scratch } = work;
    const { id } = manifest;
    const amend = (change: Partial<Manifest>): Promise<void> =>
        revise(repository.store, backupFolderOf(clusterFolder, id) + manifestFile, { ...manifest, ...change });
    scratch.empty();
    const found = await scratch.guard(engine.verify(work, manifest)).catch(async (error: unknown) => {
        const cause = messageOf(error);
        if (error instanceof DamageError) {
            await amend({ verificationFailure: cause });
            throw new TerminalError(`${id} failed its verification, and is damaged: ${cause}`);
        }
        const message = `${id} is stored, but could not be checked: ${cause}`;
        if (error instanceof StoreError) throw new StoreError(message);
        await amend({ notChecked: cause });
        throw new TerminalError(message);
    });
    await amend({ verifiedAt: context.clock.now().toISOString() });
    await showStatus(context, { lastBackup: manifest.finishedAt, lastVerifiedBackup: manifest.finishedAt });
    const replay = workloads.logShipper ? engine.verifyLogs?.(work, manifest, logIntervalSeconds) : undefined;
    const replayed = await (replay &&
        scratch.guard(replay).catch((error: unknown) => {
            throw new TerminalError(`${id} restores, but the logs after it were not replayed: ${messageOf(error)}`);
        }));
    const message = `Restored ${id} into a scratch server, and read ${found}.`;
    await context.recordEvent("BackupVerified", replayed ? `${message} ${replayed}` : message);
}
