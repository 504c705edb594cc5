// `npm run bench`: measures Quorate beside its baselines on the sandbox.
import { parseArgs } from "node:util";
import { up } from "../sandbox";
import { messageOf } from "../sandbox/support/wait";
import { type Figure, tableOf } from "./figures";
import { etcdBackup, mysqlBackup } from "./measures/backup";
import { etcdChanges } from "./measures/etcd-changes";
import { etcdFirstWrite, mysqlFirstWrite } from "./measures/first-write";
import { mysqlFailover } from "./measures/mysql-failover";
import { mysqlMemory, mysqlRebuild } from "./measures/mysql-memory";
import { preview } from "./measures/preview";
import { etcdWrites, mysqlWrites } from "./measures/steady-writes";
import { publish } from "./publish";
import { type Measure, Rig } from "./rig";

const measures: Record<string, Measure> = {
    "etcd-first-write": etcdFirstWrite,
    "mysql-first-write": mysqlFirstWrite,
    "etcd-changes": etcdChanges,
    "mysql-failover": mysqlFailover,
    "etcd-writes": etcdWrites,
    "mysql-writes": mysqlWrites,
    "mysql-memory": mysqlMemory,
    "mysql-rebuild": mysqlRebuild,
    preview,
    "etcd-backup": etcdBackup,
    "mysql-backup": mysqlBackup,
};

async function main(): Promise<void> {
    const { values, positionals } = parseArgs({
        options: { runs: { type: "string", default: "3" } },
        allowPositionals: true,
    });
    const unknown = positionals.filter((name) => !(name in measures));
    if (unknown.length > 0)
        throw new Error(`There is no measure ${unknown.join(", ")}. Use any of: ${Object.keys(measures).join(", ")}.`);
    if (!/^[1-9]\d*$/.test(values.runs)) throw new Error(`--runs is "${values.runs}". Give a whole number from 1.`);
    await up();
    const all: Figure[] = [];
    for (const [name, measure] of Object.entries(measures)) {
        if (positionals.length > 0 && !positionals.includes(name)) continue;
        console.error(`measuring ${name} ...`);
        const figures = await measure(new Rig(Number(values.runs)));
        publish(name, figures, Object.keys(measures));
        all.push(...figures);
    }
    console.log(tableOf(all));
}

main().then(
    () => process.exit(0),
    (error: unknown) => {
        console.error(messageOf(error));
        process.exit(1);
    },
);
