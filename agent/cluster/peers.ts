// How a cluster's agents talk to each other: JSON over mutual TLS, by pod address, with no need of DNS or the API server.
import { Agent, createServer, type Server } from "node:https";
import { json } from "node:stream/consumers";
import { checkServerIdentity, createSecureContext, type TLSSocket } from "node:tls";
import type { Credentials } from "../certificates/credentials";
import { agentIdentity, ports } from "../description";
import { exchange } from "../http";
import { messageOf, Refusal } from "../log";
import type { Actions, Condition, Report } from "./engine";

type Action = keyof Actions;
type RequestOf<A extends Action> = Parameters<NonNullable<Actions[A]>>[0];
type ResultOf<A extends Action> = Awaited<ReturnType<NonNullable<Actions[A]>>>;

export interface Destination {
    member: string;
    address: string;
}

const refused = 422;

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

    private async send<T>(
        { member, address }: Destination,
        action: string,
        request: unknown,
        timeoutMs: number,
    ): Promise<T> {
        const { status, body } = await exchange({
            agent: this.agent,
            host: address,
            port: ports.agent,
            servername: agentIdentity,
            method: "POST",
            // The address may have passed to another pod, so the member is named too.
            path: `/${member}/${action}`,
            body: JSON.stringify(request ?? {}),
            timeoutMs,
        });
        if (status === 200) return (JSON.parse(body) as { result: T }).result;
        throw new (status === refused ? Refusal : Error)(`${member}: ${body}`);
    }
}

export type Handlers = Actions & { report(): Promise<Report> };

export function servePeers(member: string, credentials: Credentials, handlers: Handlers): Server {
    const byPath = new Map(
        Object.entries(handlers).map(([action, handler]) => [
            `/${member}/${action}`,
            handler as (request: unknown) => Promise<unknown>,
        ]),
    );
    const server = createServer({ ...credentials, requestCert: true }, (request, response) => {
        const handler = byPath.get(request.url ?? "");
        // The same authority signs the users' client certificates, which must give no such power.
        if (checkServerIdentity(agentIdentity, (request.socket as TLSSocket).getPeerCertificate())) {
            response.writeHead(403).end("only this cluster's agents may ask");
        } else if (!handler) {
            response.writeHead(404).end(`this is ${member}, which does not offer ${request.url}`);
        } else {
            json(request)
                .then(handler)
                .then(
                    (result) => response.end(JSON.stringify({ result })),
                    (error) => response.writeHead(error instanceof Refusal ? refused : 503).end(messageOf(error)),
                );
        }
    });
    return server.listen(ports.agent);
}
