import { createServer } from "node:http";
import { connect } from "node:net";
import { urlToHttpOptions } from "node:url";
import type { Network } from "../core/ports/network";
import { exchange } from "./http";
import { HttpsPeerClient, servePeers } from "./peers";

export const podNetwork: Network = {
    peerClient: () => new HttpsPeerClient(),
    servePeers,
    serveHttp(port, handle) {
        createServer((request, response) => {
            void handle(request.url ?? "").then(({ status, body, contentType }) =>
                response.writeHead(status, contentType ? { "content-type": contentType } : {}).end(body),
            );
        }).listen(port);
    },
    httpGet: (url, timeoutMs, credentials) =>
        exchange({ ...credentials, ...urlToHttpOptions(new URL(url)), timeoutMs }),
    accepts: (host, port) =>
        new Promise((resolve) => {
            const socket = connect({ host, port, timeout: 500 });
            const settle = (result: boolean) => (): void => {
                socket.destroy();
                resolve(result);
            };
            socket.on("connect", settle(true)).on("error", settle(false)).on("timeout", settle(false));
        }),
};
