import { StoreError } from "../../../backup/store";
import type { Bytes } from "../../../core/ports/disk";
import type { Part, Upload } from "./bucket";
import type { Requests } from "./requests";

const mebibyte = 2 ** 20;

/** Several parts are under way at once, since a store works on each for a while. Large ones would take too much memory. */
const buffersFor = (partBytes: number): number => Math.min(4, Math.floor((128 * mebibyte) / partBytes)) || 1;

/** All parts but the last have one size, as Cloudflare R2 demands. Google wants a multiple of 256 KiB. */
const partBytesFor = (mostBytes: number, mostParts: number): number =>
    Math.max(8, Math.ceil(mostBytes / mostParts / mebibyte)) * mebibyte;

/** The buffers take turns, so a part stays valid until its buffer's next turn. */
async function* partsOf(content: Bytes, partBytes: number, bufferCount: number): AsyncGenerator<Part> {
    const buffers: Buffer[] = [];
    const bufferFor = (index: number): Buffer => (buffers[index % bufferCount] ??= Buffer.allocUnsafe(partBytes));
    let [index, filled, body] = [0, 0, bufferFor(0)];
    for await (const chunk of content) {
        for (let taken = 0; taken < chunk.length;) {
            if (filled === partBytes) {
                yield { index, offset: index * partBytes, body, last: false };
                [filled, body] = [0, bufferFor(++index)];
            }
            const copied = chunk.copy(body, filled, taken);
            filled += copied;
            taken += copied;
        }
    }
    yield { index, offset: index * partBytes, body: body.subarray(0, filled), last: true };
}

/** Sends a small object in one request, and a larger one in parts, each of which is tried again by itself. */
export async function upload(requests: Requests, key: string, content: Bytes, mostBytes = 0): Promise<void> {
    const { bucket, name } = requests;
    const partBytes = partBytesFor(mostBytes, bucket.mostParts);
    const buffers = buffersFor(partBytes);
    const failed = new AbortController();
    const run = <T>(attempt: () => Promise<T>): Promise<T> =>
        requests.run(attempt, { changes: true, signal: failed.signal });
    let begun: Upload | undefined;
    const underWay: Promise<void>[] = [];
    try {
        for await (const part of partsOf(content, partBytes, buffers)) {
            if (part.last && !begun) return await run(() => bucket.write(key, part.body));
            if (part.index === bucket.mostParts)
                throw new StoreError(
                    `${key} outgrew the ${part.index} parts of ${partBytes} bytes that ${name} takes.`,
                );
            const session = (begun ??= await run(() => bucket.beginUpload(key)));
            if (session.inOrder) await underWay.shift();
            const sent = run(() => session.send(part));
            // A part's failure is thrown where it is awaited.
            sent.catch(() => undefined);
            if (underWay.push(sent) === buffers) await underWay.shift();
        }
        await Promise.all(underWay);
        await run(async () => begun?.complete?.());
    } catch (error) {
        failed.abort();
        // A part that arrives after the abort may be kept, and charged for.
        await Promise.allSettled(underWay);
        // One attempt is enough, since what is left is pruned or expires.
        await begun?.abort?.().catch(() => undefined);
        throw error;
    }
}
