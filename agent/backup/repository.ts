import type { BackupSpec, StoreSpec } from "../contract/backup";
import { TerminalError } from "../core/errors";
import { contentOf } from "../core/kubernetes/secrets";
import { clusterFolderOf } from "./catalog";
import { type Identity, Passphrase } from "./encryption";
import type { JobContext } from "./ports";
import type { Progress } from "./progress";
import type { RetryPolicy, SecretReader, Store } from "./store";
import type { Compression } from "./stored-object";

/** A store, with the compression and the keys of the backups in it. */
export interface Repository {
    store: Store;
    /** These two are for what is written. A stored object's manifest names its own. */
    compression: Compression;
    identity?: Identity;
    passphrase?: Passphrase;
}

/** For a check, which must answer soon, and for a loop, whose next pass tries again. */
export const briefRetries: RetryPolicy = { limitMs: 7500 };

/** For a transfer, which outlasts a store's restart or failover. Waiting for the store does not use up a timeout. */
export function lastingRetries(progress: Progress): RetryPolicy {
    return { limitMs: 300_000, onRetry: (failure) => progress.advance(() => `waiting for the store: ${failure}`) };
}

/** Kept between the log shipper's passes, each of which reads the Secret afresh. */
let lastPassphrase: Passphrase | undefined;

/** `purpose` is the argument that names the store, for error messages. */
export async function openRepository(
    context: JobContext,
    spec: StoreSpec,
    purpose: "backup" | "restore",
    retries: RetryPolicy,
): Promise<Repository> {
    const read: SecretReader = async (argument, name, needs, pick) => {
        const secret = await context.api.find("secrets", name);
        const value = pick(contentOf(secret));
        if (value) return value;
        const flaw = secret ? "it lacks a value" : `there is no such Secret in ${context.namespace}`;
        throw new TerminalError(`${purpose}.${argument} is "${name}", but ${flaw}. Give a Secret with ${needs}.`);
    };
    const store = await context.openStore(spec, read, retries);
    const { encryptionSecretName: name } = spec;
    const value = name && (await read("encryptionSecretName", name, "the key `key`", ({ key }) => key?.trim()));
    if (value && value !== lastPassphrase?.value) lastPassphrase = new Passphrase(value);
    return { store, compression: "zstd", passphrase: value ? lastPassphrase : undefined };
}

/** The repository to which the cluster's own backups and logs are written. */
export async function openForWriting(
    context: JobContext,
    backup: BackupSpec,
    engine: string,
    retries: RetryPolicy,
): Promise<{ repository: Repository; clusterFolder: string }> {
    const repository = await openRepository(context, backup.store, "backup", retries);
    const clusterFolder = clusterFolderOf(backup.cluster, engine);
    const identity = await repository.passphrase?.identityIn(repository.store, clusterFolder);
    return { repository: { ...repository, identity }, clusterFolder };
}
