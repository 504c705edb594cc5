// How data is stored: compressed, then perhaps encrypted, with checksums that its manifest keeps.
import { createDecipheriv, createHash, createHmac } from "node:crypto";
import { type Duplex, PassThrough, type Readable, Transform, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import * as zlib from "node:zlib";
import { messageOf, TerminalError } from "../core/errors";
import type { Bytes } from "../core/ports/disk";
import { decrypting, encrypting, macOf, type Stage } from "./encryption";
import { type Counter, counting } from "./progress";
import type { Repository } from "./repository";
import { StoreError } from "./store";
import type { Compression, StoredObject } from "./stored-object";

/** The stored data itself is at fault, so no other pod, store or setting would restore it. */
export class DamageError extends TerminalError {}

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
async function* joinShortPieces(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let held: Uint8Array = Buffer.alloc(0);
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
function measuring(macKey: Buffer | undefined, done: (measures: Measures) => Error | void, count?: Counter): Transform {
    const [hash, mac] = [createHash("sha256"), macKey && createHmac("sha256", macKey)];
    let bytes = 0;
    return new Transform({
        transform(chunk: Buffer, _encoding, next) {
            bytes += chunk.length;
            count?.(chunk.length);
            hash.update(chunk);
            mac?.update(chunk);
            next(null, chunk);
        },
        flush: (next) => next(done({ bytes, sha256: hash.digest("hex"), mac: mac?.digest("hex") }) ?? null),
    });
}

/** `mostBytes` is a bound on the content's size. */
export async function putObject(
    { store, compression, identity }: Repository,
    folder: string,
    stem: string,
    content: Bytes,
    { mostBytes, count }: { mostBytes?: number; count?: Counter } = {},
): Promise<StoredObject> {
    const file = stem + codecs[compression].suffix + (identity ? ".age" : "");
    let [plainBytes, measures] = [0, { bytes: 0, sha256: "" }];
    const counted = counting((bytes) => {
        plainBytes += bytes;
        count?.(bytes);
    });
    const measured = measuring(undefined, (result) => void (measures = result));
    const cipher = identity ? encrypting(identity) : new PassThrough();
    // A failure on either side ends `measured`, and so the other side too.
    const feeding = pipeline(content, counted, codecs[compression].pack(), cipher, measured);
    feeding.catch(() => undefined);
    await store.put(folder + file, measured, mostBytes).finally(() => measured.destroy());
    const { bytes, sha256 } = measures;
    const age = identity && { identity: identity.wrapped, mac: macOf(identity, sha256) };
    return { file, compression, bytes, sha256, plainBytes, age };
}

async function decipherOf(
    { passphrase }: Repository,
    key: string,
    { encryption, age, sha256 }: StoredObject,
): Promise<{ decipher: Duplex | Stage; macKey?: Buffer; forged?: boolean }> {
    if (!passphrase) {
        if (!encryption && !age) return { decipher: new PassThrough() };
        throw new TerminalError(`${key} is encrypted. Name the Secret with its key in restore.encryptionSecretName.`);
    }
    if (age) {
        const identity = await passphrase.unwrap(age.identity);
        if (identity) return { decipher: decrypting(identity), forged: macOf(identity, sha256) !== age.mac };
    } else if (encryption) {
        const { cipher, mac, check } = passphrase.format1Keys(encryption.salt);
        if (check === encryption.keyCheck) return { decipher: createDecipheriv(...cipher), macKey: mac };
    } else {
        // Otherwise whoever can write to the store could swap an encrypted backup for a plain one of their own.
        const fix = "If that is as it should be, remove restore.encryptionSecretName.";
        throw new TerminalError(`${key} is not encrypted. ${fix}`);
    }
    throw new TerminalError(`${key} was encrypted with another key than that of encryptionSecretName.`);
}

/** Whether the repository's key, or its lack of one, is that of the object. */
export const opens = (repository: Repository, stored: StoredObject): Promise<boolean> =>
    decipherOf(repository, stored.file, stored).then(Boolean, () => false);

/** Ends with an error unless every byte was as written. Until then, nothing that `sink` got may be trusted. */
export async function getObject(
    repository: Repository,
    folder: string,
    stored: StoredObject,
    sink: Writable,
    count?: Counter,
): Promise<void> {
    const key = folder + stored.file;
    const damage = (how: string): DamageError =>
        new DamageError(`${key} in ${repository.store.name} is truncated or altered: ${how}. Choose another backup.`);
    const { decipher, macKey, forged } = await decipherOf(repository, key, stored);
    if (forged) throw damage("it was not written with this key");
    const content: Readable | undefined = await repository.store.get(key);
    if (!content) throw damage("it is missing");
    const checked = measuring(
        macKey,
        ({ bytes, sha256, mac }) => {
            if (bytes !== stored.bytes) return damage(`it has ${bytes} bytes, and its manifest says ${stored.bytes}`);
            const authentic = !macKey || mac === stored.encryption?.mac;
            return sha256 === stored.sha256 && authentic ? undefined : damage("its checksum differs");
        },
        count,
    );
    const unpacker = codecs[stored.compression].unpack();
    await pipeline(content, checked, decipher, joinShortPieces, unpacker, sink).catch((error: unknown) => {
        const { code = "", syscall } = error as NodeJS.ErrnoException;
        if (code === "ECONNRESET") throw new StoreError(`${repository.store.name} broke off while sending ${key}.`);
        const isOwnFault = syscall !== undefined || /alloc|memory/i.test(messageOf(error));
        throw error instanceof TerminalError || isOwnFault ? error : damage(messageOf(error));
    });
}
