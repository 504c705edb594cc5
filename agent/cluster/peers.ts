// How a cluster's agents talk to each other: JSON over mutual TLS, by pod address, with no need of DNS or the API server.
import type { IncomingMessage } from "node:http";
import { Agent, createServer, type Server } from "node:https";
import type { Readable } from "node:stream";
import { json, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { checkServerIdentity, createSecureContext, type TLSSocket } from "node:tls";
import type { Credentials } from "../certificates/credentials";
import { agentIdentity, ports } from "../description";
import { type Exchange, exchange, open } from "../http";
import { messageOf, Refusal } from "../log";
import type { Actions, Condition, Report, Streams } from "./engine";

type Action = keyof Actions;
type RequestOf<A extends Action> = Parameters<NonNullable<Actions[A]>>[0];
type ResultOf<A extends Action> = Awaited<ReturnType<NonNullable<Actions[A]>>>;

export interface Destination {
    member: string;
    address: string;
}

const refused = 422;
/** Carries the request where the body carries data. */
const requestHeader = "quorate-request";

export class Peers {
    private agent: Agent | undefined;
    private credentials: Credentials | undefined;

    trust(credentials: Credentials): void {
        if (credentials.cert === this.credentials?.cert && credentials.ca === this.credentials.ca) return;
        this.credentials = credentials;
        this.agent = new Agent({ keepAlive: true, timeout: 4000, secureContext: createSecureContext(credentials) });
    }

    /** Undefined when the member does not answer, which says nothing of whether it runs. */
    async report<C extends Condition>(member: string, address: string | undefined): Promise<Report<C> | undefined> {
        if (!address) return undefined;
        return this.send<Report<C>>({ member, address }, "report", undefined, 2500).catch(() => undefined);
    }

    ask<A extends Action>(to: Destination, action: A, request: RequestOf<A>, timeoutMs = 20_000): Promise<ResultOf<A>> {
        return this.send(to, action, request, timeoutMs);
    }

    async stream<S extends keyof Streams>(
        to: Destination,
        name: S,
        request: Parameters<Streams[S]>[0],
        body?: AsyncIterable<Buffer>,
    ): Promise<Readable> {
        const headers = { [requestHeader]: JSON.stringify(request) };
        const response = await open({ ...this.route(to, name), headers, body, idleMs: 600_000 });
        if (response.statusCode === 200) return response;
        throw new Error(`${to.member}: ${await text(response)}`);
    }

    private async send<T>(to: Destination, action: string, request: unknown, timeoutMs: number): Promise<T> {
        const { status, body } = await exchange({
            ...this.route(to, action),
            body: JSON.stringify(request ?? {}),
            timeoutMs,
        });
        if (status === 200) return (JSON.parse(body) as { result: T }).result;
        throw new (status === refused ? Refusal : Error)(`${to.member}: ${body}`);
    }

    private route({ member, address }: Destination, action: string): Exchange {
        // The address may have passed to another pod, so the member is named too.
        const path = `/${member}/${action}`;
        return { agent: this.agent, host: address, port: ports.agent, servername: agentIdentity, method: "POST", path };
    }
}

export type Handlers = Actions & { report(): Promise<Report> };
type Route = (request: IncomingMessage) => Promise<AsyncIterable<Buffer> | Iterable<Buffer | string>>;

export function servePeers(
    member: string,
    credentials: Credentials,
    handlers: Partial<Handlers>,
    streams: Partial<Streams> = {},
): Server {
    const routes = new Map<string, Route>();
    for (const [name, handler] of Object.entries(handlers) as [string, (request: unknown) => Promise<unknown>][]) {
        routes.set(`/${member}/${name}`, async (request) => [
            JSON.stringify({ result: await handler(await json(request)) }),
        ]);
    }
    for (const [name, handler] of Object.entries(streams) as [
        string,
        (request: unknown, body: AsyncIterable<Buffer>) => ReturnType<Route>,
    ][]) {
        // A handler that fails midway must leave the connection open for its reason.
        routes.set(`/${member}/${name}`, async (request) =>
            handler(JSON.parse(String(request.headers[requestHeader])), request.iterator({ destroyOnReturn: false })),
        );
    }
    const server = createServer({ ...credentials, requestCert: true }, (request, response) => {
        const route = routes.get(request.url ?? "");
        // The same authority signs the users' client certificates, which must give no such power.
        if (checkServerIdentity(agentIdentity, (request.socket as TLSSocket).getPeerCertificate())) {
            response.writeHead(403).end("only this cluster's agents may ask");
        } else if (!route) {
            response.writeHead(404).end(`this is ${member}, which does not offer ${request.url}`);
        } else {
            route(request).then(
                (reply) => pipeline(reply, response).catch(() => undefined),
                (error) => response.writeHead(error instanceof Refusal ? refused : 503).end(messageOf(error)),
            );
        }
    });
    return server.listen(ports.agent);
}
