// The Job that fails the update which sets a store that backups could not use.
import { text } from "node:stream/consumers";
import type { BackupSpec } from "../contract/backup";
import type { JobContext } from "./ports";
import { unlessRefused } from "./prune";
import { briefRetries, openForWriting } from "./repository";
import { StoreError } from "./store";

const prefix = "check-";

/** Tries everything that a backup will do to the store. */
export async function checkStore(context: JobContext, backup: BackupSpec, engine: string): Promise<void> {
    const { repository, clusterFolder } = await openForWriting(context, backup, engine, briefRetries);
    const { store } = repository;
    const name = prefix + context.podUid;
    await store.put(clusterFolder + name, [Buffer.from(name)]);
    const content = await store.get(clusterFolder + name);
    const echo = content && (await text(content));
    const names = await store.list(clusterFolder);
    // A store that was locked has kept the objects of earlier checks.
    const earlier = names.filter((other) => other.startsWith(prefix) && other !== name);
    await Promise.allSettled(earlier.map((other) => store.delete(clusterFolder + other)));
    await unlessRefused(context, () => store.delete(clusterFolder + name));
    if (echo !== name || !names.includes(name))
        throw new StoreError(`${store.name} does not give back what was written to it.`);
}
