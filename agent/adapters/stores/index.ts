import type { RetryPolicy, SecretReader, Store, StoreKind } from "../../backup/store";
import type { StoreSpec } from "../../contract/backup";
import { TerminalError } from "../../core/errors";
import { azureStoreKind } from "./azure";
import { gcsStoreKind } from "./gcs";
import { s3StoreKind } from "./s3";
import { volumeStoreKind } from "./volume";

/** Every kind of backup store. */
export const storeKinds: StoreKind[] = [s3StoreKind, gcsStoreKind, azureStoreKind, volumeStoreKind];

export function openStore(spec: StoreSpec, readSecret: SecretReader, retries: RetryPolicy): Promise<Store> {
    // Clusters that run as different users share a claim through its group.
    process.umask(0o007);
    for (const kind of storeKinds) {
        const store = kind.open(spec, readSecret, retries);
        if (store) return store;
    }
    throw new TerminalError("The backup store is of a kind that this release of Quorate does not know.");
}
