import { DeleteObjectCommand, GetObjectCommand, ListObjectsV2Command, PutObjectCommand } from "@aws-sdk/client-s3";
import type { Readable } from "node:stream";
import type { Connect, Page } from "../cloud/bucket";
import { RequestFailure } from "../cloud/failure";
import { createClient, type S3Options } from "./client";
import { codeOf, explainS3, notS3 } from "./errors";
import { beginMultipart, unfinishedMultiparts } from "./multipart";

export const connectS3: Connect<S3Options> = (options, transport) => {
    const client = createClient(options, transport);
    const Bucket = options.bucket;

    async function list(Prefix: string, ContinuationToken?: string): Promise<Page<string>> {
        const found = await client.send(
            new ListObjectsV2Command({ Bucket, Prefix, Delimiter: "/", ContinuationToken }),
        );
        const { Contents = [], CommonPrefixes = [], IsTruncated, Name, NextContinuationToken: token } = found;
        if (IsTruncated === undefined && Name === undefined) throw notS3();
        if (IsTruncated && !token)
            throw new RequestFailure("fatal", "cuts a listing short", "Use a store that offers ListObjectsV2.");
        return {
            items: [...Contents.map(({ Key = "" }) => Key), ...CommonPrefixes.map(({ Prefix = "" }) => Prefix)],
            next: IsTruncated ? () => list(Prefix, token) : undefined,
        };
    }

    /** Ceph answers 403 for a missing key unless the whole bucket may be listed, which a policy for a prefix forbids. */
    async function isMissing(key: string, error: unknown): Promise<boolean> {
        if (codeOf(error) !== "AccessDenied") return ["NoSuchKey", "PreconditionFailed"].includes(codeOf(error) ?? "");
        return !(await list(key)).items.includes(key);
    }

    return {
        mostParts: 10_000,
        list: (prefix) => list(prefix),
        explain: explainS3,
        beginUpload: (Key) => beginMultipart(client, { Bucket, Key }),
        unfinishedUploads: (Prefix) => unfinishedMultiparts(client, { Bucket, Prefix }),

        async write(Key, Body) {
            await client.send(new PutObjectCommand({ Bucket, Key, Body }));
        },

        async read(Key, from) {
            const rest = from && { Range: `bytes=${from.offset}-`, IfMatch: from.version };
            try {
                const found = await client.send(new GetObjectCommand({ Bucket, Key, ...rest }));
                const { ETag: version, ContentRange: contentRange, ContentLength: contentLength } = found;
                return { body: found.Body as Readable, version, contentRange, contentLength };
            } catch (error) {
                if (await isMissing(Key, error)) return undefined;
                throw error;
            }
        },

        async delete(Key) {
            await client.send(new DeleteObjectCommand({ Bucket, Key })).catch((error: unknown) => {
                if (codeOf(error) !== "NoSuchKey") throw error;
            });
        },
    };
};
