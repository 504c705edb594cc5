// Makes the first member's data in the update's Job. The member gets none of it until all of it has proved sound.
import type { RestoreSpec } from "../contract/backup";
import type { ClusterSpec } from "../contract/spec";
import { messageOf, TerminalError } from "../core/errors";
import { isOlder, minorOf } from "../core/versions";
import { candidatesFor, clusterFolderOf, locate, type Manifest, readCatalog } from "./catalog";
import type { BackupContext, EngineBackup, LoadedData } from "./engine-backup";
import type { JobContext } from "./ports";
import { openRepository } from "./repository";
import { freshScratch } from "./scratch";

/** Data that is ready to be the first member's. */
export interface RestoredData extends Pick<LoadedData, "adapted"> {
    /** The data directory as a tar stream, anew for each call. */
    pack(): AsyncIterable<Buffer>;
    /** Where the data came from, for an Event. */
    origin: string;
}

export function refuseNewer({ id, version }: Manifest, spec: ClusterSpec): void {
    if (!isOlder(spec.version, minorOf(version))) return;
    throw new TerminalError(
        `version is ${spec.version}, but the backup ${id} is of ${version}. Set version to ${minorOf(version)}.`,
    );
}

async function fromStore<S extends ClusterSpec>(
    work: Omit<BackupContext<S>, "clusterFolder">,
    engine: EngineBackup<S>,
    restore: RestoreSpec,
): Promise<LoadedData & { origin: string }> {
    const { store } = work.repository;

    if (restore.file) {
        const content = await store.get(restore.file);
        if (!content) throw new TerminalError(`restore.file is "${restore.file}", but ${store.name} has no such file.`);
        return { ...(await engine.importFile({ ...work, clusterFolder: "" }, content, restore)), origin: restore.file };
    }
    const cluster = await locate(store, work.spec.engine, restore, work.context.namespace);
    const clusterFolder = clusterFolderOf(cluster, work.spec.engine);
    const candidates = candidatesFor(restore.backup, await readCatalog(store, clusterFolder, work.context.log));
    const { directory, backup } = await engine.restore({ ...work, clusterFolder }, candidates, restore.until);
    return {
        directory,
        origin: `the backup ${backup.id} of ${cluster}${restore.until ? `, until ${restore.until}` : ""}`,
    };
}

async function initialData<S extends ClusterSpec>(
    context: JobContext,
    spec: S,
    engine: EngineBackup<S>,
): Promise<RestoredData> {
    try {
        if (!engine.initialize) throw new Error(`${spec.engine} cannot be initialised.`);
        const { directory, adapted } = await engine.initialize({ context, spec, scratch: freshScratch(context.disk) });
        return { pack: () => context.packFolder(directory), origin: "its initial statements", adapted };
    } catch (error) {
        throw new TerminalError(`The cluster was not created. ${messageOf(error)}`);
    }
}

/** Without `spec.restore`, the data is that of `spec.initializes`. */
export async function restoreData<S extends ClusterSpec>(
    context: JobContext,
    spec: S,
    engine: EngineBackup<S>,
): Promise<RestoredData> {
    const { restore } = spec;
    if (!restore) return initialData(context, spec, engine);
    try {
        const repository = await openRepository(context, restore.store, "restore");
        const work = { context, spec, repository, scratch: freshScratch(context.disk) };
        const { directory, ...rest } = await fromStore(work, engine, restore);
        return { pack: () => context.packFolder(directory), ...rest };
    } catch (error) {
        const advice = /ENOSPC|No space left/i.test(messageOf(error))
            ? " Set restore.scratchClassName for more room."
            : "";
        throw new TerminalError(`Nothing was restored. ${messageOf(error)}${advice}`);
    }
}
