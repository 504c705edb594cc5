// Runs in the control plane's network. It keeps several puts in flight on each connection, and prints how many were
// taken each second and how many failed.
import { setTimeout as sleep } from "node:timers/promises";
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";
import type { EtcdWriterConfig } from "../../sandbox/load/etcd-writer";
import { programConfig } from "../../sandbox/node/program-config";
import { messageOf } from "../../sandbox/support/wait";

export interface PutLoad {
    /** How many connections, each with keys of its own. */
    scale: number;
    warmUpSeconds: number;
    seconds: number;
}

export interface PutResult {
    rate: number;
    failed: number;
    firstFailure?: string;
}

const { endpoint, tls, scale, warmUpSeconds, seconds } = programConfig<EtcdWriterConfig & PutLoad>();
const inFlight = 16;
const value = Buffer.alloc(256, "x");
const from = performance.now() + warmUpSeconds * 1000;
let [taken, failed] = [0, 0];
let firstFailure: string | undefined;

async function useConnection(connection: number): Promise<void> {
    const etcd = connectEtcd(endpoint, () => tls);
    const keepPutting = async (client: number): Promise<void> => {
        for (let number = 0; performance.now() < from + seconds * 1000; number++) {
            try {
                await etcd.call("KV/Put", { key: Buffer.from(`${client}/${number % 1000}`), value });
                if (performance.now() > from) taken++;
            } catch (error) {
                failed++;
                firstFailure ??= `after ${taken} measured puts: ${messageOf(error)}`;
                await sleep(250);
            }
        }
    };
    await Promise.all(Array.from({ length: inFlight }, (_, index) => keepPutting(connection * inFlight + index)));
    etcd.close();
}

// A soak that has failed must not leave its load behind.
process.stdin.on("end", () => process.exit(1)).resume();

void Promise.all(Array.from({ length: scale }, (_, connection) => useConnection(connection))).then(() =>
    process.stdout.write(
        `${JSON.stringify({ rate: taken / seconds, failed, firstFailure } satisfies PutResult)}\n`,
        () => process.exit(0),
    ),
);
