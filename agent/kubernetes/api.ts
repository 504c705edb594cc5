import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Lease } from "kubernetes-types/coordination/v1";
import type { ConfigMap, Event, PersistentVolumeClaim, Pod, Secret } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { Agent } from "node:https";
import { text } from "node:stream/consumers";
import { createSecureContext } from "node:tls";
import { open } from "../http";
import { type ClusterResource, resourceType } from "../kubernetes-cluster/description";
import { messageOf } from "../log";

/** An etcd operator's resource. */
export interface OperatedEtcd {
    metadata?: ObjectMeta;
    spec: { size: number; version?: string };
    status?: {
        phase?: string;
        reason?: string;
        currentVersion?: string;
        members?: { ready?: string[]; unready?: string[] };
    };
}

export interface Kinds {
    pods: Pod;
    secrets: Secret;
    configmaps: ConfigMap;
    persistentvolumeclaims: PersistentVolumeClaim;
    events: Event;
    statefulsets: StatefulSet;
    leases: Lease;
    etcdclusters: OperatedEtcd;
    kubernetesclusters: ClusterResource;
}

export type Kind = keyof Kinds;

const groups: Partial<Record<Kind, string>> = {
    statefulsets: "apis/apps/v1",
    leases: "apis/coordination.k8s.io/v1",
    etcdclusters: "apis/etcd.database.coreos.com/v1beta2",
    kubernetesclusters: `apis/${resourceType.group}/${resourceType.version}`,
};
const accountDirectory = "/var/run/secrets/kubernetes.io/serviceaccount";

export class ApiError extends Error {
    constructor(
        readonly status: number,
        message: string,
    ) {
        super(message);
    }
}

/** Resolves to undefined where the API server answers with one of the statuses. */
export async function tolerating<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
    try {
        return await request;
    } catch (error) {
        if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
        throw error;
    }
}

interface Call {
    method: string;
    path: string;
    body?: unknown;
    contentType?: string;
    timeoutMs?: number;
}

/** The API server, as the pod's service account sees it from one namespace. */
export class Api {
    constructor(
        readonly namespace: string,
        private readonly agent = new Agent({
            keepAlive: true,
            maxFreeSockets: 4,
            secureContext: createSecureContext({ ca: readFileSync(`${accountDirectory}/ca.crt`) }),
        }),
    ) {}

    in(namespace: string): Api {
        return new Api(namespace, this.agent);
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

    /** A merge patch. With `metadata.resourceVersion` it is a compare-and-swap, which fails with 409. */
    patch<K extends Kind>(kind: K, name: string, body: object): Promise<Kinds[K]> {
        const path = this.path(kind, `/${name}?fieldManager=quorate-agent`);
        return this.send({ method: "PATCH", path, body, contentType: "application/merge-patch+json" });
    }

    /** Server-side apply, the only way to create an object under a right that is limited to its name. */
    async apply(kind: Kind, name: string, body: object, manager: string): Promise<void> {
        const path = this.path(kind, `/${name}?fieldManager=${encodeURIComponent(manager)}`);
        await this.send({ method: "PATCH", path, body, contentType: "application/apply-patch+yaml" });
    }

    async post(kind: Kind, suffix: string, body: object): Promise<void> {
        await this.send({ method: "POST", path: this.path(kind, suffix), body });
    }

    /** Deletes the object that was observed, and never a successor of the same name. */
    async delete(kind: Kind, name: string, uid: string | undefined, gracePeriodSeconds?: number): Promise<void> {
        const call = {
            method: "DELETE",
            path: this.path(kind, `/${name}`),
            body: { preconditions: { uid }, gracePeriodSeconds },
        };
        await tolerating([404, 409], this.send(call));
    }

    /** A stream of one object's changes, starting with its present state. */
    watch(kind: Kind, name: string, seconds: number): Promise<IncomingMessage> {
        const query = `?watch=true&timeoutSeconds=${seconds}&fieldSelector=metadata.name%3D${name}`;
        return this.open({ method: "GET", path: this.path(kind, query), timeoutMs: (seconds + 10) * 1000 });
    }

    private path(kind: Kind, suffix: string): string {
        return `/${groups[kind] ?? "api/v1"}/namespaces/${this.namespace}/${kind}${suffix}`;
    }

    private async send<T>(call: Call): Promise<T> {
        return JSON.parse(await text(await this.open(call))) as T;
    }

    private async open({ method, path, body, contentType, timeoutMs }: Call): Promise<IncomingMessage> {
        const payload = body === undefined ? "" : JSON.stringify(body);
        const response = await open({
            agent: this.agent,
            host: process.env.KUBERNETES_SERVICE_HOST,
            port: process.env.KUBERNETES_SERVICE_PORT,
            method,
            path,
            headers: {
                // The kubelet rotates the token, so it is read for each request.
                authorization: `Bearer ${readFileSync(`${accountDirectory}/token`, "utf8")}`,
                "content-type": contentType ?? "application/json",
                "content-length": Buffer.byteLength(payload),
            },
            body: payload,
            timeoutMs: timeoutMs ?? 5000,
        }).catch((error: unknown) => {
            throw new ApiError(0, `the API server does not answer (${messageOf(error)})`);
        });
        const status = response.statusCode ?? 0;
        if (status >= 300) throw new ApiError(status, explanation(await text(response)));
        return response;
    }
}

function explanation(body: string): string {
    try {
        return (JSON.parse(body) as { message?: string }).message ?? body;
    } catch {
        return body;
    }
}
