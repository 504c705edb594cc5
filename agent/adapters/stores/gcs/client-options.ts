import type { gaxios } from "google-auth-library";
import type { HttpReply, Send } from "../cloud/bucket";

export function jsonIn({ body }: HttpReply): unknown {
    try {
        return JSON.parse(body.toString());
    } catch {
        return body.toString();
    }
}

/** Makes Google's clients send each request once, through `send`. */
export function clientOptions(send: Send): gaxios.GaxiosOptions {
    async function adapter<T>(config: gaxios.GaxiosOptionsPrepared): Promise<gaxios.GaxiosResponse<T>> {
        const { method = "GET", url, responseType } = config;
        const body = config.body instanceof URLSearchParams ? String(config.body) : (config.body as string | Buffer);
        const headers = Object.fromEntries(config.headers);
        // Nothing here would unpack a reply.
        delete headers["accept-encoding"];
        if (config.body instanceof URLSearchParams) headers["content-type"] = "application/x-www-form-urlencoded";
        const reply = await send({ method, url, headers, body, download: responseType === "stream" });
        const data = reply.stream ?? (responseType === "stream" ? [reply.body] : jsonIn(reply));
        const replyHeaders = new Headers(reply.headers as Record<string, string>);
        return {
            config,
            status: reply.status,
            headers: replyHeaders,
            data,
            bodyUsed: true,
        } as gaxios.GaxiosResponse<T>;
    }
    // `send` chooses the proxy.
    return { adapter, noProxy: [/^/], retry: false };
}
