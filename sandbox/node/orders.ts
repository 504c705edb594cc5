// How the host, the control plane and the workers ask each other for things. An order is answered once it is done.
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { messageOf } from "../support/wait";

/** Where each node listens, in its own /run. */
export const ORDERS_SOCKET = "orders.sock";

export type Order =
    | "become-ready"
    | "stop-api-server"
    | "start-api-server"
    | "power-off"
    | "power-on"
    | "stop-kubelet"
    | "start-kubelet";

/** Each gets the name of the worker that the order is about. */
export type Handlers = Partial<Record<Order, (worker: string) => unknown>>;

/** Resolves with the reason if the order failed, and rejects if nobody listens. */
export function sendOrder(socketPath: string, order: Order, worker = ""): Promise<string | undefined> {
    return new Promise((resolve, reject) => {
        request({ socketPath, method: "POST", path: `/${order}/${worker}`, agent: false }, (response) => {
            text(response).then((message) => resolve(response.statusCode === 200 ? undefined : message), reject);
        })
            .on("error", reject)
            .end();
    });
}

export function takeOrders(handlers: Promise<Handlers>): void {
    const carryOut = async (path = ""): Promise<unknown> => {
        const [, order, worker = ""] = path.split("/");
        const handle = (await handlers)[order as Order];
        if (handle === undefined) throw new Error(`This node does not know the order ${order}.`);
        return handle(worker);
    };
    createServer(({ url }, response) => {
        carryOut(url).then(
            () => response.end(),
            (error: unknown) => response.writeHead(500).end(messageOf(error)),
        );
    }).listen(`/run/${ORDERS_SOCKET}`);
}
