import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { CronJob, Job } from "kubernetes-types/batch/v1";
import type { Lease } from "kubernetes-types/coordination/v1";
import type { ConfigMap, Event, PersistentVolumeClaim, Pod, Secret } from "kubernetes-types/core/v1";

/** The type of each resource. Code that uses a custom resource adds it here, as `group/version/plural`. */
export interface Kinds {
    pods: Pod;
    secrets: Secret;
    configmaps: ConfigMap;
    persistentvolumeclaims: PersistentVolumeClaim;
    events: Event;
    statefulsets: StatefulSet;
    leases: Lease;
    jobs: Job;
    cronjobs: CronJob;
}

export type Kind = keyof Kinds;

/** `status` is the HTTP status, or 0 when the API server did not answer. */
export class ApiError extends Error {
    constructor(
        readonly status: number,
        message: string,
        /** The server's `Retry-After`. */
        readonly retryAfterMs = 0,
    ) {
        super(message);
    }
}

/** The API server, as the pod's service account sees it from one namespace. A name may end in a `/subresource`. */
export interface KubernetesApi {
    readonly namespace: string;
    in(namespace: string): KubernetesApi;
    /** The API server's time of day, on which all nodes agree. It is known once a request has been answered. */
    now(): Date;
    get<K extends Kind>(kind: K, name: string): Promise<Kinds[K]>;
    /** Undefined if there is no such object. */
    find<K extends Kind>(kind: K, name: string): Promise<Kinds[K] | undefined>;
    list<K extends Kind>(kind: K, fieldSelector: string): Promise<Kinds[K][]>;
    /** A merge patch. With `metadata.resourceVersion` it is a compare-and-swap, which fails with 409. */
    patch<K extends Kind>(kind: K, name: string, body: object): Promise<Kinds[K]>;
    /** Server-side apply, the only way to create an object under an RBAC rule that is limited to its name. */
    apply(kind: Kind, name: string, body: object, manager: string): Promise<void>;
    create(kind: Kind, body: object): Promise<void>;
    /** Deletes the pod with that uid, unless a PodDisruptionBudget forbids it, which fails with 429. */
    evict(pod: string, uid: string | undefined): Promise<void>;
    /** Deletes the object with that uid, and never a successor of the same name. It need not exist. */
    delete(kind: Kind, name: string, uid: string | undefined, gracePeriodSeconds?: number): Promise<void>;
    /** An object's present state, if it exists, and then each change for some minutes. A deletion gives undefined. */
    watch<K extends Kind>(kind: K, name: string): AsyncIterable<Kinds[K] | undefined>;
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
