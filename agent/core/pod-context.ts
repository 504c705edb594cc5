import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { EventReason, EventType } from "../contract/events";
import { annotations } from "../contract/metadata";
import { memberNames } from "../contract/names";
import type { ClusterSpec } from "../contract/spec";
import { messageOf } from "./errors";
import { createEvent } from "./kubernetes/events";
import type { Ports } from "./ports";

export interface PodIdentity {
    /** The StatefulSet's name. */
    cluster: string;
    namespace: string;
    pod: string;
    podUid: string;
    /** The pod's IP. */
    address: string;
}

/** The pod that this process runs in, and its ports. */
export interface PodContext extends PodIdentity, Ports {
    statefulSet(): Promise<StatefulSet>;
    /** The names of the first `count` members, and by default of all that the cluster could ever have. */
    members(spec: ClusterSpec, count?: number): string[];
    /** Logs the message, and records it as an Event of the StatefulSet. Never fails. */
    recordEvent(reason: EventReason, message: string, type?: EventType): Promise<void>;
}

export function specOf<S extends ClusterSpec>(statefulSet: StatefulSet): S {
    const text = statefulSet.metadata?.annotations?.[annotations.spec];
    if (!text) throw new Error(`the StatefulSet has lost its ${annotations.spec} annotation`);
    return JSON.parse(text) as S;
}

export function podContext(identity: PodIdentity, ports: Ports): PodContext {
    const { cluster, namespace, pod } = identity;
    const { api, log } = ports;
    let clusterUid: string | undefined;

    async function statefulSet(): Promise<StatefulSet> {
        const found = await api.get("statefulsets", cluster);
        clusterUid = found.metadata?.uid;
        return found;
    }

    async function recordEvent(reason: EventReason, message: string, type?: EventType): Promise<void> {
        log(message);
        try {
            const uid = clusterUid ?? (await statefulSet()).metadata?.uid;
            const subject = { apiVersion: "apps/v1", kind: "StatefulSet", namespace, name: cluster, uid };
            await createEvent(ports, subject, reason, message.slice(0, 1000), pod, type);
        } catch (error) {
            log(`cannot record the Event ${reason}: ${messageOf(error)}`);
        }
    }

    return {
        ...identity,
        ...ports,
        statefulSet,
        members: (spec, count = spec.maxReplicas) => memberNames(cluster, spec.firstOrdinal, count),
        recordEvent,
    };
}
