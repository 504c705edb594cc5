import type { Readable } from "node:stream";
import { type Store, StoreError } from "../../../backup/store";
import type { Bytes } from "../../../core/ports/disk";
import type { S3Client } from "./client";

interface Listing {
    Contents?: { Key: string }[];
    CommonPrefixes?: { Prefix: string }[];
    IsTruncated?: string;
    NextContinuationToken?: string;
}

/** An upload has at most 10,000 parts. They grow, so that a small one takes little memory and 1 TB still fits. */
const partBytes = (number: number): number => 8 * 2 ** 20 * 2 ** Math.floor(number / 1400);

/** Two buffers take turns, so a part stays valid until the one after the next is asked for. */
async function* partsOf(content: Bytes): AsyncGenerator<{ body: Buffer; last: boolean }> {
    const buffers: Buffer[] = [];
    const bufferFor = (number: number): Buffer => {
        const spare = buffers[number % 2];
        return spare?.length === partBytes(number)
            ? spare
            : (buffers[number % 2] = Buffer.allocUnsafe(partBytes(number)));
    };
    let [number, filled, part] = [0, 0, bufferFor(0)];
    for await (const chunk of content) {
        for (let taken = 0; taken < chunk.length;) {
            if (filled === part.length) {
                yield { body: part, last: false };
                [filled, part] = [0, bufferFor(++number)];
            }
            const copied = chunk.copy(part, filled, taken);
            filled += copied;
            taken += copied;
        }
    }
    yield { body: part.subarray(0, filled), last: true };
}

export class S3Store implements Store {
    readonly name: string;

    constructor(
        private readonly client: S3Client,
        private readonly prefix: string,
    ) {
        this.name = client.name;
    }

    async put(name: string, content: Bytes): Promise<void> {
        const { client } = this;
        const key = this.prefix + name;
        const tags: string[] = [];
        let uploadId: string | undefined;
        let underWay: Promise<unknown> = Promise.resolve();
        try {
            for await (const { body, last } of partsOf(content)) {
                if (last && uploadId === undefined)
                    return void (await client.send({ method: "PUT", key, body }))?.resume();
                uploadId ??= await this.begin(key);
                await underWay;
                const query = { partNumber: String(tags.length + 1), uploadId };
                underWay = client
                    .send({ method: "PUT", key, query, body })
                    .then((response) => tags.push(response?.resume().headers.etag ?? ""));
                // A part's failure is thrown where it is awaited.
                underWay.catch(() => undefined);
            }
            await underWay;
            const parts = tags.map(
                (tag, index) => `<Part><PartNumber>${index + 1}</PartNumber><ETag>${tag}</ETag></Part>`,
            );
            const body = Buffer.from(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`);
            const query = { uploadId: uploadId ?? "" };
            await client.document("CompleteMultipartUploadResult", { method: "POST", key, query, body });
        } catch (error) {
            // A part that arrives after the abort may be kept, and charged for.
            await underWay.catch(() => undefined);
            if (uploadId) {
                const abort = client.send({ method: "DELETE", key, query: { uploadId } });
                (await abort.catch(() => undefined))?.resume();
            }
            throw error;
        }
    }

    get(key: string): Promise<Readable | undefined> {
        return this.client.send({ method: "GET", key: this.prefix + key });
    }

    async list(folder: string): Promise<string[]> {
        const prefix = this.prefix + folder;
        const names: string[] = [];
        for (let page = {}; ;) {
            const query = { "list-type": "2", delimiter: "/", prefix, ...page };
            const found = await this.client.document<Listing>("ListBucketResult", { method: "GET", key: "", query });
            const keys = [
                ...(found.Contents ?? []).map(({ Key }) => Key),
                ...(found.CommonPrefixes ?? []).map(({ Prefix }) => Prefix),
            ];
            names.push(...keys.map((key) => key.slice(prefix.length).replace(/\/$/, "")).filter(Boolean));
            if (found.IsTruncated !== "true") return names.toSorted();
            if (!found.NextContinuationToken)
                throw new StoreError(`${this.name} cuts a listing short. Use a store that offers ListObjectsV2.`);
            page = { "continuation-token": found.NextContinuationToken };
        }
    }

    async delete(key: string): Promise<void> {
        (await this.client.send({ method: "DELETE", key: this.prefix + key }))?.resume();
    }

    private async begin(key: string): Promise<string> {
        const request = { method: "POST", key, query: { uploads: "" } };
        return (await this.client.document<{ UploadId: string }>("InitiateMultipartUploadResult", request)).UploadId;
    }
}
