// The keys of encrypted backups. Objects are encrypted to an age identity, which the passphrase wraps.
import { armor, Decrypter, Encrypter, generateX25519Identity, identityToRecipient } from "age-encryption";
import { createHmac, hkdfSync, scryptSync } from "node:crypto";
import { text } from "node:stream/consumers";
import { type Store, StoreError } from "./store";

/** scrypt then takes 32 MiB, as it does for format 1. age's own 18 takes 256 MiB, more than a pod's limit may allow. */
const workFactor = 15;

export interface Identity {
    /** As `age-keygen` writes it. */
    secret: string;
    /** The secret as an armored age file, which the passphrase opens. */
    wrapped: string;
}

/** The keys of an object of format 1, which is read and no longer written. */
export interface Format1Keys {
    cipher: ["aes-256-ctr", Buffer, Buffer];
    mac: Buffer;
    check: string;
}

/** scrypt is slow on purpose, so what it gives is kept. */
export class Passphrase {
    private readonly identities = new Map<string, Identity | undefined>();
    private masterKey: Buffer | undefined;

    constructor(readonly value: string) {}

    /** Undefined if the identity is another passphrase's, or damaged. */
    async unwrap(wrapped: string): Promise<Identity | undefined> {
        if (!this.identities.has(wrapped)) {
            const decrypter = new Decrypter();
            decrypter.addPassphrase(this.value);
            const open = async (): Promise<Identity> => ({
                secret: (await decrypter.decrypt(armor.decode(wrapped), "text")).trim(),
                wrapped,
            });
            this.identities.set(wrapped, await open().catch(() => undefined));
        }
        return this.identities.get(wrapped);
    }

    /** The folder's identity for this passphrase, made if need be. Each earlier passphrase keeps its own file. */
    async identityIn(store: Store, clusterFolder: string): Promise<Identity> {
        let listed: string[] | undefined;
        for (let number = 1; ; number++) {
            const name = `identity${number > 1 ? `-${number}` : ""}.age`;
            const key = clusterFolder + name;
            const stored = await store.get(key);
            const identity = stored ? await this.unwrap(await text(stored)) : await this.newIdentity();
            if (identity && !stored) await store.put(key, [Buffer.from(identity.wrapped)]);
            if (identity) return identity;
            // A server that answers every request with a page would keep this search going for ever.
            listed ??= await store.list(clusterFolder);
            if (!listed.includes(name))
                throw new StoreError(`${store.name} gives ${key}, which it does not list. Check its endpoint.`);
        }
    }

    format1Keys(salt: string): Format1Keys {
        this.masterKey ??= scryptSync(this.value, "quorate backup", 32, { N: 2 ** 15, maxmem: 2 ** 26 });
        const derived = Buffer.from(hkdfSync("sha256", this.masterKey, Buffer.from(salt, "hex"), "quorate object", 72));
        return {
            cipher: ["aes-256-ctr", derived.subarray(0, 32), Buffer.alloc(16)],
            mac: derived.subarray(32, 64),
            check: derived.subarray(64).toString("hex"),
        };
    }

    private async newIdentity(): Promise<Identity> {
        const [secret, encrypter] = [await generateX25519Identity(), new Encrypter()];
        encrypter.setPassphrase(this.value);
        encrypter.setScryptWorkFactor(workFactor);
        const identity = { secret, wrapped: armor.encode(await encrypter.encrypt(`${secret}\n`)) };
        this.identities.set(identity.wrapped, identity);
        return identity;
    }
}

/** Whoever learns the recipient can encrypt to it, so this shows that an object's writer had the identity itself. */
export function macOf({ secret }: Identity, sha256: string): string {
    return createHmac("sha256", secret).update(`quorate object ${sha256}`).digest("hex");
}

export type Stage = (source: AsyncIterable<Uint8Array>) => AsyncIterable<Uint8Array>;

// Node 20's types lack this method, which Node has had since 20.6.
const webStreams = ReadableStream as unknown as { from(source: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> };

export const encrypting = ({ secret }: Identity): Stage =>
    async function* (source) {
        const encrypter = new Encrypter();
        encrypter.addRecipient(await identityToRecipient(secret));
        yield* await encrypter.encrypt(webStreams.from(source));
    };

export const decrypting = ({ secret }: Identity): Stage =>
    async function* (source) {
        const decrypter = new Decrypter();
        decrypter.addIdentity(secret);
        yield* await decrypter.decrypt(webStreams.from(source));
    };
