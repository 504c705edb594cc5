// How data is stored: compressed, then perhaps encrypted, with checksums that its manifest keeps.
import { createCipheriv, createDecipheriv, createHash, createHmac, randomBytes } from "node:crypto";
import { type Duplex, PassThrough, type Readable, Transform, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import * as zlib from "node:zlib";
import { messageOf, TerminalError } from "../core/errors";
import type { Bytes } from "../core/ports/disk";
import { keysOf } from "./encryption";
import type { Compression, Repository } from "./repository";
import { StoreError } from "./store";

/** What a manifest says of an object. */
export interface StoredObject {
    /** The object's name, in the folder of its manifest. */
    file: string;
    compression: Compression;
    /** The size and the checksum are of the object as it is stored. */
    bytes: number;
    sha256: string;
    /** AES-256-CTR, then HMAC-SHA256 of the result, with keys derived from the salt. */
    encryption?: { salt: string; keyCheck: string; mac: string };
}

// Node 20's types, which the package is checked against, predate zstd. The agent runs on Node 24.
const zstd = zlib as unknown as Record<"createZstdCompress" | "createZstdDecompress", (options: object) => Duplex>;
const chunkSize = 2 ** 18;
const zstdLevelParameter = 100;

const codecs: Record<Compression, { suffix: string; pack(): Duplex; unpack(): Duplex }> = {
    zstd: {
        suffix: ".zst",
        pack: () => zstd.createZstdCompress({ chunkSize, params: { [zstdLevelParameter]: 1 } }),
        unpack: () => zstd.createZstdDecompress({ chunkSize }),
    },
    gzip: { suffix: ".gz", pack: () => zlib.createGzip({ chunkSize }), unpack: () => zlib.createGunzip({ chunkSize }) },
};

const emptyFrameBytes = 9;

/**
 * Node's zstd compressor may end an object with a second, empty frame, and its decompressor fails if that frame is cut
 * in two. So a piece that is shorter than the frame is joined to the piece before it.
 */
async function* joinShortPieces(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer = Buffer.alloc(0);
    for await (const piece of pieces) {
        if (piece.length >= emptyFrameBytes) yield held;
        held = piece.length >= emptyFrameBytes ? piece : Buffer.concat([held, piece]);
    }
    yield held;
}

interface Measures {
    bytes: number;
    sha256: string;
    mac?: string;
}

/** Passes bytes on, and at their end tells `done`, which may fail the stream. */
function measuring(macKey: Buffer | undefined, done: (measures: Measures) => Error | void): Transform {
    const [hash, mac] = [createHash("sha256"), macKey && createHmac("sha256", macKey)];
    let bytes = 0;
    return new Transform({
        transform(chunk: Buffer, _encoding, next) {
            bytes += chunk.length;
            hash.update(chunk);
            mac?.update(chunk);
            next(null, chunk);
        },
        flush: (next) => next(done({ bytes, sha256: hash.digest("hex"), mac: mac?.digest("hex") }) ?? null),
    });
}

export async function putObject(
    repository: Repository,
    folder: string,
    stem: string,
    content: Bytes,
): Promise<StoredObject> {
    const { store, compression, masterKey } = repository;
    const salt = randomBytes(16).toString("hex");
    const keys = masterKey && keysOf(masterKey, salt);
    const file = stem + codecs[compression].suffix + (keys ? ".enc" : "");
    let measures: Measures = { bytes: 0, sha256: "" };
    const measured = measuring(keys?.mac, (result) => void (measures = result));
    const cipher = keys ? createCipheriv(...keys.cipher) : new PassThrough();
    // A failure on either side ends `measured`, and so the other side too.
    const feeding = pipeline(content, codecs[compression].pack(), cipher, measured);
    feeding.catch(() => undefined);
    await store.put(folder + file, measured).finally(() => measured.destroy());
    const { bytes, sha256, mac = "" } = measures;
    return { file, compression, bytes, sha256, encryption: keys && { salt, keyCheck: keys.check, mac } };
}

function keysToOpen(
    { masterKey }: Repository,
    key: string,
    { encryption }: StoredObject,
): ReturnType<typeof keysOf> | undefined {
    if (!encryption) {
        // Otherwise whoever can write to the store could swap an encrypted backup for a plain one of their own.
        if (masterKey)
            throw new TerminalError(
                `${key} is not encrypted. If that is as it should be, remove restore.encryptionSecretName.`,
            );
        return undefined;
    }
    if (!masterKey)
        throw new TerminalError(`${key} is encrypted. Name the Secret with its key in restore.encryptionSecretName.`);
    const keys = keysOf(masterKey, encryption.salt);
    if (keys.check === encryption.keyCheck) return keys;
    throw new TerminalError(`${key} was encrypted with another key than that of encryptionSecretName.`);
}

/** Ends with an error unless every byte was as written. Until then, nothing that `sink` got may be trusted. */
export async function getObject(
    repository: Repository,
    folder: string,
    stored: StoredObject,
    sink: Writable,
): Promise<void> {
    const key = folder + stored.file;
    const keys = keysToOpen(repository, key, stored);
    const damage = (how: string): TerminalError =>
        new TerminalError(`${key} in ${repository.store.name} is truncated or altered: ${how}. Choose another backup.`);
    const content: Readable | undefined = await repository.store.get(key);
    if (!content) throw damage("it is missing");
    const checked = measuring(keys?.mac, ({ bytes, sha256, mac }) => {
        if (bytes !== stored.bytes) return damage(`it has ${bytes} bytes, and its manifest says ${stored.bytes}`);
        return sha256 === stored.sha256 && mac === stored.encryption?.mac ? undefined : damage("its checksum differs");
    });
    const decipher = keys ? createDecipheriv(...keys.cipher) : new PassThrough();
    const unpacker = codecs[stored.compression].unpack();
    await pipeline(content, checked, decipher, joinShortPieces, unpacker, sink).catch((error: unknown) => {
        const { code = "", syscall } = error as NodeJS.ErrnoException;
        if (code === "ECONNRESET") throw new StoreError(`${repository.store.name} broke off while sending ${key}.`);
        throw error instanceof TerminalError || syscall ? error : damage(messageOf(error));
    });
}
