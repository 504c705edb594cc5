// A store in memory, and what it holds.
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { Manifest } from "../../../agent/backup/catalog";
import { getObject } from "../../../agent/backup/objects";
import type { Repository } from "../../../agent/backup/repository";
import { type Store, StoreRefusal } from "../../../agent/backup/store";
import type { StoredObject } from "../../../agent/backup/stored-object";
import type { Bytes } from "../../../agent/core/ports/disk";

export class MemoryStore implements Store {
    readonly name = "the store";
    readonly objects = new Map<string, Buffer>();

    constructor(texts: Record<string, string | object> = {}) {
        for (const [key, text] of Object.entries(texts))
            this.objects.set(key, Buffer.from(typeof text === "string" ? text : JSON.stringify(text)));
    }

    async put(key: string, content: Bytes): Promise<void> {
        this.objects.set(key, await buffer(Readable.from(content)));
    }

    async get(key: string): Promise<Readable | undefined> {
        const content = this.objects.get(key);
        return content && Readable.from([content]);
    }

    async list(folder: string): Promise<string[]> {
        const below = [...this.objects.keys()].filter((key) => key.startsWith(folder));
        return [...new Set(below.map((key) => key.slice(folder.length).split("/")[0]!))].sort();
    }

    async delete(key: string): Promise<void> {
        this.objects.delete(key);
    }
}

/** As a bucket under a retention lock: an object can be neither replaced nor deleted. */
export class LockedStore extends MemoryStore {
    override async put(key: string, content: Bytes): Promise<void> {
        if (this.objects.has(key)) throw new StoreRefusal(`${key} is locked.`);
        return super.put(key, content);
    }

    override async delete(key: string): Promise<void> {
        if (this.objects.has(key)) throw new StoreRefusal(`${key} is locked.`);
    }
}

export function aBackup(id: string, change: Partial<Manifest> = {}): Manifest {
    return {
        format: 1,
        id,
        engine: "mysql",
        version: "8.4.10",
        clusterId: "ours",
        history: "first",
        member: "m-2",
        startedAt: "2030-01-01T00:00:00.000Z",
        finishedAt: "2030-01-01T00:00:00.000Z",
        data: { file: "data.tar.gz", compression: "gzip", bytes: 2_500_000, sha256: "" },
        ...change,
    };
}

export async function contentOfObject(repository: Repository, folder: string, stored: StoredObject): Promise<Buffer> {
    const [sink, chunks] = [new PassThrough(), [] as Buffer[]];
    sink.on("data", (chunk) => chunks.push(chunk));
    await getObject(repository, folder, stored, sink);
    return Buffer.concat(chunks);
}

export async function* failingAfter(...chunks: Buffer[]): AsyncGenerator<Buffer> {
    yield* chunks;
    throw new Error("the source broke");
}
