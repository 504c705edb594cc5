import { readFileSync } from "node:fs";
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { Agent } from "node:https";
import { basename, dirname } from "node:path/posix";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import { messageOf } from "../core/errors";
import { ApiError, type Kind, type Kinds, type KubernetesApi, tolerating } from "../core/ports/kubernetes";
import { ServerClock } from "./clock";
import { type Exchange, open } from "./http";
import { trusting } from "./trust";

const groups: Partial<Record<Kind, string>> = {
    statefulsets: "apis/apps/v1",
    leases: "apis/coordination.k8s.io/v1",
    jobs: "apis/batch/v1",
    cronjobs: "apis/batch/v1",
};
const watchSeconds = 300;

interface Call {
    method: string;
    path: string;
    body?: unknown;
    contentType?: string;
    timeoutMs?: number;
    idleMs?: number;
}

/** Where the API server is, and how to log in. `path` is a prefix, and `timeoutMs` the default. */
export type Endpoint = () => Exchange | Promise<Exchange>;

export class RestApi implements KubernetesApi {
    constructor(
        readonly namespace: string,
        protected readonly endpoint: Endpoint,
        protected readonly clock = new ServerClock(),
    ) {}

    in(namespace: string): KubernetesApi {
        return new RestApi(namespace, this.endpoint, this.clock);
    }

    now(): Date {
        return this.clock.now();
    }

    get<K extends Kind>(kind: K, name: string): Promise<Kinds[K]> {
        return this.send({ method: "GET", path: this.path(kind, `/${name}`) });
    }

    find<K extends Kind>(kind: K, name: string): Promise<Kinds[K] | undefined> {
        return tolerating([404], this.get(kind, name));
    }

    async list<K extends Kind>(kind: K, fieldSelector: string): Promise<Kinds[K][]> {
        const path = this.path(kind, `?${new URLSearchParams({ fieldSelector }).toString()}`);
        return (await this.send<{ items: Kinds[K][] }>({ method: "GET", path })).items;
    }

    patch<K extends Kind>(kind: K, name: string, body: object): Promise<Kinds[K]> {
        const path = this.path(kind, `/${name}?fieldManager=quorate-agent`);
        return this.send({ method: "PATCH", path, body, contentType: "application/merge-patch+json" });
    }

    async apply(kind: Kind, name: string, body: object, manager: string): Promise<void> {
        const path = this.path(kind, `/${name}?fieldManager=${encodeURIComponent(manager)}`);
        await this.send({ method: "PATCH", path, body, contentType: "application/apply-patch+yaml" });
    }

    async create(kind: Kind, body: object): Promise<void> {
        await this.send({ method: "POST", path: this.path(kind, ""), body });
    }

    async evict(name: string, uid: string | undefined): Promise<void> {
        const body = {
            apiVersion: "policy/v1",
            kind: "Eviction",
            metadata: { name },
            deleteOptions: { preconditions: { uid } },
        };
        await this.send({ method: "POST", path: this.path("pods", `/${name}/eviction`), body });
    }

    async delete(kind: Kind, name: string, uid: string | undefined, gracePeriodSeconds?: number): Promise<void> {
        // By default a Job's pods would be left behind.
        const propagationPolicy = kind === "jobs" ? "Background" : undefined;
        const call = {
            method: "DELETE",
            path: this.path(kind, `/${name}`),
            body: { preconditions: { uid }, gracePeriodSeconds, propagationPolicy },
        };
        await tolerating([404, 409], this.send(call));
    }

    async *watch<K extends Kind>(kind: K, name: string): AsyncGenerator<Kinds[K] | undefined> {
        const path = this.path(
            kind,
            `?watch=true&timeoutSeconds=${watchSeconds}&fieldSelector=metadata.name%3D${name}`,
        );
        const response = await this.open({ method: "GET", path, timeoutMs: (watchSeconds + 10) * 1000 });
        response.socket.setKeepAlive(true, 5000);
        for await (const line of createInterface({ input: response })) {
            const event = JSON.parse(line) as { type: string; object: Kinds[K] };
            if (event.type === "ERROR") throw new Error("the watch expired");
            yield event.type === "DELETED" ? undefined : event.object;
        }
    }

    protected path(kind: Kind, suffix: string): string {
        const group = kind.includes("/") ? `apis/${dirname(kind)}` : (groups[kind] ?? "api/v1");
        return `/${group}/namespaces/${this.namespace}/${basename(kind)}${suffix}`;
    }

    protected async send<T>(call: Call): Promise<T> {
        return JSON.parse(await text(await this.open(call)).catch(unanswered)) as T;
    }

    protected async open({ method, path, body, contentType, ...limits }: Call): Promise<IncomingMessage> {
        const payload = body === undefined ? "" : JSON.stringify(body);
        const endpoint = await this.endpoint();
        const response = await open({
            ...endpoint,
            ...limits,
            method,
            path: (endpoint.path ?? "") + path,
            headers: {
                ...(endpoint.headers as OutgoingHttpHeaders),
                "content-type": contentType ?? "application/json",
                "content-length": Buffer.byteLength(payload),
            },
            body: payload,
        }).catch(unanswered);
        this.clock.setFrom(response.headers.date);
        if ((response.statusCode ?? 0) < 300) return response;
        throw await errorIn(response);
    }
}

/** Reaches the API server from inside a pod, with the pod's service account. */
export class InClusterApi extends RestApi {
    constructor(namespace: string, account = "/var/run/secrets/kubernetes.io/serviceaccount") {
        const secureContext = createSecureContext(trusting(readFileSync(`${account}/ca.crt`, "utf8")));
        const agent = new Agent({ keepAlive: true, maxFreeSockets: 4, secureContext });
        super(namespace, () => ({
            agent,
            host: process.env.KUBERNETES_SERVICE_HOST,
            port: process.env.KUBERNETES_SERVICE_PORT,
            // The kubelet rotates the token, so it is read for each request.
            headers: { authorization: `Bearer ${readFileSync(`${account}/token`, "utf8")}` },
            timeoutMs: 5000,
        }));
    }
}

export async function errorIn(response: IncomingMessage): Promise<ApiError> {
    const retryAfterSeconds = Number(response.headers["retry-after"]) || 0;
    return new ApiError(response.statusCode ?? 0, explanation(await text(response)), retryAfterSeconds * 1000);
}

function unanswered(error: unknown): never {
    throw new ApiError(0, `the API server does not answer (${messageOf(error)})`);
}

function explanation(body: string): string {
    try {
        return (JSON.parse(body) as { message?: string }).message ?? body;
    } catch {
        return body;
    }
}
