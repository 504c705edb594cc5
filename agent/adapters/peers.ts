// Requests between a cluster's agents: a POST to /<member>/<name>, over mutual TLS.
import type { IncomingMessage } from "node:http";
import { Agent, createServer } from "node:https";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { checkServerIdentity, createSecureContext, type TLSSocket } from "node:tls";
import { agentIdentity } from "../contract/certificates";
import { ports } from "../contract/ports";
import { messageOf, TerminalError } from "../core/errors";
import type { Bytes } from "../core/ports/disk";
import type { Credentials, Destination, Network, PeerClient, PeerRoute } from "../core/ports/network";
import { exchange, type Exchange, open } from "./http";

const terminalStatus = 422;
/** Carries the request where the body carries data. */
const requestHeader = "quorate-request";

export class HttpsPeerClient implements PeerClient {
    private agent: Agent | undefined;
    private credentials: Credentials | undefined;

    setCredentials(credentials: Credentials): void {
        if (credentials.cert === this.credentials?.cert && credentials.ca === this.credentials.ca) return;
        this.credentials = credentials;
        this.agent = new Agent({ keepAlive: true, timeout: 4000, secureContext: createSecureContext(credentials) });
    }

    async call(to: Destination, name: string, request: string, timeoutMs: number): Promise<string> {
        const { status, body } = await exchange({ ...this.route(to, name), body: request, timeoutMs });
        if (status === 200) return body;
        throw new (status === terminalStatus ? TerminalError : Error)(`${to.member}: ${body}`);
    }

    async stream(to: Destination, name: string, request: string, body?: Bytes): Promise<AsyncIterable<Buffer>> {
        const headers = { [requestHeader]: request };
        const response = await open({ ...this.route(to, name), headers, body, idleMs: 600_000 });
        if (response.statusCode === 200) return response;
        throw new Error(`${to.member}: ${await text(response)}`);
    }

    private route({ member, address }: Destination, name: string): Exchange {
        const path = `/${member}/${name}`;
        return { agent: this.agent, host: address, port: ports.agent, servername: agentIdentity, method: "POST", path };
    }
}

async function answer(route: PeerRoute, request: IncomingMessage): Promise<Bytes | string[]> {
    if ("call" in route) return [await route.call(await text(request))];
    // A handler that fails midway must leave the connection open, so that its error can be sent.
    return route.stream(String(request.headers[requestHeader]), request.iterator({ destroyOnReturn: false }));
}

export const servePeers: Network["servePeers"] = (member, credentials, routes, options) => {
    const server = createServer({ ...credentials, requestCert: true }, (request, response) => {
        const route = routes.find(({ name }) => request.url === `/${member}/${name}`);
        // The cluster's CA also signs the users' client certificates, which must not pass for an agent's.
        if (checkServerIdentity(agentIdentity, (request.socket as TLSSocket).getPeerCertificate())) {
            response.writeHead(403).end("only this cluster's agents may ask");
        } else if (!route) {
            response.writeHead(404).end(`this is ${member}, which does not offer ${request.url}`);
        } else {
            answer(route, request).then(
                (reply) => pipeline(reply, response).catch(() => undefined),
                (error) =>
                    response.writeHead(error instanceof TerminalError ? terminalStatus : 503).end(messageOf(error)),
            );
        }
    });
    if (options?.longUploads) {
        server.requestTimeout = 0;
        // Without keep-alive probes, an upload from a lost node would never end, and would keep later ones out.
        server.on("connection", (socket: Socket) => socket.setKeepAlive(true, 30_000));
    }
    server.listen(ports.agent);
    return { setCredentials: (renewed) => server.setSecureContext(renewed) };
};
