import type { StoreSpec } from "../contract/backup";
import { TerminalError } from "../core/errors";
import { contentOf } from "../core/kubernetes/secrets";
import { masterKeyOf } from "./encryption";
import type { JobContext } from "./ports";
import type { SecretReader, Store } from "./store";

export type Compression = "zstd" | "gzip";

/** A store, with the compression and the encryption key of the backups in it. */
export interface Repository {
    store: Store;
    /** For what is written. A stored object's manifest names its own. */
    compression: Compression;
    masterKey?: Buffer;
}

/** `purpose` is the argument that names the store, for error messages. */
export async function openRepository(
    context: JobContext,
    spec: StoreSpec,
    purpose: "backup" | "restore",
): Promise<Repository> {
    const read: SecretReader = async (argument, name, needs, pick) => {
        const secret = await context.api.find("secrets", name);
        const value = pick(contentOf(secret));
        if (value) return value;
        const flaw = secret ? "it lacks a value" : `there is no such Secret in ${context.namespace}`;
        throw new TerminalError(`${purpose}.${argument} is "${name}", but ${flaw}. Give a Secret with ${needs}.`);
    };
    const store = await context.openStore(spec, read, { limitMs: 7500 });
    const passphrase =
        spec.encryptionSecretName &&
        (await read("encryptionSecretName", spec.encryptionSecretName, "the key `key`", ({ key }) => key?.trim()));
    return { store, compression: "zstd", masterKey: passphrase ? masterKeyOf(passphrase) : undefined };
}
