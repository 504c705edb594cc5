// etcdctl takes a password only from its arguments, its environment or a prompt that needs stty, and in the stock image
// an exec can offer none of them safely. So it talks to this socket, which adds a user's token to each request.
import { once } from "node:events";
import {
    type ClientHttp2Stream,
    connect,
    constants,
    createServer,
    type Http2Server,
    type IncomingHttpHeaders,
    type ServerHttp2Stream,
} from "node:http2";
import type { EtcdTls } from "../../engines/etcd/port";

function relay(stream: ServerHttp2Stream, upstream: ClientHttp2Stream): void {
    let trailers: IncomingHttpHeaders = {};
    upstream.on("trailers", (received: IncomingHttpHeaders) => (trailers = received));
    upstream.on("response", (headers, flags) => {
        // gRPC sends an early error as headers alone.
        const endStream = (flags & constants.NGHTTP2_FLAG_END_STREAM) !== 0;
        if (stream.destroyed) return;
        stream.respond(headers, { endStream, waitForTrailers: !endStream });
        if (!endStream) upstream.pipe(stream);
    });
    upstream.on("error", (error: Error) => stream.destroy(error));
    stream.on("wantTrailers", () => stream.sendTrailers(trailers));
    stream.on("close", () => upstream.close(constants.NGHTTP2_CANCEL));
    stream.pipe(upstream);
}

/** Each connection logs in anew, since a token ends when it is idle. */
export async function serveLoginRelay(
    socket: string,
    url: string,
    tls: EtcdTls,
    logIn: () => Promise<string>,
): Promise<Http2Server> {
    const server = createServer().on("session", (session) => {
        const etcd = connect(url, tls).on("error", () => session.destroy());
        const token = logIn().catch(() => "");
        session.on("close", () => etcd.destroy());
        session.on("stream", (stream, headers) => {
            // Either end learns of a failure from its own stream.
            stream.on("error", () => undefined);
            token
                .then((value) =>
                    relay(
                        stream,
                        etcd.request({
                            ...headers,
                            ":scheme": new URL(url).protocol.slice(0, -1),
                            ...(value && { token: value }),
                        }),
                    ),
                )
                .catch((error: Error) => stream.destroy(error));
        });
    });
    await once(server.listen(socket), "listening");
    return server;
}
