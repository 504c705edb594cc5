import {
    AbortMultipartUploadCommand,
    type CompletedPart,
    CompleteMultipartUploadCommand,
    CreateMultipartUploadCommand,
    HeadObjectCommand,
    ListMultipartUploadsCommand,
    ListPartsCommand,
    type S3Client,
    UploadPartCommand,
} from "@aws-sdk/client-s3";
import type { Page, UnfinishedUpload, Upload } from "../cloud/bucket";
import { codeOf, notS3 } from "./errors";

interface Target {
    Bucket: string;
    Key: string | undefined;
}

type UploadTarget = Target & { UploadId: string | undefined };

function unlessGone(error: unknown): undefined {
    if (codeOf(error) !== "NoSuchUpload") throw error;
}

async function abort(client: S3Client, upload: UploadTarget): Promise<void> {
    await client.send(new AbortMultipartUploadCommand(upload)).catch(unlessGone);
}

export async function beginMultipart(client: S3Client, target: Target): Promise<Upload> {
    const { UploadId } = await client.send(new CreateMultipartUploadCommand(target));
    if (!UploadId) throw notS3();
    const upload = { ...target, UploadId };
    const Parts: CompletedPart[] = [];
    let [bytes, completions] = [0, 0];
    const isStored = async (): Promise<boolean> =>
        (await client.send(new HeadObjectCommand(target))).ContentLength === bytes;
    return {
        async send({ index, offset, body }) {
            const PartNumber = index + 1;
            const { ETag } = await client.send(new UploadPartCommand({ ...upload, PartNumber, Body: body }));
            Parts[index] = { PartNumber, ETag };
            bytes = Math.max(bytes, offset + body.length);
        },
        async complete() {
            const repeated = completions++ > 0;
            try {
                const done = await client.send(
                    new CompleteMultipartUploadCommand({ ...upload, MultipartUpload: { Parts } }),
                );
                if (!done.ETag && !done.Key) throw notS3();
            } catch (error) {
                // The earlier attempt may have worked, and only its reply been lost.
                if (!(repeated && codeOf(error) === "NoSuchUpload" && (await isStored()))) throw error;
            }
        },
        abort: () => abort(client, upload),
    };
}

async function partTimes(client: S3Client, upload: UploadTarget, PartNumberMarker?: string): Promise<Page<Date>> {
    const found = await client.send(new ListPartsCommand({ ...upload, PartNumberMarker })).catch(unlessGone);
    const marker = found?.IsTruncated ? found.NextPartNumberMarker : undefined;
    return {
        items: (found?.Parts ?? []).map(({ LastModified = new Date() }) => LastModified),
        next: marker ? () => partTimes(client, upload, marker) : undefined,
    };
}

export async function unfinishedMultiparts(
    client: S3Client,
    query: { Bucket: string; Prefix: string; KeyMarker?: string; UploadIdMarker?: string },
): Promise<Page<UnfinishedUpload>> {
    const found = await client.send(new ListMultipartUploadsCommand(query));
    const rest = { ...query, KeyMarker: found.NextKeyMarker, UploadIdMarker: found.NextUploadIdMarker };
    // A store that ignored the prefix would have other clusters' uploads aborted.
    const uploads = (found.Uploads ?? []).filter(({ Key }) => Key?.startsWith(query.Prefix));
    return {
        items: uploads.map(({ Key, UploadId, Initiated }) => {
            const upload = { Bucket: query.Bucket, Key, UploadId };
            return { begun: Initiated, partTimes: () => partTimes(client, upload), abort: () => abort(client, upload) };
        }),
        next:
            found.IsTruncated && (rest.KeyMarker || rest.UploadIdMarker)
                ? () => unfinishedMultiparts(client, rest)
                : undefined,
    };
}
