import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

export type Handler = (request: IncomingMessage, body: Buffer, response: ServerResponse) => unknown;

/** Runs an HTTP server for the suite, and gives its URL. */
export function loopbackServer(handle: Handler): () => string {
    const server = createServer(async (request, response) => handle(request, await buffer(request), response));
    before(() => once(server.listen(0, "127.0.0.1"), "listening"));
    after(() => server.close().closeAllConnections());
    return () => `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
