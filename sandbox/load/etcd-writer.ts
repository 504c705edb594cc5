// Puts keys through a Service with the gRPC library, on one connection, as etcd's own clients do.
import { Client, connectivityState, credentials, Metadata } from "@grpc/grpc-js";
import { parse } from "protobufjs";
import { schema } from "../../agent/adapters/etcd/protobuf";
import { type Receipt, runWriter } from "./loop";

export interface EtcdWriterConfig {
    endpoint: string;
    tls?: { ca: string; cert: string; key: string };
}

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

const reply = parse(`syntax = "proto3";
    message Header { uint64 cluster = 1; int64 revision = 3; }
    message Reply { Header header = 1; }`).root.lookupType("Reply");

function receiptIn(bytes: Buffer): Receipt {
    const { header } = reply.toObject(reply.decode(bytes), { longs: String }) as {
        header: Record<"cluster" | "revision", string>;
    };
    return [header.cluster, header.revision];
}

runWriter<EtcdWriterConfig>(({ endpoint, tls }) => {
    const security = tls
        ? credentials.createSsl(Buffer.from(tls.ca), Buffer.from(tls.key), Buffer.from(tls.cert))
        : credentials.createInsecure();
    const { hostname, port } = new URL(endpoint);
    const clients = new Map<string, { client: Client; readyAt: number }>();
    const clientFor = (host: string): Client => {
        const [known, now] = [clients.get(host), performance.now()];
        if (known?.client.getChannel().getConnectivityState(false) === connectivityState.READY) known.readyAt = now;
        if (known && now - known.readyAt < dialTimeoutMs) return known.client;
        known?.client.close();
        const client = new Client(`${host}:${port}`, security, channel);
        clients.set(host, { client, readyAt: now });
        return client;
    };
    const put = schema.lookupType("Put");
    const encode = (number: number): Buffer =>
        Buffer.from(put.encode({ key: Buffer.from(`/load/${number}`), value: Buffer.from("x") }).finish());
    return (number, host = hostname) =>
        new Promise((resolve, reject) => {
            const options = { deadline: Date.now() + deadlineMs };
            const patient = new Metadata({ waitForReady: true });
            clientFor(host).makeUnaryRequest(
                "/etcdserverpb.KV/Put",
                encode,
                receiptIn,
                number,
                patient,
                options,
                (error, receipt) => (receipt ? resolve(receipt) : reject(error ?? new Error("etcd sent no reply"))),
            );
        });
});
