// The API server, as the user's kubeconfig reaches it.
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { SelfSubjectAccessReview } from "kubernetes-types/authorization/v1";
import type { EndpointSlice } from "kubernetes-types/discovery/v1";
import type { IncomingMessage } from "node:http";
import { urlToHttpOptions } from "node:url";
import { type ClientOptions, WebSocket } from "ws";
import type { Exchange } from "../../agent/adapters/http";
import { type Endpoint, errorIn, RestApi } from "../../agent/adapters/kubernetes";
import { bracketed } from "../../agent/core/addresses";
import { messageOf, TerminalError } from "../../agent/core/errors";
import { isRepeatable } from "../../agent/core/kubernetes/retry";
import { ApiError, type Kind, type Kinds } from "../../agent/core/ports/kubernetes";

declare module "../../agent/core/ports/kubernetes" {
    interface Kinds {
        "discovery.k8s.io/v1/endpointslices": EndpointSlice;
    }
}

/** A credential plugin may take seconds, and may give no expiry by which the library could keep its answer. */
const loginKeptMs = 60_000;
/** Load balancers end a connection that is idle, as a shell's may be. */
const pingMs = 20_000;

export function endpointOf(config: KubeConfig, timeoutMs: number): Endpoint {
    const server = new URL(config.getCurrentCluster()?.server ?? "");
    const { protocol, hostname: host, port } = urlToHttpOptions(server);
    let kept: { at: number; endpoint: Promise<Exchange> } | undefined;
    async function logIn(): Promise<Exchange> {
        const options: Exchange = { protocol, host, port, path: server.pathname.replace(/\/$/, ""), timeoutMs };
        await config.applyToHTTPSOptions(options).catch((error: unknown) => {
            throw new TerminalError(
                `Cannot log in with the context ${config.currentContext}: ${messageOf(error).trim()}`,
            );
        });
        return options;
    }
    return () => {
        if (!kept || performance.now() - kept.at > loginKeptMs) kept = { at: performance.now(), endpoint: logIn() };
        return kept.endpoint;
    };
}

export interface Right {
    verb: string;
    resource: string;
    subresource?: string;
    name?: string;
    group?: string;
}

export class Client extends RestApi {
    override in(namespace: string): Client {
        return new Client(namespace, this.endpoint, this.clock);
    }

    async select<K extends Kind>(kind: K, labelSelector: string, { everywhere = false } = {}): Promise<Kinds[K][]> {
        const local = this.path(kind, `?${new URLSearchParams({ labelSelector }).toString()}`);
        const path = everywhere ? local.replace(`/namespaces/${this.namespace}`, "") : local;
        return (await this.send<{ items: Kinds[K][] }>({ method: "GET", path })).items;
    }

    /** A log may be long, so only a silence counts towards the time limit, and none while it is followed. */
    async log(pod: string, query: Record<string, string>): Promise<IncomingMessage> {
        const path = this.path("pods", `/${pod}/log?${new URLSearchParams(query).toString()}`);
        const idleMs = query.follow ? undefined : (await this.endpoint()).timeoutMs;
        return this.open({ method: "GET", path, timeoutMs: 3_600_000, idleMs });
    }

    /** Fails unless the user has each right, so that no command stops halfway for the lack of one. */
    async require(rights: Right[]): Promise<void> {
        const { namespace } = this;
        const lacking = rights.map(async (right) => {
            const body = { spec: { resourceAttributes: { namespace, ...right } } };
            const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
            const { status } = await this.send<SelfSubjectAccessReview>({ method: "POST", path, body });
            return status?.allowed
                ? []
                : [`${right.verb} ${[right.resource, right.subresource].filter(Boolean).join("/")}`];
        });
        const missing = [...new Set((await Promise.all(lacking)).flat())];
        if (missing.length > 0)
            throw new ApiError(403, `you cannot ${missing.join(", nor ")} in the namespace "${namespace}"`);
    }

    /** Opens an exec or a port-forward. The socket is paused, so that the caller misses no message. */
    async connect(pod: string, subresource: string, protocol: string): Promise<WebSocket> {
        const { host, port, path, protocol: scheme, timeoutMs = 0, ...login } = await this.endpoint();
        const server = `${scheme}//${bracketed(host ?? "")}${port ? `:${port}` : ""}${path}`;
        const url = server + this.path("pods", `/${pod}/${subresource}`);
        const socket = new WebSocket(url, protocol, { ...(login as ClientOptions), perMessageDeflate: false });
        await new Promise<void>((resolve, reject) => {
            setTimeout(() => reject(new ApiError(0, `no answer in ${timeoutMs / 1000} s`)), timeoutMs).unref();
            socket.on("open", () => resolve(socket.pause()));
            socket.on("error", (error) => reject(new ApiError(0, messageOf(error))));
            socket.on("unexpected-response", (_request, response) => void errorIn(response).then(reject, reject));
        }).catch((error: unknown) => {
            socket.terminate();
            throw error;
        });
        const pinging = setInterval(() => socket.ping(), pingMs);
        return socket.on("close", () => clearInterval(pinging));
    }
}

export const isForbidden = (error: unknown): error is ApiError => error instanceof ApiError && error.status === 403;

/** Whether a loop that waits should outlast this error, and ask again. */
export const mayPass = (error: unknown): error is ApiError => error instanceof ApiError && isRepeatable(error, true);
