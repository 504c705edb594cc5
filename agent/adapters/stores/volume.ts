import { randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { lstat, mkdir, open, readdir, rename, rm, rmdir, unlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type Store, StoreError, type StoreKind, StoreRefusal } from "../../backup/store";
import { storeMountPath, type VolumeStoreSpec } from "../../contract/stores/volume";
import { messageOf } from "../../core/errors";
import type { Bytes } from "../../core/ports/disk";
import { localDisk } from "../disk";

const partial = ".partial-";
const lostAndFound = "lost+found";

/** A store in a directory, which in a Job is a mounted PersistentVolumeClaim. */
export class DirectoryStore implements Store {
    constructor(
        private readonly root: string,
        readonly name: string,
    ) {}

    async put(key: string, content: Bytes): Promise<void> {
        const path = join(this.root, key);
        const draft = join(dirname(path), partial + randomUUID());
        try {
            await mkdir(dirname(path), { recursive: true });
            await pipeline(content, createWriteStream(draft, { flush: true, highWaterMark: 2 ** 20 }));
            await rename(draft, path);
            localDisk.syncDirectory(dirname(path));
        } catch (error) {
            await rm(draft, { force: true }).catch(() => undefined);
            const { syscall = "" } = error as NodeJS.ErrnoException;
            throw ["mkdir", "open", "write", "fsync", "rename"].includes(syscall)
                ? this.failure("write", error)
                : error;
        }
    }

    async get(key: string): Promise<Readable | undefined> {
        return (await this.unlessMissing(open(join(this.root, key))))?.createReadStream({ highWaterMark: 2 ** 18 });
    }

    async list(folder: string): Promise<string[]> {
        const names = (await this.unlessMissing(readdir(join(this.root, folder)))) ?? [];
        return names.filter((name) => !name.startsWith(partial) && name !== lostAndFound).toSorted();
    }

    async delete(key: string): Promise<void> {
        const path = join(this.root, key);
        await this.remove(path);
        // As in a bucket, a folder goes with its last file.
        if (key.includes("/")) await rmdir(dirname(path)).catch(() => undefined);
    }

    async pruneUnfinished(folder: string, idleSince: Date): Promise<number> {
        const directory = join(this.root, folder);
        let pruned = 0;
        for (const name of (await this.unlessMissing(readdir(directory))) ?? []) {
            const path = join(directory, name);
            const found = name === lostAndFound ? undefined : await this.unlessMissing(lstat(path));
            const idle = found !== undefined && found.mtime < idleSince;
            if (found?.isDirectory()) {
                pruned += await this.pruneUnfinished(join(folder, name), idleSince);
                // A new folder may be about to get its first file. One that is not empty stays.
                if (idle) await rmdir(path).catch(() => undefined);
            } else if (idle && name.startsWith(partial)) {
                await this.remove(path);
                pruned++;
            }
        }
        return pruned;
    }

    private async remove(path: string): Promise<void> {
        await this.unlessMissing(unlink(path), "delete from");
    }

    private unlessMissing<T>(attempt: Promise<T>, verb = "read"): Promise<T | undefined> {
        return attempt.catch((error: NodeJS.ErrnoException) => {
            if (error.code === "ENOENT" || error.code === "ENOTDIR") return undefined;
            throw this.failure(verb, error);
        });
    }

    private failure(verb: string, error: unknown): StoreError {
        const { code = "" } = error as NodeJS.ErrnoException;
        const refused = verb !== "read" && ["EACCES", "EPERM", "EROFS"].includes(code);
        return new (refused ? StoreRefusal : StoreError)(`Cannot ${verb} ${this.name}: ${messageOf(error)}`);
    }
}

export const volumeStoreKind: StoreKind = {
    open: ({ volumeClaimName }: VolumeStoreSpec) =>
        volumeClaimName
            ? Promise.resolve(new DirectoryStore(storeMountPath, `the claim ${volumeClaimName}`))
            : undefined,
    commandLine: {
        flags: { directory: "PATH" },
        open({ directory = "" }) {
            if (!existsSync(directory)) throw new Error(`--directory is "${directory}", which does not exist.`);
            return new DirectoryStore(directory, directory);
        },
    },
};
