import * as http from "node:http";
import * as https from "node:https";
import { text } from "node:stream/consumers";

export interface Reply {
    status: number;
    body: string;
}

export interface Exchange extends https.RequestOptions {
    /** For the whole exchange, connecting included. */
    timeoutMs: number;
    body?: string;
}

/** Sends a request and resolves when the reply's headers arrive. */
export function open({ timeoutMs, body, ...options }: Exchange): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
        const request = (options.protocol === "http:" ? http : https).request(options, resolve);
        const timer = setTimeout(() => request.destroy(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
        request.on("close", () => clearTimeout(timer));
        request.on("error", reject);
        request.end(body);
    });
}

export async function exchange(options: Exchange): Promise<Reply> {
    const response = await open(options);
    return { status: response.statusCode ?? 0, body: await text(response) };
}
