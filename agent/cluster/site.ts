import type { StatefulSet } from "kubernetes-types/apps/v1";
import { annotations, type Description, memberNames } from "../description";
import { Api } from "../kubernetes/api";
import { log, messageOf, Refusal } from "../log";

function variable(name: string): string {
    const value = process.env[name];
    if (!value) throw new Refusal(`The environment variable ${name} is not set.`);
    return value;
}

export function descriptionOf<D extends Description>(statefulSet: StatefulSet): D {
    const text = statefulSet.metadata?.annotations?.[annotations.description];
    if (!text) throw new Error(`the StatefulSet has lost its ${annotations.description} annotation`);
    return JSON.parse(text) as D;
}

/** Where this process runs: its pod, its cluster, and the way to the API server. */
export class Site {
    /** The StatefulSet's name. */
    readonly cluster = variable("QUORATE_CLUSTER");
    readonly namespace = variable("QUORATE_NAMESPACE");
    readonly pod = variable("QUORATE_POD");
    readonly podUid = variable("QUORATE_POD_UID");
    readonly address = variable("QUORATE_POD_IP");
    readonly api = new Api(this.namespace);
    private clusterUid: string | undefined;

    async statefulSet(): Promise<StatefulSet> {
        const statefulSet = await this.api.get("statefulsets", this.cluster);
        this.clusterUid = statefulSet.metadata?.uid;
        return statefulSet;
    }

    /** The names of the first `count` members, and by default of all that the cluster could ever have. */
    members(description: Description, count = description.maxReplicas): string[] {
        return memberNames(this.cluster, description.firstOrdinal, count);
    }

    /** Logs what the agent did, and records it as an Event of the StatefulSet. Never fails. */
    async announce(reason: string, message: string, type: "Normal" | "Warning" = "Normal"): Promise<void> {
        log(message);
        const now = new Date().toISOString();
        try {
            const uid = this.clusterUid ?? (await this.statefulSet()).metadata?.uid;
            await this.api.post("events", "", {
                metadata: { generateName: `${this.cluster}.` },
                involvedObject: {
                    apiVersion: "apps/v1",
                    kind: "StatefulSet",
                    namespace: this.namespace,
                    name: this.cluster,
                    uid,
                },
                type,
                reason,
                message: message.slice(0, 1000),
                source: { component: "quorate", host: this.pod },
                firstTimestamp: now,
                lastTimestamp: now,
                count: 1,
            });
        } catch (error) {
            log(`cannot record that as an Event: ${messageOf(error)}`);
        }
    }
}
