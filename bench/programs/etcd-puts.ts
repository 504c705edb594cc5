// Runs in the control plane's network. It keeps several puts in flight, and prints how many were taken each second.
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import { programConfig } from "../../sandbox/node/program-config";

const { endpoint, tls, warmUpSeconds, seconds } = programConfig<
    EtcdWriterConfig & { warmUpSeconds: number; seconds: number }
>();
const inFlight = 16;
const [etcd, value] = [connectEtcd(endpoint, () => tls), Buffer.alloc(256, "x")];
const from = performance.now() + warmUpSeconds * 1000;
let taken = 0;

async function keepPutting(client: number): Promise<void> {
    for (let number = 0; performance.now() < from + seconds * 1000; number++) {
        await etcd.call("KV/Put", { key: Buffer.from(`${client}/${number % 1000}`), value });
        if (performance.now() > from) taken++;
    }
}

void Promise.all(Array.from({ length: inFlight }, (_, client) => keepPutting(client))).then(() => {
    console.log(taken / seconds);
    etcd.close();
});
