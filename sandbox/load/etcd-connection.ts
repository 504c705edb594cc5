// Calls etcd with the gRPC library, on one connection to each host, as etcd's own clients do.
import { Client, connectivityState, credentials, Metadata } from "@grpc/grpc-js";

export interface EtcdTarget {
    endpoint: string;
    tls?: { ca: string; cert: string; key: string };
}

/** Calls a method of the KV service once. `host` is absent for the Service. */
export type KvCall = (method: string, request: Uint8Array, host: string | undefined) => Promise<Buffer>;

/** A leader transfer can drop a write in flight, which etcd itself would leave hanging for 7 s. */
const deadlineMs = 1000;

/** A Service leads to a dead node until Kubernetes gives that up, and the gRPC library never ends a dial by itself. */
const dialTimeoutMs = 5000;

const channel = {
    // In the shared pool, a new client would inherit the dial of the one that it replaces.
    "grpc.use_local_subchannel_pool": 1,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 250,
    "grpc.dns_min_time_between_resolutions_ms": 2000,
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 2000,
    "grpc.service_config_disable_resolution": 1,
    "grpc.enable_http_proxy": 0,
};

/** With `redial`, each call takes a new connection. */
export function connectToEtcd({ endpoint, tls }: EtcdTarget, { redial = false } = {}): KvCall {
    const security = tls
        ? credentials.createSsl(Buffer.from(tls.ca), Buffer.from(tls.key), Buffer.from(tls.cert))
        : credentials.createInsecure();
    const { hostname, port } = new URL(endpoint);
    const clients = new Map<string, { client: Client; readyAt: number }>();
    const clientFor = (host: string): Client => {
        const [known, now] = [clients.get(host), performance.now()];
        if (known?.client.getChannel().getConnectivityState(false) === connectivityState.READY) known.readyAt = now;
        if (known && !redial && now - known.readyAt < dialTimeoutMs) return known.client;
        known?.client.close();
        const client = new Client(`${host}:${port}`, security, channel);
        clients.set(host, { client, readyAt: now });
        return client;
    };
    return (method, request, host = hostname) =>
        new Promise((resolve, reject) => {
            clientFor(host).makeUnaryRequest(
                `/etcdserverpb.KV/${method}`,
                (bytes: Uint8Array) => Buffer.from(bytes),
                (bytes) => bytes,
                request,
                new Metadata({ waitForReady: true }),
                { deadline: Date.now() + deadlineMs },
                (error, reply) => (reply ? resolve(reply) : reject(error ?? new Error("etcd sent no reply"))),
            );
        });
}
