// `npx quorate backups`: lists what a store holds, with no cluster.
import { parseArgs } from "node:util";
import { logToConsole } from "../agent/adapters/process";
import { storeKinds } from "../agent/adapters/stores";
import { clusterFolderOf, clustersIn, describeBackups, readCatalog } from "../agent/backup/catalog";
import type { Store } from "../agent/backup/store";
import { etcdContract } from "../agent/contract/etcd";
import { mysqlContract } from "../agent/contract/mysql";
import { messageOf, TerminalError } from "../agent/core/errors";
import { describeRanges } from "../agent/engines/mysql/backup/ranges";

/** Each engine's folder in a store, and what the engine lists there besides its backups. */
const engines: { name: string; describeLogs?: typeof describeRanges }[] = [
    etcdContract,
    { ...mysqlContract, describeLogs: describeRanges },
];

const stores = storeKinds.map(({ commandLine }) => commandLine);

function usage(): string {
    const forms = stores.map(({ flags }) => {
        const [required, ...optional] = Object.entries(flags).map(([flag, value]) => `--${flag} ${value}`);
        return ["quorate backups", required, ...optional.map((flag) => `[${flag}]`)].join(" ");
    });
    return [`Usage: ${forms.join("\n       ")}`, ...stores.flatMap(({ help }) => help ?? [])].join("\n\n");
}

function chosenStore(): Store {
    const flags = stores.flatMap((store) => Object.keys(store.flags));
    const options = Object.fromEntries(flags.map((flag) => [flag, { type: "string" as const }]));
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const [chosen, ...others] = stores.filter((store) => values[Object.keys(store.flags)[0] ?? ""]);
    if (positionals.join() !== "backups" || !chosen || others.length > 0) throw new Error("Name one store.");
    return chosen.open(values);
}

async function main(): Promise<void> {
    if (process.argv.includes("--help")) return console.log(usage());
    const store = chosenStore();
    const lines: string[] = [];
    for (const { name, describeLogs } of engines) {
        for (const cluster of await clustersIn(store, name)) {
            const folder = clusterFolderOf(cluster, name);
            const { backups } = await readCatalog(store, folder, logToConsole);
            const entries = [...describeBackups(backups), ...((await describeLogs?.(store, folder, backups)) ?? [])];
            lines.push(`${cluster} (${name})`, ...entries.map((entry) => `  ${entry}`));
        }
    }
    console.log(lines.length > 0 ? lines.join("\n") : `${store.name} holds no backups.`);
}

main().catch((error: unknown) => {
    console.error(error instanceof TerminalError ? error.message : `${messageOf(error)}\n\n${usage()}`);
    process.exitCode = 1;
});
