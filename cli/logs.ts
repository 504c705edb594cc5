// Reads the logs of a cluster's containers.
import type { Pod } from "kubernetes-types/core/v1";
import { createInterface } from "node:readline";
import { agentLabel } from "../agent/contract/metadata";
import { whereaboutsOf } from "../agent/core/kubernetes/lost-pods";
import { statusesOf } from "../agent/core/kubernetes/pods";
import { type Cluster, nameOf } from "./cluster";

export interface Source {
    pod: Pod;
    container: string;
    /** Changes with each start of the container. */
    id: string;
    running: boolean;
    restarted: boolean;
}

export interface Line {
    /** The kubelet's, to the nanosecond. */
    time: string;
    text: string;
}

/** The pods of updates, backups, the log shipper and the proxies. */
export const agentPodsOf = ({ client, cluster }: Cluster): Promise<Pod[]> =>
    client.select("pods", `${agentLabel}=${cluster}`);

/** The containers that have run. */
export function sourcesIn(pods: Pod[]): Source[] {
    return pods.flatMap((pod) =>
        statusesOf(pod).flatMap(({ name, containerID, state, lastState }) => {
            const id = containerID ?? lastState?.terminated?.containerID;
            return id
                ? [
                      {
                          pod,
                          container: name,
                          id,
                          running: Boolean(state?.running),
                          restarted: Boolean(lastState?.terminated),
                      },
                  ]
                : [];
        }),
    );
}

export async function* linesOf(
    { client }: Cluster,
    { pod, container }: Source,
    query: Record<string, string>,
): AsyncGenerator<Line> {
    const { lost } = whereaboutsOf(pod, client.now());
    if (lost) throw new Error(lost);
    const input = await client.log(nameOf(pod), { ...query, container, timestamps: "true" });
    for await (const line of createInterface({ input })) {
        const [, time, text = ""] = /^(\d{4}-\S+) ?(.*)$/s.exec(line) ?? [];
        if (time) yield { time, text };
    }
}

export async function readLines(...args: Parameters<typeof linesOf>): Promise<Line[]> {
    const lines: Line[] = [];
    for await (const line of linesOf(...args)) lines.push(line);
    return lines;
}
