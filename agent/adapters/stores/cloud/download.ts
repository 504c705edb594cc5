import { Readable } from "node:stream";
import { StoreError } from "../../../backup/store";
import { messageOf } from "../../../core/errors";
import type { Download } from "./bucket";
import { RequestFailure } from "./failure";
import type { Outage, Requests } from "./requests";

/** One version of an object. After a break it asks for the rest, and each new byte ends the outage. */
export class ResumingDownload extends Readable {
    private readonly cancelled = new AbortController();
    private readonly version: string | undefined;
    private readonly size: number | undefined;
    private delivered = 0;
    private body!: Readable;
    private chunks!: AsyncIterator<Buffer, undefined>;
    /** Where in the object the next of `chunks` begins. */
    private position = 0;

    constructor(
        private readonly requests: Requests,
        private readonly key: string,
        first: Download,
    ) {
        super();
        this.version = first.version;
        this.size = first.contentLength;
        this.readFrom(first);
    }

    override _read(): void {
        this.nextChunk().then(
            (chunk) => this.push(chunk),
            (error: Error) => this.destroy(error),
        );
    }

    override _destroy(error: Error | null, done: (error: Error | null) => void): void {
        this.cancelled.abort();
        this.body.destroy();
        done(error);
    }

    private readFrom({ body, contentRange }: Download): void {
        // The iterator reports an error that came before it was asked.
        this.body = body.on("error", () => undefined);
        this.chunks = body[Symbol.asyncIterator]() as typeof this.chunks;
        // A store that ignores the range sends the whole object again.
        this.position = Number(/^bytes (\d+)-/.exec(contentRange ?? "")?.[1] ?? 0);
        if (this.destroyed) body.destroy();
    }

    private async nextChunk(): Promise<Buffer | null> {
        for (let outage: Outage | undefined; ;) {
            try {
                return await this.unseenChunk();
            } catch (error) {
                if (this.delivered === this.size) return null;
                outage ??= this.requests.outage({ signal: this.cancelled.signal });
                const breakage = `broke off ${this.key} after ${this.delivered} bytes (${messageOf(error)})`;
                await this.askForRest(outage, new RequestFailure("away", breakage));
            }
        }
    }

    private async unseenChunk(): Promise<Buffer | null> {
        for (;;) {
            const { value: chunk } = await this.chunks.next();
            if (!chunk && this.delivered < (this.size ?? 0)) throw new Error("the reply ended early");
            if (!chunk) return null;
            const unseen = chunk.subarray(this.delivered - this.position);
            this.position += chunk.length;
            this.delivered += unseen.length;
            if (unseen.length > 0) return unseen;
        }
    }

    private async askForRest(outage: Outage, breakage: RequestFailure): Promise<void> {
        const { requests, key, version, delivered: offset } = this;
        if (!version) throw new StoreError(`${requests.name} ${breakage.message}, and gave no ETag to resume by.`);
        for (let failure: unknown = breakage; ;) {
            await outage.endure(failure);
            try {
                const rest = await requests.bucket.read(key, { offset, version });
                if (rest) this.readFrom(rest);
                if (rest?.version === version && this.position <= offset) return;
                failure = new RequestFailure("fatal", `replaced or deleted ${key} while it was being read`);
            } catch (error) {
                failure = error;
            }
        }
    }
}
