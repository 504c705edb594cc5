import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { Refusal } from "../log";

export type Bytes = AsyncIterable<Buffer> | Iterable<Buffer>;

/** The store is at fault, and not what it holds. */
export class StoreError extends Refusal {}

/** Where backups are kept. Keys are paths with slashes, and folders' keys end in one. */
export interface Store {
    /** As a user would name it. */
    readonly name: string;
    /** The object appears whole or not at all. */
    put(key: string, content: Bytes): Promise<void>;
    get(key: string): Promise<Readable | undefined>;
    /** The names directly under a folder, in order, with no slash. */
    list(folder: string): Promise<string[]>;
    delete(key: string): Promise<void>;
}

export function putJson(store: Store, key: string, value: object): Promise<void> {
    return store.put(key, [Buffer.from(`${JSON.stringify(value, undefined, 2)}\n`)]);
}

export class UnreadableManifest extends Refusal {}

/** Reads a document of format 1, which later releases must keep reading. */
export async function getManifest<T extends { format: 1 }>(store: Store, key: string): Promise<T | undefined> {
    const content = await store.get(key);
    if (!content) return undefined;
    const manifest = (await json(content).catch((error: unknown) => {
        if (!(error instanceof SyntaxError)) throw error;
    })) as { format?: unknown } | null | undefined;
    if (manifest?.format === 1) return manifest as T;
    const flaw = typeof manifest?.format === "number" ? "was written by a later release of Quorate" : "is damaged";
    throw new UnreadableManifest(`${key} in ${store.name} ${flaw}.`);
}
