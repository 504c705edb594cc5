import * as http from "node:http";
import * as https from "node:https";
import { pipeline } from "node:stream/promises";
import { text } from "node:stream/consumers";
import type { Bytes } from "../core/ports/disk";

export interface Reply {
    status: number;
    body: string;
}

export interface Exchange extends https.RequestOptions {
    /** A limit on the whole exchange, connecting included. */
    timeoutMs?: number;
    /** A limit on each silence, for an exchange that may take any time. */
    idleMs?: number;
    body?: string | Buffer | Bytes;
}

/** The settings of Node's global agents. */
export const keepAlive = { keepAlive: true, timeout: 5000 };

/** With NODE_USE_ENV_PROXY the global agents would send everything through a proxy, requests to peers included. */
const direct = { http: new http.Agent(keepAlive), https: new https.Agent(keepAlive) };

const noAnswer = (milliseconds: number): Error => new Error(`no answer in ${milliseconds / 1000} s`);

function limitSilence(request: http.ClientRequest, idleMs: number): void {
    let response: http.IncomingMessage | undefined;
    request.on("response", (reply) => (response = reply));
    request.on("socket", (socket) => {
        // While some of the reply waits to be read, the silence is the reader's and not the server's.
        const onIdle = (): unknown =>
            response?.readableLength ? socket.setTimeout(idleMs) : (response ?? request).destroy(noAnswer(idleMs));
        socket.setTimeout(idleMs).on("timeout", onIdle);
        request.on("close", () => socket.off("timeout", onIdle));
    });
}

/** Sends a request and resolves when the reply's headers arrive. */
export function open({ timeoutMs, idleMs, body, ...options }: Exchange): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
        const [client, agent] = options.protocol === "http:" ? [http, direct.http] : [https, direct.https];
        const request = client.request({ ...options, agent: options.agent ?? agent }, resolve);
        const timer = timeoutMs ? setTimeout(() => request.destroy(noAnswer(timeoutMs)), timeoutMs) : undefined;
        if (idleMs) limitSilence(request, idleMs);
        request.on("close", () => clearTimeout(timer));
        request.on("error", reject);
        if (typeof body === "object" && !Buffer.isBuffer(body)) pipeline(body, request).catch(reject);
        else request.end(body);
    });
}

export async function exchange(options: Exchange): Promise<Reply> {
    const response = await open(options);
    return { status: response.statusCode ?? 0, body: await text(response) };
}
