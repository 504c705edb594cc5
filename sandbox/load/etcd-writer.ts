// Puts keys through a Service with the gRPC library, on one connection, as etcd's own clients do.
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { schema } from "../../agent/etcd/protocol";
import { runWriter } from "./loop";

export interface EtcdWriterConfig {
    endpoint: string;
    tls?: { ca: string; cert: string; key: string };
}

/** A leader transfer can drop a write in flight, which etcd itself would leave hanging for 7 s. */
const deadlineMs = 1000;

runWriter<EtcdWriterConfig>(({ endpoint, tls }) => {
    const security = tls
        ? credentials.createSsl(Buffer.from(tls.ca), Buffer.from(tls.key), Buffer.from(tls.cert))
        : credentials.createInsecure();
    const client = new Client(new URL(endpoint).host, security, {
        "grpc.initial_reconnect_backoff_ms": 100,
        "grpc.max_reconnect_backoff_ms": 250,
        "grpc.keepalive_time_ms": 10_000,
        "grpc.keepalive_timeout_ms": 2000,
        "grpc.service_config_disable_resolution": 1,
        "grpc.enable_http_proxy": 0,
    });
    const put = schema.lookupType("Put");
    const encode = (number: number): Buffer =>
        Buffer.from(put.encode({ key: Buffer.from(`/load/${number}`), value: Buffer.from("x") }).finish());
    return (number) =>
        new Promise((resolve, reject) => {
            const options = { deadline: Date.now() + deadlineMs };
            const patient = new Metadata({ waitForReady: true });
            client.makeUnaryRequest(
                "/etcdserverpb.KV/Put",
                encode,
                () => true,
                number,
                patient,
                options,
                (error) => (error ? reject(error) : resolve()),
            );
        });
});
