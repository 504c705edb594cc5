import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { Clock } from "../ports/clock";
import { ApiError, type KubernetesApi } from "../ports/kubernetes";

/** How long each kind of process keeps repeating one request. */
export const apiRetryLimitsMs = {
    /** A sidecar's loops ask again by themselves, and a pause inside a request would hold up a failover. */
    sidecar: 0,
    /** A loop acts on what it read, so that must not grow much older than a request's own timeout allows. */
    loop: 10_000,
    /** Long enough for an API server to restart, which must not cost a backup. */
    task: 60_000,
} as const;

const firstPauseMs = 250;
const longestPauseMs = 8000;

/** The API server sheds load with 429 before it acts. After a 5xx, or no answer, it may have acted. */
export function isRepeatable({ status }: ApiError, idempotent: boolean): boolean {
    return status === 429 || (idempotent && (status === 0 || status >= 500));
}

/** A compare-and-swap that had succeeded would, when repeated, look like a lost race. */
const isConditional = (body: { metadata?: ObjectMeta }): boolean => body.metadata?.resourceVersion !== undefined;

/** Repeats a request that failed for a passing reason, after `Retry-After` if that is given, within `limitMs`. */
export function retrying(api: KubernetesApi, clock: Clock, limitMs: number): KubernetesApi {
    if (limitMs === 0) return api;

    async function send<T>(idempotent: boolean, request: () => Promise<T>): Promise<T> {
        const deadline = clock.uptimeMs() + limitMs;
        for (let backoffMs = firstPauseMs; ; backoffMs = Math.min(2 * backoffMs, longestPauseMs)) {
            try {
                return await request();
            } catch (error) {
                if (!(error instanceof ApiError) || !isRepeatable(error, idempotent)) throw error;
                const [pauseMs, leftMs] = [Math.max(backoffMs, error.retryAfterMs), deadline - clock.uptimeMs()];
                // The last pause is kept too, since a loop asks again as soon as it gets the error.
                await clock.sleep(Math.max(0, Math.min(pauseMs, leftMs)));
                if (pauseMs > leftMs) throw error;
            }
        }
    }

    return {
        namespace: api.namespace,
        in: (namespace) => retrying(api.in(namespace), clock, limitMs),
        now: () => api.now(),
        get: (kind, name) => send(true, () => api.get(kind, name)),
        find: (kind, name) => send(true, () => api.find(kind, name)),
        list: (kind, fieldSelector) => send(true, () => api.list(kind, fieldSelector)),
        patch: (kind, name, body) => send(!isConditional(body), () => api.patch(kind, name, body)),
        apply: (kind, name, body, manager) => send(!isConditional(body), () => api.apply(kind, name, body, manager)),
        create: (kind, body) => send(false, () => api.create(kind, body)),
        // Whether a member may stop is decided afresh each time. An eviction's 429 is a PodDisruptionBudget's refusal.
        evict: (pod, uid) => api.evict(pod, uid),
        delete: (kind, name, uid, gracePeriodSeconds) => api.delete(kind, name, uid, gracePeriodSeconds),
        watch: (kind, name) => api.watch(kind, name),
    };
}
