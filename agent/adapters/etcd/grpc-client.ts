// gRPC's framing over node:http2. The gRPC library itself would add too much to every sidecar's memory.
import Long from "long";
import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import { configure, util } from "protobufjs/light";
import type { ConnectEtcd, EtcdClient, EtcdTls, Methods } from "../../engines/etcd/port";
import { trusting } from "../trust";
import { methodMessages, schema } from "./protobuf";

// Member ids need all 64 bits, and protobufjs cannot find this library by itself inside a bundle.
util.Long = Long;
configure();

const prefixBytes = 5;
/** HTTP/2's default of 64 KiB would make a snapshot wait for a round trip after every two messages. */
const windowBytes = 2 ** 22;

export const connectEtcd: ConnectEtcd = (url, tls, token) => new GrpcEtcdClient(url, tls, token);

class GrpcEtcdClient implements EtcdClient {
    private session: ClientHttp2Session | undefined;

    constructor(
        private readonly url: string,
        private readonly credentials: () => EtcdTls | undefined,
        private readonly token?: () => string | undefined,
    ) {}

    async call<M extends keyof Methods>(method: M, request: Methods[M][0], timeoutMs = 5000): Promise<Methods[M][1]> {
        let reply: Methods[M][1] | undefined;
        for await (const message of this.stream(method, request, timeoutMs)) reply = message;
        if (!reply) throw new Error(`etcd sent no reply to ${method}`);
        return reply;
    }

    private async *stream<M extends keyof Methods>(
        method: M,
        request: Methods[M][0],
        timeoutMs: number,
    ): AsyncGenerator<Methods[M][1]> {
        const requestType = schema.lookupType(methodMessages[method][0]);
        const replyType = schema.lookupType(methodMessages[method][1]);
        const body = requestType.encode(requestType.fromObject(request)).finish();
        const prefix = Buffer.alloc(prefixBytes);
        prefix.writeUInt32BE(body.length, 1);

        const session = this.connection();
        const token = this.token?.();
        const stream = session.request({
            ":method": "POST",
            ":path": `/etcdserverpb.${method}`,
            "content-type": "application/grpc",
            te: "trailers",
            ...(token && { token }),
        });
        let outcome: IncomingHttpHeaders = {};
        const keep = (headers: IncomingHttpHeaders): void => void (outcome = { ...outcome, ...headers });
        stream
            .on("response", keep)
            .on("trailers", keep)
            .end(Buffer.concat([prefix, body]));
        const timer = setTimeout(() => {
            // Later calls get a new connection, in case this one is dead. Those under way may finish.
            session.close();
            if (session.connecting) session.destroy();
            stream.destroy(new Error(`etcd did not answer in ${timeoutMs / 1000} s`));
        }, timeoutMs);

        try {
            let pending = Buffer.alloc(0);
            for await (const chunk of stream as AsyncIterable<Buffer>) {
                pending = Buffer.concat([pending, chunk]);
                while (pending.length >= prefixBytes && pending.length >= prefixBytes + pending.readUInt32BE(1)) {
                    const end = prefixBytes + pending.readUInt32BE(1);
                    const message = replyType.decode(pending.subarray(prefixBytes, end));
                    pending = pending.subarray(end);
                    yield replyType.toObject(message, { longs: String, defaults: true }) as Methods[M][1];
                }
            }
        } finally {
            clearTimeout(timer);
        }
        if (outcome["grpc-status"] !== "0") {
            throw new Error(decodeURIComponent(String(outcome["grpc-message"] ?? "etcd closed the connection")));
        }
    }

    async *snapshot(): AsyncGenerator<Buffer> {
        // etcd sends 32 KiB at a time, and each piece costs its reader as much as a far larger one.
        let batch: Buffer[] = [];
        for await (const { blob } of this.stream("Maintenance/Snapshot", {}, 6 * 3_600_000)) {
            if (batch.push(blob) < 16) continue;
            yield Buffer.concat(batch);
            batch = [];
        }
        yield Buffer.concat(batch);
    }

    /**
     * etcd counts the pages that one commit freed at the next, and commits nothing while it refuses writes. Starting
     * a snapshot makes it commit, and changes no data.
     */
    async recountSpace(): Promise<void> {
        const pieces = this.stream("Maintenance/Snapshot", {}, 5000);
        await pieces.next();
        await pieces.return(undefined);
    }

    close(): void {
        this.session?.destroy();
    }

    private connection(): ClientHttp2Session {
        if (!this.session || this.session.closed || this.session.destroyed) {
            const settings = { initialWindowSize: windowBytes };
            const tls = this.credentials();
            this.session = connect(this.url, { ...tls, ...trusting(tls?.ca), settings })
                // Node emits "connect" even for a session that was destroyed while it connected.
                .on("connect", (session) => session.destroyed || session.setLocalWindowSize(windowBytes))
                // Each stream reports the failure to its own caller.
                .on("error", () => {});
        }
        return this.session;
    }
}
