// The control plane's main process. `startSandbox` runs it in new namespaces; when it exits, the sandbox is gone.
import { existsSync } from "node:fs";
import { connect, type AddressInfo, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { state } from "../../paths";
import { messageOf } from "../../support/wait";
import { API_PORT } from "../addresses";
import { type Handlers, takeOrders } from "../orders";
import { Cluster } from "./cluster";
import { setUpControlPlane } from "./machine";
import { CONTROL_PLANE_ADDRESS } from "./networks";

const handlersFor = (cluster: Cluster): Handlers => ({
    "become-ready": () => cluster.becomeReady(),
    "start-api-server": () => cluster.startApiServer(),
    "stop-api-server": () => cluster.stopApiServer(),
    "power-off": (worker) => cluster.worker(worker).powerOff(),
    "power-on": (worker) => cluster.worker(worker).powerOn(),
    "stop-kubelet": (worker) => cluster.worker(worker).order("stop-kubelet"),
    "start-kubelet": (worker) => cluster.worker(worker).order("start-kubelet"),
});

function relayToApiServer(client: Socket): void {
    const server = connect({ host: CONTROL_PLANE_ADDRESS, port: API_PORT, noDelay: true });
    pipeline(client.setNoDelay(), server, client, () => {
        client.destroy();
        server.destroy();
    });
}

/** If someone deletes the cache, `down` can no longer find the sandbox. */
function exitWhenForgotten(): void {
    setInterval(() => {
        if (!existsSync(state.record)) {
            process.exit(1);
        }
    }, 2000);
}

async function main(hostListener: Server): Promise<void> {
    hostListener.on("connection", relayToApiServer);
    exitWhenForgotten();
    await setUpControlPlane();
    const handlers = Cluster.start((hostListener.address() as AddressInfo).port).then(handlersFor);
    takeOrders(handlers);
    await handlers;
}

process.once("message", (_message, handle) => {
    main(handle as Server).catch((error: unknown) => {
        console.error(messageOf(error));
        process.exit(1);
    });
});
