// Makes a restore's data in the update's Job. No member gets any of it until all of it has proved sound.
import { Readable, type Writable } from "node:stream";
import type { RestoreSpec } from "../contract/backup";
import type { ClusterSpec } from "../contract/spec";
import { messageOf, TerminalError } from "../core/errors";
import type { Destination } from "../core/ports/network";
import { isOlder, minorOf } from "../core/versions";
import { backupFolderOf, candidatesFor, clusterFolderOf, locate, type Manifest, readCatalog } from "./catalog";
import type { BackupContext, EngineBackup, LoadedData, ScratchContext } from "./engine-backup";
import { getObject } from "./objects";
import type { JobContext } from "./ports";
import { counting, type Progress } from "./progress";
import { lastingRetries, openRepository } from "./repository";
import { ScratchSpace } from "./scratch";

/** What the user is told of a restore. */
export interface RestoreReport extends Pick<LoadedData, "adapted"> {
    /** Where the data came from, and how far it reaches. */
    origin: string;
    /** What the store holds that was not restored, a sentence each. */
    passedOver?: string[];
}

/** Data that is ready to be the first member's. */
export interface RestoredData extends RestoreReport {
    /** The data directory as a tar stream, anew for each call. */
    pack(): AsyncIterable<Buffer>;
    bytes: number;
    /** Frees the scratch space, which a finished pod would keep. */
    discard(): Promise<void>;
}

/** What the update's Job can do with a store. */
export interface Restores<S extends ClusterSpec> {
    /** Without `spec.restore`, the data is that of `spec.initializes`. */
    firstData(spec: S, progress: Progress): Promise<RestoredData>;
    /** `restore.into`: copies tables to the running cluster. `leader` gives the member that leads at that time. */
    copyTables(
        spec: S,
        restore: RestoreSpec,
        progress: Progress,
        leader: () => Promise<Destination>,
    ): Promise<RestoreReport & { tables: string[] }>;
}

/** Fetches a backup's data into a sink. `copies` is how often the scratch space must hold it. */
export async function fetchBackup(
    { spec, repository, clusterFolder, scratch, progress }: BackupContext<ClusterSpec>,
    { id, version, data }: Manifest,
    openSink: () => Writable,
    copies = 1,
): Promise<void> {
    if (isOlder(spec.version, minorOf(version))) {
        const fix = `Set version to ${minorOf(version)}.`;
        throw new TerminalError(`version is ${spec.version}, but the backup ${id} is of ${version}. ${fix}`);
    }
    await scratch.require(copies * (data.plainBytes ?? data.bytes));
    const count = progress.transfer(`downloading the backup ${id}`, data.bytes);
    await getObject(repository, backupFolderOf(clusterFolder, id), data, openSink(), count);
}

/** The backups that a user who asked for `asked` might have expected in place of `used`. */
export function backupsPassedOver(backups: Manifest[], used: Manifest, asked: string | undefined): string[] {
    const later = backups.slice(backups.indexOf(used) + 1);
    const failed = asked ? [] : later.filter(({ verificationFailure }) => verificationFailure);
    const sound = later.filter((backup) => !failed.includes(backup));
    const earlierCluster = asked
        ? undefined
        : backups.findLast(({ id, clusterId }) => id < used.id && clusterId !== used.clusterId);
    const doubt = used.verificationFailure ?? used.notChecked;
    return [
        ...failed
            .slice(-3)
            .map(
                ({ id, verificationFailure }) =>
                    `Passed over ${id}, which failed its verification: ${verificationFailure}`,
            ),
        failed.length > 3 && `Passed over ${failed.length - 3} more that failed their verification.`,
        sound.length > 0 && `The store has later backups, up to ${sound.at(-1)?.id}.`,
        earlierCluster && `Passed over the backups of an earlier cluster of that name, up to ${earlierCluster.id}.`,
        doubt && `${used.id} is not verified: ${doubt}`,
    ].filter((line) => typeof line === "string");
}

async function fromStore<S extends ClusterSpec>(
    scratchContext: ScratchContext<S>,
    engine: EngineBackup<S>,
    restore: RestoreSpec,
): Promise<LoadedData & RestoreReport> {
    const { context, spec, progress } = scratchContext;
    const repository = await openRepository(context, restore.store, "restore", lastingRetries(progress));
    const [work, { store }] = [{ ...scratchContext, repository }, repository];
    if (restore.file) {
        const content = await store.get(restore.file);
        if (!content) throw new TerminalError(`restore.file is "${restore.file}", but ${store.name} has no such file.`);
        const counted = Readable.from(counting(progress.transfer(`loading ${restore.file}`))(content), {
            objectMode: false,
        });
        return { ...(await engine.importFile({ ...work, clusterFolder: "" }, counted, restore)), origin: restore.file };
    }
    const cluster = await locate(store, spec.engine, restore, context.namespace);
    const clusterFolder = clusterFolderOf(cluster, spec.engine);
    const catalog = await readCatalog(store, clusterFolder, context.log);
    const choice = { candidates: candidatesFor(restore.backup, catalog), backups: catalog.backups };
    const {
        backup,
        reach,
        passedOver = [],
        ...data
    } = await engine.restore({ ...work, clusterFolder }, choice, restore);
    return {
        ...data,
        origin: `the backup ${backup.id} of ${cluster}, ${reach ?? `with the writes up to ${backup.startedAt}`}`,
        passedOver: [...backupsPassedOver(catalog.backups, backup, restore.backup), ...passedOver],
    };
}

export function restoresOf<S extends ClusterSpec>(context: JobContext, engine: EngineBackup<S>): Restores<S> {
    /** `outcome` begins the error. */
    async function inScratch<T>(
        spec: S,
        progress: Progress,
        outcome: string,
        use: (work: ScratchContext<S>) => Promise<T>,
    ): Promise<T> {
        const scratch = new ScratchSpace(
            context,
            spec.replicateFrom && !spec.restore ? "replicateFrom" : "restore",
            progress,
        );
        return scratch.guard(use({ context, spec, scratch, progress })).catch(async (error: unknown) => {
            await context.disk.removeLarge(scratch.directory).catch(() => undefined);
            throw new TerminalError(`${outcome} ${messageOf(error)}`);
        });
    }

    async function initialData(work: ScratchContext<S>): Promise<LoadedData & RestoreReport> {
        if (!engine.initialize) throw new Error(`${work.spec.engine} cannot be initialised.`);
        return { origin: "its initial statements", ...(await engine.initialize(work)) };
    }

    return {
        firstData: (spec, progress) =>
            inScratch(
                spec,
                progress,
                spec.restore ? "Nothing was restored." : "The cluster was not created.",
                async (work) => {
                    const { directory, ...report } = await (spec.restore
                        ? fromStore(work, engine, spec.restore)
                        : initialData(work));
                    return {
                        ...report,
                        pack: () => context.packFolder(directory),
                        bytes: await context.disk.sizeOf(directory),
                        discard: () => context.disk.removeLarge(work.scratch.directory),
                    };
                },
            ),

        copyTables: (spec, restore, progress, leader) =>
            inScratch(spec, progress, "Nothing was restored.", async (work) => {
                if (!engine.tables) throw new Error(`${spec.engine} has no tables.`);
                await engine.tables.check(work, restore, await leader());
                const report = await fromStore(work, engine, restore);
                const { tables, notes } = await engine.tables.copy(work, restore, await leader());
                await context.disk.removeLarge(work.scratch.directory);
                return { ...report, tables, passedOver: [...(report.passedOver ?? []), ...notes] };
            }),
    };
}
