// What the Jobs' bundle and a cloud's SDK bundle agree on.
import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import type { RequestFailure } from "./failure";

export interface HttpRequest {
    method: string;
    url: URL;
    headers: Record<string, string>;
    body?: string | Buffer;
    /** Whether a successful reply's body is an object, which is streamed. */
    download?: boolean;
}

export interface HttpReply {
    status: number;
    headers: IncomingHttpHeaders;
    /** Empty where there is a `stream`. */
    body: Buffer;
    stream?: Readable;
}

/** Throws a `RequestFailure` if no reply comes. */
export type Send = (request: HttpRequest) => Promise<HttpReply>;

/** The SDKs send their requests through this, so that proxies, CAs and timeouts are the same on every cloud. */
export interface Transport {
    /** Trusts the store's own CA, if it has one. */
    toStore: Send;
    /** To a token service, which has a public CA. */
    toIdentity: Send;
    /** To an agent on the pod's node, which no proxy could reach. */
    toNode: Send;
}

export interface Download {
    body: Readable;
    /** The ETag or generation. */
    version: string | undefined;
    contentRange: string | undefined;
    contentLength: number | undefined;
}

/** Where a broken download goes on. */
export interface Resumption {
    offset: number;
    version: string;
}

export interface Part {
    /** From 0. */
    index: number;
    offset: number;
    body: Buffer;
    last: boolean;
}

export interface Upload {
    /** Set where the store takes a part only once it has the one before. */
    inOrder?: true;
    send(part: Part): Promise<void>;
    /** Missing where the last part completes the upload. */
    complete?(): Promise<void>;
    /** Missing where the store has no such request. */
    abort?(): Promise<void>;
}

export interface Page<Item> {
    items: Item[];
    next?: () => Promise<Page<Item>>;
}

export interface UnfinishedUpload {
    /** Not every store says. */
    begun: Date | undefined;
    partTimes(): Promise<Page<Date>>;
    abort(): Promise<void>;
}

/** A bucket or a container. Each method makes one attempt, and is safe to repeat. */
export interface Bucket {
    readonly mostParts: number;
    write(key: string, body: Buffer): Promise<void>;
    beginUpload(key: string): Promise<Upload>;
    /** Undefined if the bucket exists and the object, or that version of it, does not. */
    read(key: string, from?: Resumption): Promise<Download | undefined>;
    /** The whole keys of the objects and folders directly under the prefix. */
    list(prefix: string): Promise<Page<string>>;
    delete(key: string): Promise<void>;
    /** Missing where the store expires them by itself. */
    unfinishedUploads?(prefix: string): Promise<Page<UnfinishedUpload>>;
    /** What an error of the SDK means, if it holds the store's answer. */
    explain(error: unknown): RequestFailure | undefined;
}

/** What an SDK's bundle exports as `connect`. */
export type Connect<Options> = (options: Options, transport: Transport) => Bucket;
