// A directory as a tar stream, and back.
import { closeSync, fsyncSync, mkdirSync, openSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import { create, extract } from "tar";

/** Files are read and written in pieces of this size. TLS delivers 16 KiB, which is slow to write one by one. */
const pieceBytes = 2 ** 18;

export function packFolder(directory: string): AsyncIterable<Buffer> {
    return create(
        { cwd: directory, portable: true, strict: true, jobs: 1, maxReadSize: pieceBytes },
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
    const held: Buffer[] = [];
    let heldBytes = 0;
    const flush = (): void => {
        unpacker.write(Buffer.concat(held.splice(0)));
        heldBytes = 0;
    };
    return new Writable({
        write(chunk: Buffer, _encoding, next) {
            held.push(chunk);
            heldBytes += chunk.length;
            if (heldBytes >= pieceBytes) flush();
            next(failure);
        },
        final(next) {
            flush();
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
