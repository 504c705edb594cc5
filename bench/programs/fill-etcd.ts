// Runs in the control plane's network.
import { randomBytes, randomUUID } from "node:crypto";
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import { programConfig } from "../../sandbox/node/program-config";

const { endpoint, tls, megabytes } = programConfig<EtcdWriterConfig & { megabytes: number }>();

async function fill(): Promise<void> {
    const etcd = connectEtcd(endpoint, () => tls);
    const put = (): Promise<unknown> =>
        etcd.call(
            "KV/Put",
            { key: Buffer.from(randomUUID()), value: Buffer.from(randomBytes(50_000).toString("hex")) },
            60_000,
        );
    for (let written = 0; written < megabytes; written++) await Promise.all(Array.from({ length: 10 }, put));
    etcd.close();
    console.log("filled");
}

void fill();
