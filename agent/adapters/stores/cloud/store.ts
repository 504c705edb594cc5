import type { Readable } from "node:stream";
import type { Store } from "../../../backup/store";
import type { Bytes } from "../../../core/ports/disk";
import { ResumingDownload } from "./download";
import type { Requests } from "./requests";
import { upload } from "./upload";

/** A store under a prefix of any cloud's bucket. */
export class CloudStore implements Store {
    readonly name: string;
    readonly pruneUnfinished: Store["pruneUnfinished"];

    constructor(
        private readonly requests: Requests,
        private readonly prefix: string,
    ) {
        this.name = requests.name;
        if (requests.bucket.unfinishedUploads) this.pruneUnfinished = this.abortIdleUploads.bind(this);
    }

    put(key: string, content: Bytes, mostBytes?: number): Promise<void> {
        return upload(this.requests, this.prefix + key, content, mostBytes);
    }

    async get(name: string): Promise<Readable | undefined> {
        const { requests } = this;
        const key = this.prefix + name;
        const found = await requests.run(() => requests.bucket.read(key));
        return found && new ResumingDownload(requests, key, found);
    }

    async list(folder: string): Promise<string[]> {
        const prefix = this.prefix + folder;
        const keys = await this.requests.all(() => this.requests.bucket.list(prefix));
        const names = keys.map((key) => key.slice(prefix.length).replace(/\/$/, ""));
        return [...new Set(names)].filter(Boolean).toSorted();
    }

    delete(key: string): Promise<void> {
        return this.requests.run(() => this.requests.bucket.delete(this.prefix + key), { changes: true });
    }

    private async abortIdleUploads(folder: string, idleSince: Date): Promise<number> {
        const { requests } = this;
        const purpose = { changes: true } as const;
        const uploads = await requests.all(() => requests.bucket.unfinishedUploads!(this.prefix + folder), purpose);
        let aborted = 0;
        for (const unfinished of uploads) {
            const { begun } = unfinished;
            if (begun && begun >= idleSince) continue;
            const times = await requests.all(() => unfinished.partTimes(), purpose);
            if (times.some((time) => time >= idleSince) || (!begun && times.length === 0)) continue;
            await requests.run(() => unfinished.abort(), purpose);
            aborted++;
        }
        return aborted;
    }
}
