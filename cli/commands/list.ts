import type { StatefulSet } from "kubernetes-types/apps/v1";
import { messageOf } from "../../agent/core/errors";
import { specOf } from "../../agent/core/pod-context";
import { type Connection, listStatefulSets, readCluster, referenceTo } from "../cluster";
import { ago, table, tell } from "../output";
import { assess } from "../status/assess";
import { observe } from "../status/observe";

/** Each cluster takes a dozen requests. */
const mostAtOnce = 10;

async function rowOf(
    connection: Connection,
    statefulSet: StatefulSet,
    name: string,
    unread: Set<string>,
): Promise<string[]> {
    const namespace = statefulSet.metadata?.namespace ?? "";
    try {
        const seen = await observe(await readCluster(connection, statefulSet, name));
        const { engine, version, health, members } = assess(seen);
        for (const what of seen.unread) unread.add(what);
        const { lastBackup } = seen.cluster.state;
        const serving = `${members.filter((member) => member.serving).length}/${members.length}`;
        return [namespace, name, engine, version, health, serving, lastBackup ? ago(lastBackup, seen.now) : "none"];
    } catch (error) {
        tell(`Cannot read ${name} in ${namespace}: ${messageOf(error)}`);
        const { engine, version } = specOf(statefulSet);
        return [namespace, name, engine, version, "unknown", "-", "-"];
    }
}

export async function list(connection: Connection, everywhere: boolean): Promise<void> {
    const all = await listStatefulSets(connection, everywhere);
    if (all.length === 0)
        return tell(
            everywhere
                ? "There is no cluster."
                : `The namespace ${connection.client.namespace} has no cluster. For all namespaces, add -A.`,
        );
    const [rows, waiting] = [[] as string[][], all.entries()];
    const unread = new Set<string>();
    const work = async (): Promise<void> => {
        for (const [index, each] of waiting)
            rows[index] = await rowOf(connection, each, referenceTo(each, all), unread);
    };
    await Promise.all(Array.from({ length: mostAtOnce }, work));
    const heading = ["NAMESPACE", "NAME", "ENGINE", "VERSION", "HEALTH", "SERVING", "LAST BACKUP"];
    console.log(table([heading, ...rows].map((row) => row.slice(everywhere ? 0 : 1))).join("\n"));
    for (const what of unread) tell(`The health leaves out ${what}`);
}
