// As much of S3 as the agent uses, for the bucket "backups". It checks signatures as Amazon documents them.
import { createHash, createHmac } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { loopbackServer } from "./loopback";

export const s3Keys = { accessKeyId: "the-key-id", secretAccessKey: "the/secret+key" };

type Operation =
    "list" | "uploads" | "parts" | "get" | "head" | "put" | "delete" | "begin" | "part" | "complete" | "abort";

export interface S3Double {
    url(): string;
    objects: Map<string, Buffer>;
    /** Each upload that is neither complete nor aborted. `times` has its beginning, and then each part's. */
    uploads: Map<string, { parts: Buffer[]; times: Date[] }>;
    operations: Operation[];
    requests: IncomingMessage[];
    /** Answers in the double's place, and returns something if it did. */
    intercept?: (operation: Operation, response: ServerResponse) => unknown;
}

export const s3Error = (
    response: ServerResponse,
    status: number,
    code: string,
    message = "It is so.",
): ServerResponse =>
    response
        .writeHead(status, { "content-type": "application/xml" })
        .end(`<Error><Code>${code}</Code><Message>${message}</Message></Error>`);

const pageSize = 3;
const md5 = (body: Buffer, encoding: "hex" | "base64"): string => createHash("md5").update(body).digest(encoding);
const xml = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("'", "&#39;");
const strict = (text: string): string =>
    encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);

function isSigned({ method, headers }: IncomingMessage, url: URL): boolean {
    const [, id, scope = "", names = "", signature] =
        /Credential=([^/]+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization ?? "") ?? [];
    const query = [...url.searchParams].map((pair) => pair.map(strict).join("=")).sort();
    const canonical = [
        method,
        decodeURIComponent(url.pathname).split("/").map(strict).join("/"),
        query.join("&"),
        ...names.split(";").map((name) => `${name}:${headers[name]}`),
        ...["", names, headers["x-amz-content-sha256"]],
    ].join("\n");
    const digest = createHash("sha256").update(canonical).digest("hex");
    const expected = [
        ...scope.split("/"),
        ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, digest].join("\n"),
    ].reduce(
        (key, text) => createHmac("sha256", key).update(text).digest(),
        Buffer.from(`AWS4${s3Keys.secretAccessKey}`),
    );
    return id === s3Keys.accessKeyId && signature === expected.toString("hex");
}

function operationOf(method: string | undefined, query: URLSearchParams): Operation {
    if (method === "HEAD") return "head";
    if (method === "GET" && query.has("list-type")) return "list";
    if (method === "GET") return query.has("uploads") ? "uploads" : query.has("uploadId") ? "parts" : "get";
    if (method === "POST") return query.has("uploads") ? "begin" : "complete";
    if (method === "PUT") return query.has("uploadId") ? "part" : "put";
    return query.has("uploadId") ? "abort" : "delete";
}

function listing(keys: string[], query: URLSearchParams): string {
    const prefix = query.get("prefix") ?? "";
    const below = keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
    const names = [...new Set(below.map((rest) => rest.replace(/\/.*/, "/")))].sort();
    const from = parseInt(query.get("continuation-token") ?? "0", 10);
    const entries = names
        .slice(from, from + pageSize)
        .map((name) =>
            name.endsWith("/")
                ? `<CommonPrefixes><Prefix>${xml(prefix + name)}</Prefix></CommonPrefixes>`
                : `<Contents><Key>${xml(prefix + name)}</Key></Contents>`,
        );
    const more = from + pageSize < names.length;
    const token = more ? `<NextContinuationToken>${from + pageSize}+/=</NextContinuationToken>` : "";
    return `<ListBucketResult><IsTruncated>${more}</IsTruncated>${token}${entries.join("")}</ListBucketResult>`;
}

/** One page of a listing whose marker is the number of entries before it. */
function markedPage(root: string, entries: string[], marker: string, from: string | null): string {
    const end = Number(from) + pageSize;
    const content = entries.slice(Number(from), end).join("");
    return `<${root}><IsTruncated>${end < entries.length}</IsTruncated><${marker}>${end}</${marker}>${content}</${root}>`;
}

function sendObject({ headers }: IncomingMessage, object: Buffer, response: ServerResponse): ServerResponse {
    const etag = `"${md5(object, "hex")}"`;
    if ((headers["if-match"] ?? etag) !== etag) return s3Error(response, 412, "PreconditionFailed");
    const from = Number(/\d+/.exec(headers.range ?? "0"));
    if (headers.range) response.setHeader("content-range", `bytes ${from}-${object.length - 1}/${object.length}`);
    response.writeHead(headers.range ? 206 : 200, { etag, "content-length": object.length - from });
    return response.end(object.subarray(from));
}

/** It is empty at the start of each test of the suite. */
export function s3Double(): S3Double {
    const url = loopbackServer((request, body, response) => {
        const target = new URL(request.url ?? "", url());
        const { searchParams: query } = target;
        const inHost = request.headers.host?.startsWith("backups.") ? "/backups" : "";
        const [, bucket, key = ""] = /^\/([^/]*)\/(.*)$/.exec(inHost + decodeURIComponent(target.pathname)) ?? [];
        const operation = operationOf(request.method, query);
        const { objects, uploads } = double;
        const { parts = [], times = [] } = uploads.get(key) ?? {};
        double.requests.push(request);
        double.operations.push(operation);
        if (double.intercept?.(operation, response)) return;
        if (!isSigned(request, target)) return s3Error(response, 403, "SignatureDoesNotMatch");
        if (bucket !== "backups") return s3Error(response, 404, "NoSuchBucket");
        if (body.length > 0 && request.headers["content-md5"] !== md5(body, "base64"))
            return s3Error(response, 400, "BadDigest");
        switch (operation) {
            case "list":
                return response.end(listing([...objects.keys()], query));
            case "uploads": {
                const entries = [...uploads].map(
                    ([name, { times }]) =>
                        `<Upload><Key>${name}</Key><UploadId>a+b/c</UploadId><Initiated>${times[0]!.toISOString()}</Initiated></Upload>`,
                );
                return response.end(
                    markedPage("ListMultipartUploadsResult", entries, "NextKeyMarker", query.get("key-marker")),
                );
            }
            case "parts": {
                const entries = times
                    .slice(1)
                    .map((time) => `<Part><LastModified>${time.toISOString()}</LastModified></Part>`);
                return response.end(
                    markedPage("ListPartsResult", entries, "NextPartNumberMarker", query.get("part-number-marker")),
                );
            }
            case "head":
            case "get":
                return objects.has(key)
                    ? sendObject(request, objects.get(key)!, response)
                    : s3Error(response, 404, "NoSuchKey");
            case "put":
                objects.set(key, body);
                return response.end();
            case "begin":
                uploads.set(key, { parts: [], times: [new Date()] });
                return response.end(
                    "<InitiateMultipartUploadResult><UploadId>a+b/c</UploadId></InitiateMultipartUploadResult>",
                );
            case "part":
                parts[Number(query.get("partNumber")) - 1] = body;
                return response.writeHead(200, { etag: `"part-${query.get("partNumber")}"` }).end();
            case "complete": {
                if (!uploads.has(key)) return s3Error(response, 404, "NoSuchUpload");
                const named = [...body.toString().matchAll(/part-(\d+)&quot;<\/ETag><PartNumber>\1</g)];
                if (query.get("uploadId") !== "a+b/c" || named.length !== parts.length)
                    return s3Error(response, 400, "InvalidPart");
                objects.set(key, Buffer.concat(parts));
                uploads.delete(key);
                return response.end("<CompleteMultipartUploadResult><Key>k</Key></CompleteMultipartUploadResult>");
            }
            default:
                (operation === "abort" ? uploads : objects).delete(key);
                return response.writeHead(204).end();
        }
    });
    const double: S3Double = { url, objects: new Map(), uploads: new Map(), operations: [], requests: [] };
    beforeEach(() => {
        Object.assign(double, {
            objects: new Map(),
            uploads: new Map(),
            operations: [],
            requests: [],
            intercept: undefined,
        });
    });
    return double;
}
