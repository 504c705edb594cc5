// Runs in the control plane's network. It prints a line when it has started, and then when the leader last accepted a
// connection. With a witness, it next prints when that etcd named another leader.
import { setTimeout as sleep } from "node:timers/promises";
import { connectEtcd } from "../../agent/adapters/etcd/grpc-client";
import { podNetwork } from "../../agent/adapters/network";
import { clientUrl } from "../../agent/engines/etcd/remote";
import type { ClientTls } from "../../sandbox/clients/etcdctl";
import { programConfig } from "../../sandbox/node/program-config";

export interface WatchLeaderConfig {
    leader: { address: string; port: number };
    witness?: { address: string; tls: ClientTls };
}

const { leader, witness } = programConfig<WatchLeaderConfig>();

async function lastAnswer(): Promise<number> {
    let at = NaN;
    for (; await podNetwork.accepts(leader.address, leader.port); await sleep(10)) at = Date.now();
    return at;
}

async function main(): Promise<void> {
    const etcd =
        witness &&
        connectEtcd(clientUrl("https", witness.address), () => ({ ...witness.tls, servername: "localhost" }));
    const leaderId = async (): Promise<string> => (await etcd?.call("Maintenance/Status", {}))?.leader ?? "0";
    const former = await leaderId();
    console.log("started");
    console.log(await lastAnswer());
    if (!etcd) return;
    while ([former, "0"].includes(await leaderId())) await sleep(10);
    console.log(Date.now());
    etcd.close();
}

void main();
setTimeout(() => process.exit(1), 120_000).unref();
