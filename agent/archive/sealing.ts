// How data is stored: compressed, then perhaps encrypted, with checksums that its manifest keeps.
import {
    createCipheriv,
    createDecipheriv,
    createHash,
    createHmac,
    hkdfSync,
    randomBytes,
    scryptSync,
} from "node:crypto";
import { type Duplex, PassThrough, type Readable, Transform, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import * as zlib from "node:zlib";
import { messageOf, Refusal } from "../log";
import { type Bytes, type Store, StoreError } from "./store";

export type Compression = "zstd" | "gzip";

export interface Shelf {
    store: Store;
    /** For what is written. What is read names its own. */
    compression: Compression;
    masterKey?: Buffer;
}

export interface Sealed {
    /** The object's name, in the folder of its manifest. */
    file: string;
    compression: Compression;
    /** Both are of the object as it is stored. */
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

/** Slow on purpose, and so done once for all objects. */
export function masterKeyOf(passphrase: string): Buffer {
    return scryptSync(passphrase, "quorate backup", 32, { N: 2 ** 15, maxmem: 2 ** 26 });
}

/** No two objects share a key, so the counter may start at zero. */
function keysOf(
    masterKey: Buffer,
    salt: string,
): { cipher: ["aes-256-ctr", Buffer, Buffer]; mac: Buffer; check: string } {
    const derived = Buffer.from(hkdfSync("sha256", masterKey, Buffer.from(salt, "hex"), "quorate object", 72));
    return {
        cipher: ["aes-256-ctr", derived.subarray(0, 32), Buffer.alloc(16)],
        mac: derived.subarray(32, 64),
        check: derived.subarray(64).toString("hex"),
    };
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

export async function putSealed(shelf: Shelf, folder: string, stem: string, content: Bytes): Promise<Sealed> {
    const { store, compression, masterKey } = shelf;
    const salt = randomBytes(16).toString("hex");
    const keys = masterKey && keysOf(masterKey, salt);
    const file = stem + codecs[compression].suffix + (keys ? ".enc" : "");
    let measures: Measures = { bytes: 0, sha256: "" };
    const stored = measuring(keys?.mac, (result) => void (measures = result));
    const cipher = keys ? createCipheriv(...keys.cipher) : new PassThrough();
    // A failure on either side ends `stored`, and so the other side too.
    const feeding = pipeline(content, codecs[compression].pack(), cipher, stored);
    feeding.catch(() => undefined);
    await store.put(folder + file, stored).finally(() => stored.destroy());
    const { bytes, sha256, mac = "" } = measures;
    return { file, compression, bytes, sha256, encryption: keys && { salt, keyCheck: keys.check, mac } };
}

function keysToOpen({ masterKey }: Shelf, key: string, { encryption }: Sealed): ReturnType<typeof keysOf> | undefined {
    if (!encryption) {
        // Otherwise whoever can write to the store could swap an encrypted backup for a plain one of their own.
        if (masterKey)
            throw new Refusal(
                `${key} is not encrypted. If that is as it should be, remove restore.encryptionSecretName.`,
            );
        return undefined;
    }
    if (!masterKey)
        throw new Refusal(`${key} is encrypted. Name the Secret with its key in restore.encryptionSecretName.`);
    const keys = keysOf(masterKey, encryption.salt);
    if (keys.check === encryption.keyCheck) return keys;
    throw new Refusal(`${key} was encrypted with another key than that of encryptionSecretName.`);
}

/** Ends with an error unless every byte was as written. Until then, nothing that `sink` got may be trusted. */
export async function getSealed(shelf: Shelf, folder: string, sealed: Sealed, sink: Writable): Promise<void> {
    const key = folder + sealed.file;
    const keys = keysToOpen(shelf, key, sealed);
    const damage = (how: string): Refusal =>
        new Refusal(`${key} in ${shelf.store.name} is truncated or altered: ${how}. Choose another backup.`);
    const content: Readable | undefined = await shelf.store.get(key);
    if (!content) throw damage("it is missing");
    const checked = measuring(keys?.mac, ({ bytes, sha256, mac }) => {
        if (bytes !== sealed.bytes) return damage(`it has ${bytes} bytes, and its manifest says ${sealed.bytes}`);
        return sha256 === sealed.sha256 && mac === sealed.encryption?.mac ? undefined : damage("its checksum differs");
    });
    const decipher = keys ? createDecipheriv(...keys.cipher) : new PassThrough();
    await pipeline(content, checked, decipher, codecs[sealed.compression].unpack(), sink).catch((error: unknown) => {
        const { code = "", syscall } = error as NodeJS.ErrnoException;
        if (code === "ECONNRESET") throw new StoreError(`${shelf.store.name} broke off while sending ${key}.`);
        throw error instanceof Refusal || syscall ? error : damage(messageOf(error));
    });
}
