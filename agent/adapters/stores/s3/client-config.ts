import { Readable } from "node:stream";
import type { Send } from "../cloud/bucket";

interface SdkRequest {
    method: string;
    protocol: string;
    hostname: string;
    port?: number;
    path: string;
    query?: Record<string, string | string[] | null>;
    headers: Record<string, string>;
    body?: string | Buffer;
}

function requestHandler(send: Send): Record<string, unknown> {
    return {
        async handle({ method, protocol, hostname, port, path, query = {}, headers, body }: SdkRequest) {
            const search = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
            const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
            url.search = search.join("&");
            const reply = await send({ method, url, headers, body, download: query["x-id"] === "GetObject" });
            const content = reply.stream ?? Readable.from([reply.body], { objectMode: false });
            return { response: { statusCode: reply.status, headers: reply.headers, body: content } };
        },
    };
}

interface ClientConfig {
    region: string;
    requestHandler: Record<string, unknown>;
    maxAttempts: number;
    defaultsMode: "standard";
}

/** What the clients of S3 and STS share. */
export function clientConfig(send: Send, region: string): ClientConfig {
    return {
        region,
        requestHandler: requestHandler(send),
        maxAttempts: 1,
        // With AWS_DEFAULTS_MODE=auto, the SDK would ask the node's metadata service for its region.
        defaultsMode: "standard",
    };
}
