import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Disk } from "../core/ports/disk";

function withDescriptor(descriptor: number, use: (descriptor: number) => void): void {
    try {
        use(descriptor);
    } finally {
        fs.closeSync(descriptor);
    }
}

/** A running server deletes files at any time. */
function unlessMissing(error: NodeJS.ErrnoException): undefined {
    if (error.code !== "ENOENT") throw error;
}

async function sizeOf(path: string): Promise<number> {
    const stats = await fs.promises.lstat(path).catch(unlessMissing);
    const names = stats?.isDirectory() ? await fs.promises.readdir(path).catch(unlessMissing) : undefined;
    let bytes = (stats?.blocks ?? 0) * 512;
    for (const name of names ?? []) bytes += await sizeOf(join(path, name));
    return bytes;
}

export const localDisk: Disk = {
    read: (path) => (fs.existsSync(path) ? fs.readFileSync(path, "utf8") : undefined),
    replace(path, content) {
        if (localDisk.read(path) === content) return false;
        fs.writeFileSync(`${path}.new`, content, { mode: 0o640, flush: true });
        fs.renameSync(`${path}.new`, path);
        localDisk.syncDirectory(dirname(path));
        return true;
    },
    overwrite(path, content, mode = 0o644) {
        // Written before it is truncated, so that a reader never finds the file empty.
        withDescriptor(fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT, mode), (descriptor) =>
            fs.ftruncateSync(descriptor, fs.writeSync(descriptor, content, 0)),
        );
    },
    exists: (path) => fs.existsSync(path),
    list: (directory) => fs.readdirSync(directory),
    makeDirectory: (path, mode) => void fs.mkdirSync(path, { recursive: true, mode }),
    rename: (from, to) => fs.renameSync(from, to),
    syncDirectory: (path) => withDescriptor(fs.openSync(path, "r"), fs.fsyncSync),
    remove: (path) => fs.rmSync(path, { recursive: true, force: true }),
    removeLarge: (path) => fs.promises.rm(path, { recursive: true, force: true }),
    sizeOf,
    usage(path) {
        const { blocks, bavail, bsize } = fs.statfsSync(path);
        return { sizeBytes: blocks * bsize, freeBytes: bavail * bsize };
    },
    open(path) {
        const descriptor = fs.openSync(path, "r");
        return {
            size: fs.fstatSync(descriptor).size,
            read: (buffer, offset) => void fs.readSync(descriptor, buffer, 0, buffer.length, offset),
            close: () => fs.closeSync(descriptor),
        };
    },
    readRange: (path, start, end) => fs.createReadStream(path, { start, end: end - 1 }),
    write: (path, content) => pipeline(content, fs.createWriteStream(path, { flush: true })),
    async unpack(directory, content) {
        // The tar library is loaded only for a restore, so that a sidecar does not carry it in memory.
        const { folderSink, syncTree } = await import("./tar.js");
        await pipeline(content, folderSink(directory));
        syncTree(directory);
    },
};
