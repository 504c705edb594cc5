// The node's main process. `startNode` bundles it and runs it in new namespaces; when it exits, the node is gone.
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { connect, type AddressInfo, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import { state } from "../../paths";
import { messageOf } from "../../support/wait";
import { API_PORT, NODE_ADDRESS } from "../addresses";
import type { Order } from "../control";
import { Cluster } from "./cluster";

const ORDERS: Readonly<Record<Order, (cluster: Cluster) => Promise<void>>> = {
    "become-ready": (cluster) => cluster.becomeReady(),
    "start-api-server": (cluster) => cluster.startApiServer(),
    "stop-api-server": (cluster) => cluster.stopApiServer(),
};

function relayToApiServer(client: Socket): void {
    const server = connect({ host: NODE_ADDRESS, port: API_PORT, noDelay: true });
    pipeline(client.setNoDelay(), server, client, () => {
        client.destroy();
        server.destroy();
    });
}

function takeOrders(cluster: Promise<Cluster>): void {
    createServer((request, response) => {
        cluster.then(ORDERS[request.url?.slice(1) as Order]).then(
            () => response.end(),
            (error: unknown) => response.writeHead(500).end(messageOf(error)),
        );
    }).listen(state.controlSocket);
}

/** If someone deletes the cache, `down` can no longer find the node. */
function exitWhenForgotten(): void {
    setInterval(() => {
        if (!existsSync(state.nodeRecord)) {
            process.exit(1);
        }
    }, 2000);
}

process.once("message", (_message, handle) => {
    const hostListener = handle as Server;
    process.umask(0o022);
    hostListener.on("connection", relayToApiServer);
    const cluster = Cluster.start((hostListener.address() as AddressInfo).port);
    cluster.catch((error: unknown) => {
        console.error(messageOf(error));
        process.exit(1);
    });
    takeOrders(cluster);
    exitWhenForgotten();
});
