// A worker's main process. `WorkerMachine` runs it in new namespaces; when it exits, the worker is off.
import { existsSync } from "node:fs";
import { messageOf, waitFor } from "../../support/wait";
import { takeOrders } from "../orders";
import { setUpWorker } from "./machine";
import { networks } from "./networks";
import { serviceProxy } from "./service-proxy";
import { containerRuntime, kubelet } from "./worker";

async function main(worker: string): Promise<void> {
    await setUpWorker(worker);
    containerRuntime(worker).start();
    await waitFor("containerd", 30, () => existsSync("/run/containerd/containerd.sock"));
    const daemon = kubelet(worker);
    daemon.start();
    serviceProxy(networks[0].addressOf(worker)).start();
    takeOrders(Promise.resolve({ "stop-kubelet": () => daemon.stop(), "start-kubelet": () => daemon.start() }));
}

main(process.argv[2] ?? "").catch((error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
});
