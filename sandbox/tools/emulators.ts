// Stand-ins for Azure Blob Storage and Google Cloud Storage. Each keeps its data in memory, and has the bucket "backups".
import { ContainerClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import { cacheEntry, ensureBuilt } from "../support/cache";
import { run } from "../support/run";
import { buildGoModule, goPrograms } from "./go";

export interface Emulator {
    /** Returns the folder of its files. */
    install(): Promise<string>;
    /** Serves plain HTTP from the files in that folder. */
    command(folder: string, host: string, port: number): string[];
    /** Throws until it serves. */
    createBucket(url: string): Promise<void>;
    /** The store's argument, without its credentials. */
    argument(url: string): Record<string, string>;
}

/** The last release that runs on Node 20. */
const azuritePackage = "azurite@3.35.0";

export const azuriteAccount = { name: "sandbox", key: btoa("known to every test") };

export const azurite: Emulator = {
    async install() {
        const entry = cacheEntry("azurite", azuritePackage);
        await ensureBuilt(entry, async (folder) => {
            await run(["npm", "install", "--ignore-scripts", "--prefix", folder, azuritePackage]);
        });
        return entry;
    },
    command: (folder, host, port) => [
        ...["env", `AZURITE_ACCOUNTS=${azuriteAccount.name}:${azuriteAccount.key}`],
        ...[
            "node",
            `${folder}/node_modules/azurite/dist/src/blob/main.js`,
            "--blobHost",
            host,
            "--blobPort",
            `${port}`,
        ],
        ...["--disableTelemetry", "--silent", "--inMemoryPersistence", "--disableProductStyleUrl"],
        // The SDK is newer than this Azurite.
        "--skipApiVersionCheck",
    ],
    async createBucket(url) {
        const credential = new StorageSharedKeyCredential(azuriteAccount.name, azuriteAccount.key);
        const options = { retryOptions: { maxTries: 1 } };
        await new ContainerClient(`${url}/${azuriteAccount.name}/backups`, credential, options).createIfNotExists();
    },
    argument: (url) => ({
        account: azuriteAccount.name,
        container: "backups",
        endpoint: `${url}/${azuriteAccount.name}`,
    }),
};

export const fakeGcs: Emulator = {
    install: () => buildGoModule("fake-gcs-server").then(() => goPrograms("fake-gcs-server")),
    command: (folder, host, port) => [
        ...[`${folder}/fake-gcs-server`, "-scheme=http", `-host=${host}`, `-port=${port}`],
        ...["-backend=memory", "-log-level=error"],
    ],
    async createBucket(url) {
        const reply = await fetch(`${url}/storage/v1/b`, { method: "POST", body: JSON.stringify({ name: "backups" }) });
        if (!reply.ok) throw new Error(await reply.text());
    },
    argument: (url) => ({ bucket: "backups", endpoint: url }),
};
