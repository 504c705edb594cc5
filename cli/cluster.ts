// Finds a cluster by its component's name, and reads what the API server has of it.
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Pod } from "kubernetes-types/core/v1";
import { annotations, clusterLabel } from "../agent/contract/metadata";
import { memberName, memberNames, stateName } from "../agent/contract/names";
import type { Outcome } from "../agent/contract/progress";
import type { ClusterSpec } from "../agent/contract/spec";
import type { BackupStatus } from "../agent/contract/status";
import { TerminalError } from "../agent/core/errors";
import { specOf } from "../agent/core/pod-context";
import type { ClusterRecord } from "../agent/core/record";
import { recordOf } from "../agent/core/record-store";
import { engines } from "./engines";
import type { Engine } from "./engines/engine";
import type { Client } from "./kubernetes/client";

/** What the global flags give every command. */
export interface Connection {
    client: Client;
    /** For each request, be it to the API server or through it to a pod. */
    timeoutMs: number;
    /** `quorate`, or `kubectl quorate`. */
    program: string;
    /** The flags that lead a suggested command to the same Kubernetes cluster. */
    flags: string[];
}

export interface Cluster extends Connection {
    /** The StatefulSet's name. */
    cluster: string;
    /** As the user would give it. */
    name: string;
    engine: Engine;
    statefulSet: StatefulSet;
    spec: ClusterSpec;
    record?: ClusterRecord;
    state: BackupStatus & Outcome & { progress?: string };
    /** Those in the record or with a pod, by ordinal. */
    members: string[];
    pods: Map<string, Pod>;
}

export const nameOf = ({ metadata }: { metadata?: { name?: string } }): string => metadata?.name ?? "";

const engineOf = (statefulSet: StatefulSet): Engine | undefined =>
    statefulSet.metadata?.annotations?.[annotations.spec]
        ? engines.find(({ name }) => name === specOf(statefulSet).engine)
        : undefined;

const componentNameOf = (statefulSet: StatefulSet): string => engineOf(statefulSet)?.componentName(statefulSet) ?? "";

export async function listStatefulSets({ client }: Connection, everywhere = false): Promise<StatefulSet[]> {
    return (await client.select("statefulsets", clusterLabel, { everywhere })).filter(engineOf);
}

const exactly = (statefulSet: StatefulSet): string => `statefulset/${nameOf(statefulSet)}`;

/** The component's name, unless that would fit another cluster of the namespace too. */
export function referenceTo(statefulSet: StatefulSet, all: StatefulSet[]): string {
    const name = componentNameOf(statefulSet);
    const rivals = all.filter(
        (other) => other.metadata?.namespace === statefulSet.metadata?.namespace && componentNameOf(other) === name,
    );
    return rivals.length > 1 ? exactly(statefulSet) : name;
}

export async function readCluster(connection: Connection, statefulSet: StatefulSet, name: string): Promise<Cluster> {
    const [cluster, spec, engine] = [nameOf(statefulSet), specOf(statefulSet), engineOf(statefulSet)];
    if (!engine) throw new TerminalError(`${name} runs ${spec.engine}, which this release of Quorate does not know.`);
    const client = connection.client.in(statefulSet.metadata?.namespace ?? "");
    const [state, labelled] = await Promise.all([
        client.find("configmaps", stateName(cluster)),
        client.select("pods", `${clusterLabel}=${cluster}`),
    ]);
    const record = recordOf(state);
    const possible = memberNames(cluster, spec.firstOrdinal, spec.maxReplicas);
    const pods = new Map(labelled.filter((pod) => possible.includes(nameOf(pod))).map((pod) => [nameOf(pod), pod]));
    const members = possible.filter(
        (member, index) => pods.has(member) || (record ? member in record.memberships : index < spec.replicas),
    );
    return {
        ...connection,
        client,
        cluster,
        name,
        engine,
        statefulSet,
        spec,
        record,
        state: state?.data ?? {},
        members,
        pods,
    };
}

export async function findCluster(connection: Connection, name: string): Promise<Cluster> {
    const all = await listStatefulSets(connection);
    const named = all.filter((each) => componentNameOf(each) === name);
    const [found, ...others] =
        named.length > 0 ? named : all.filter((each) => [nameOf(each), exactly(each)].includes(name));
    if (found && others.length === 0) return readCluster(connection, found, referenceTo(found, all));
    const { namespace } = connection.client;
    if (found)
        throw new TerminalError(
            `NAME is "${name}", which fits several clusters in ${namespace}. Give one of: ${named.map(exactly).join(", ")}.`,
        );
    const fix =
        all.length > 0
            ? `Give one of: ${all.map((each) => referenceTo(each, all)).join(", ")}.`
            : `Give -n, or see all with: ${[connection.program, "list -A", ...connection.flags].join(" ")}`;
    throw new TerminalError(`NAME is "${name}", but the namespace ${namespace} has no such cluster. ${fix}`);
}

export async function reread(cluster: Cluster): Promise<Cluster> {
    return readCluster(cluster, await cluster.client.get("statefulsets", cluster.cluster), cluster.name);
}

/** `given` is a pod's name or its ordinal. */
export function memberOf({ cluster, members }: Cluster, argument: string, given: string): string {
    const member = /^\d+$/.test(given) ? memberName(cluster, Number(given)) : given;
    if (members.includes(member)) return member;
    throw new TerminalError(`${argument} is "${given}". Give one of these, or its last number: ${members.join(", ")}.`);
}

export function refuseWhileHibernating({ name, spec, record }: Cluster): void {
    if (!record?.hibernatingSince) return;
    throw new TerminalError(
        `${name} hibernates. To wake it, ${spec.hibernate ? "remove hibernate and " : ""}run pulumi up.`,
    );
}

/** One of this program's commands for the same cluster, ready to paste. */
export function suggest({ program, name, client, flags }: Cluster, command: string, ...args: string[]): string {
    return [program, command, name, ...args, "-n", client.namespace, ...flags].join(" ");
}

export function suggestKubectl({ client, flags }: Cluster, command: string): string {
    return ["kubectl", command, "-n", client.namespace, ...flags].join(" ");
}
