// A directory as a tar stream, and back.
import { closeSync, fsyncSync, mkdirSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { create, extract } from "tar";

export function packFolder(directory: string): AsyncIterable<Buffer> {
    return create(
        { cwd: directory, portable: true, strict: true, jobs: 1, maxReadSize: 2 ** 18 },
        // tar takes a leading @, with which MySQL escapes a database's name, for another archive to include.
        readdirSync(directory).map((name) => `./${name}`),
    );
}

/** The stream finishes only once every file is written. */
export function folderSink(directory: string): Writable {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // Synchronous, so that a chunk is on its way to the disk before the next is taken.
    const unpacker = extract({ cwd: directory, strict: true, sync: true });
    let failure: Error | undefined;
    unpacker.on("error", (error: Error) => (failure ??= error));
    return new Writable({
        write(chunk: Buffer, _encoding, next) {
            unpacker.write(chunk);
            next(failure);
        },
        final(next) {
            unpacker.end();
            next(failure);
        },
    });
}

export function syncTree(directory: string): void {
    for (const name of [...readdirSync(directory, { recursive: true, encoding: "utf8" }), "."]) {
        const descriptor = openSync(join(directory, name), "r");
        fsyncSync(descriptor);
        closeSync(descriptor);
    }
}
