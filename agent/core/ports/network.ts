import type { Bytes } from "./disk";

/** PEM texts, under the names that `node:tls` gives them. */
export interface Credentials {
    cert: string;
    key: string;
    ca: string;
}

export interface Destination {
    member: string;
    /** The member's pod IP. It may have passed to another pod, which then refuses the request. */
    address: string;
}

/** Sends requests to the members' agents over mutual TLS. `call` rethrows a handler's `TerminalError` as one. */
export interface PeerClient {
    setCredentials(credentials: Credentials): void;
    call(to: Destination, name: string, request: string, timeoutMs: number): Promise<string>;
    /** For data of any size, in or out. */
    stream(to: Destination, name: string, request: string, content?: Bytes): Promise<AsyncIterable<Buffer>>;
}

export type PeerRoute =
    | { name: string; call(request: string): Promise<string> }
    | { name: string; stream(request: string, content: AsyncIterable<Buffer>): Bytes | Promise<Bytes> };

export interface PeerServer {
    setCredentials(credentials: Credentials): void;
}

export interface HttpReply {
    status: number;
    body?: string;
    contentType?: string;
}

export interface Network {
    peerClient(): PeerClient;
    /** Answers the cluster's other agents, and nobody else. With `longUploads`, a request may take any time. */
    servePeers(
        member: string,
        credentials: Credentials,
        routes: PeerRoute[],
        options?: { longUploads: boolean },
    ): PeerServer;
    /** Plain HTTP, for the kubelet and Prometheus. `handle` gets the path with its query, and must not fail. */
    serveHttp(port: number, handle: (url: string) => Promise<HttpReply>): void;
    /**
     * Answers every request with 503, and tells its headers. With credentials it takes mutual TLS alone. Returns a
     * function that stops it.
     */
    turnAway(
        port: number,
        credentials: Credentials | undefined,
        tell: (headers: Record<string, unknown>) => void,
    ): () => Promise<void>;
    httpGet(url: string, timeoutMs: number, credentials?: Credentials): Promise<{ status: number; body: string }>;
    /** Whether a TCP connection opens within half a second. */
    accepts(host: string, port: number): Promise<boolean>;
}
