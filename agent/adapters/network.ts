import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { urlToHttpOptions } from "node:url";
import type { Network } from "../core/ports/network";
import { exchange } from "./http";
import { HttpsPeerClient, servePeers } from "./peers";
import { trusting } from "./trust";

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
    turnAway(port, credentials, tell) {
        const answer: RequestListener = ({ headers }, response) => {
            tell(headers);
            response.writeHead(503, { connection: "close" }).end();
        };
        const server = credentials
            ? createTlsServer({ ...credentials, ...trusting(credentials.ca), requestCert: true }, answer)
            : createServer(answer);
        server.listen(port);
        return async () => {
            const closed = once(server.close(), "close");
            server.closeAllConnections();
            await closed;
        };
    },
    httpGet: (url, timeoutMs, credentials) =>
        exchange({ ...credentials, ...trusting(credentials?.ca), ...urlToHttpOptions(new URL(url)), timeoutMs }),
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
