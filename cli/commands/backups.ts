// Lists a cluster's backups from its status, or with no cluster all that a store holds.
import { logToConsole } from "../../agent/adapters/process";
import { storeKinds } from "../../agent/adapters/stores";
import { clusterFolderOf, clustersIn, describeBackups, readCatalog } from "../../agent/backup/catalog";
import { messageOf, TerminalError } from "../../agent/core/errors";
import { type Cluster, suggest } from "../cluster";
import { engines } from "../engines";
import { tell } from "../output";
import { backupsOf } from "../status/backups";
import { findCronJob } from "../status/observe";
import { describeWindow } from "../status/render";

const stores = storeKinds.map(({ commandLine }) => commandLine);

/** Each flag with the placeholder of its value. */
export const storeFlags = Object.fromEntries(stores.flatMap(({ flags }) => Object.entries(flags)));

export function storeUsage(): string {
    const forms = stores.map(({ flags }) => {
        const [required, ...optional] = Object.entries(flags).map(([flag, value]) => `--${flag} ${value}`);
        return ["quorate backups", required, ...optional.map((flag) => `[${flag}]`)].join(" ");
    });
    return [
        `Usage: ${["quorate backups NAME", ...forms].join("\n       ")}`,
        ...stores.flatMap(({ help }) => help ?? []),
    ].join("\n\n");
}

async function describeStore(values: Record<string, string | undefined>): Promise<string> {
    const [chosen, ...others] = stores.filter((store) => values[Object.keys(store.flags)[0] ?? ""]);
    if (!chosen || others.length > 0) throw new Error("Name one store.");
    const store = chosen.open(values);
    const lines: string[] = [];
    for (const engine of engines) {
        for (const cluster of await clustersIn(store, engine.name)) {
            const folder = clusterFolderOf(cluster, engine.name);
            const { backups } = await readCatalog(store, folder, logToConsole);
            const entries = [
                ...describeBackups(backups),
                ...((await engine.describeLogs?.(store, folder, backups)) ?? []),
            ];
            lines.push(`${cluster} (${engine.name})`, ...entries.map((entry) => `  ${entry}`));
        }
    }
    return lines.length > 0 ? lines.join("\n") : `${store.name} holds no backups.`;
}

export async function listStore(values: Record<string, string | undefined>): Promise<void> {
    try {
        console.log(await describeStore(values));
    } catch (error) {
        throw error instanceof TerminalError ? error : new TerminalError(`${messageOf(error)}\n\n${storeUsage()}`);
    }
}

export async function listBackups(cluster: Cluster): Promise<void> {
    const backups = backupsOf({ cluster, cronJob: await findCronJob(cluster), jobs: [] });
    const listing = cluster.state.backups?.trim();
    if (listing) console.log(listing);
    if (!backups) return tell(`${cluster.name} ${listing ? "no longer has" : "has no"} backup in its program.`);
    if (!listing) tell(`${cluster.name} has taken no backup. To take one: ${suggest(cluster, "backup")}`);
    if (backups.pointInTime) tell(`PITR: ${describeWindow(backups.pointInTime)}`);
}
