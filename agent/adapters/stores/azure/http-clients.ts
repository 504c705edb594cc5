// The HTTP clients of Azure's two libraries, whose requests differ in their headers' class.
import { toHttpHeadersLike } from "@azure/core-http-compat";
import {
    createHttpHeaders,
    type HttpClient,
    type PipelineRequest,
    type PipelineResponse,
} from "@azure/core-rest-pipeline";
import type { IHttpClient } from "@azure/storage-blob";
import type { Send } from "../cloud/bucket";
import { notAzure } from "./errors";

/** `send` chooses the proxy. Without these options the libraries read HTTPS_PROXY too, and fail on some of its forms. */
export const unusedProxy = { proxyOptions: { host: "http://127.0.0.1", port: 1 } };

async function exchange(
    send: Send,
    request: Pick<PipelineRequest, "method" | "url" | "body" | "streamResponseStatusCodes">,
    headers: Record<string, string>,
): Promise<Omit<PipelineResponse, "request">> {
    const { method, url, streamResponseStatusCodes: streamed } = request;
    const body = (request.body ?? undefined) as string | Buffer | undefined;
    // Nothing here would unpack a reply.
    delete headers["accept-encoding"];
    const reply = await send({ method, url: new URL(url), headers, body, download: Boolean(streamed?.size) });
    return {
        status: reply.status,
        headers: createHttpHeaders(reply.headers as Record<string, string>),
        ...(reply.stream ? { readableStreamBody: reply.stream } : { bodyAsText: reply.body.toString() }),
    };
}

export const identityClient = (send: Send): HttpClient => ({
    sendRequest: async (request) => ({ ...(await exchange(send, request, request.headers.toJSON())), request }),
});

export const storageClient = (send: Send): IHttpClient => ({
    async sendRequest(request) {
        const reply = await exchange(send, request, request.headers.toJson());
        // The SDK takes a web page for XML, and then fails with a TypeError.
        if (reply.status < 300 && reply.bodyAsText && reply.headers.get("content-type")?.includes("html"))
            throw notAzure();
        return { ...reply, headers: toHttpHeadersLike(reply.headers), request };
    },
});
