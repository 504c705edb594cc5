// The JSON documents in a store. A few of them change, which a locked bucket does not allow: there each change is a
// further object, in a folder beside the first.
import { json } from "node:stream/consumers";
import { TerminalError } from "../core/errors";
import { type Store, StoreRefusal } from "./store";

export interface Document {
    /** Later releases must keep reading every format. 2 differs from 1 only in its encryption. */
    format: 1 | 2;
    /** How often the document has been changed. */
    revision?: number;
}

export class UnreadableManifest extends TerminalError {}

export function putJson(store: Store, key: string, value: object): Promise<void> {
    return store.put(key, [Buffer.from(`${JSON.stringify(value, undefined, 2)}\n`)]);
}

export async function getManifest<T extends Document>(store: Store, key: string): Promise<T | undefined> {
    const content = await store.get(key);
    if (!content) return undefined;
    const manifest = (await json(content).catch((error: unknown) => {
        if (!(error instanceof SyntaxError)) throw error;
    })) as { format?: unknown } | null | undefined;
    if (manifest?.format === 1 || manifest?.format === 2) return manifest as T;
    const flaw = typeof manifest?.format === "number" ? "was written by a later release of Quorate" : "is damaged";
    throw new UnreadableManifest(`${key} in ${store.name} ${flaw}.`);
}

export const revisionsSuffix = ".revisions";

/** Revisions are filed by the thousand, so that the last is found without listing them all. */
function revisionKey(key: string, revision: number): string {
    const digits = String(revision).padStart(10, "0");
    return `${key}${revisionsSuffix}/${digits.slice(0, -3)}/${digits}.json`;
}

/** Stores the document's next revision, and counts it in `document`. */
export async function revise(store: Store, key: string, document: Document): Promise<void> {
    const revision = (document.revision = (document.revision ?? 0) + 1);
    await putJson(store, key, document).catch((error: unknown) => {
        if (!(error instanceof StoreRefusal)) throw error;
        return putJson(store, revisionKey(key, revision), document).catch(() => Promise.reject(error));
    });
}

export async function getRevised<T extends Document>(store: Store, key: string): Promise<T | undefined> {
    const folder = `${key}${revisionsSuffix}/`;
    const [first, thousands] = await Promise.all([getManifest<T>(store, key), store.list(folder)]);
    for (const thousand of thousands.toReversed()) {
        const last = (await store.list(`${folder}${thousand}/`)).at(-1);
        if (last === undefined) continue;
        const isNewer = parseInt(last, 10) > (first?.revision ?? 0);
        return isNewer ? getManifest<T>(store, `${folder}${thousand}/${last}`) : first;
    }
    return first;
}

/** With `keepLast`, the folder of the newest revision stays. */
export async function deleteRevisions(store: Store, key: string, keepLast = false): Promise<void> {
    const folder = `${key}${revisionsSuffix}/`;
    for (const thousand of (await store.list(folder)).slice(0, keepLast ? -1 : undefined)) {
        for (const name of await store.list(`${folder}${thousand}/`))
            await store.delete(`${folder}${thousand}/${name}`);
    }
}
