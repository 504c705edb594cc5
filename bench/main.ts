// `npm run bench`: measures Quorate beside its baselines on the sandbox.
import { parseArgs } from "node:util";
import { up } from "../sandbox";
import { messageOf } from "../sandbox/support/wait";
import { type Figure, tableOf } from "./figures";
import { etcdBackup, mysqlBackup } from "./measures/backup";
import { etcdChanges } from "./measures/etcd-changes";
import { etcdDefragmentation } from "./measures/etcd-defragmentation";
import { etcdFirstWrite, mysqlFirstWrite } from "./measures/first-write";
import { mysqlRollingChange, smallChanges } from "./measures/mysql-changes";
import { mysqlFailover } from "./measures/mysql-failover";
import { mysqlMemory, mysqlRebuild } from "./measures/mysql-memory";
import { mysqlPromotion } from "./measures/mysql-promotion";
import { etcdNodeLoss, mysqlNodeLoss } from "./measures/node-loss";
import { preview } from "./measures/preview";
import { proxySwitchover } from "./measures/proxy-switchover";
import { etcdSoak, mysqlSoak } from "./measures/soak";
import { etcdWrites, mysqlWrites, proxyWrites } from "./measures/steady-writes";
import { publish } from "./publish";
import { type Measure, Rig } from "./rig";

const usual: Record<string, Measure> = {
    "etcd-first-write": etcdFirstWrite,
    "mysql-first-write": mysqlFirstWrite,
    "etcd-changes": etcdChanges,
    "etcd-defragmentation": etcdDefragmentation,
    "etcd-node-loss": etcdNodeLoss,
    "mysql-changes": mysqlRollingChange,
    "mysql-failover": mysqlFailover,
    "mysql-node-loss": mysqlNodeLoss,
    "proxy-switchover": proxySwitchover,
    "small-changes": smallChanges,
    "mysql-promotion": mysqlPromotion,
    "etcd-writes": etcdWrites,
    "mysql-writes": mysqlWrites,
    "proxy-writes": proxyWrites,
    "mysql-memory": mysqlMemory,
    "mysql-rebuild": mysqlRebuild,
    preview,
    "etcd-backup": etcdBackup,
    "mysql-backup": mysqlBackup,
};

/** The soaks run only when they are named. */
const measures: Record<string, Measure> = { ...usual, "etcd-soak": etcdSoak, "mysql-soak": mysqlSoak };

async function main(): Promise<void> {
    const { values, positionals } = parseArgs({
        options: {
            runs: { type: "string", default: "3" },
            minutes: { type: "string", default: "30" },
            profile: { type: "boolean", default: false },
        },
        allowPositionals: true,
    });
    const unknown = positionals.filter((name) => !(name in measures));
    if (unknown.length > 0)
        throw new Error(`There is no measure ${unknown.join(", ")}. Use any of: ${Object.keys(measures).join(", ")}.`);
    const { profile, ...numbers } = values;
    for (const [flag, value] of Object.entries(numbers))
        if (!/^[1-9]\d*$/.test(value)) throw new Error(`--${flag} is "${value}". Give a whole number from 1.`);
    const chosen = positionals.length > 0 ? positionals : Object.keys(usual);
    await up();
    const all: Figure[] = [];
    for (const [name, measure] of Object.entries(measures)) {
        if (!chosen.includes(name)) continue;
        console.error(`measuring ${name} ...`);
        const figures = await measure(new Rig(Number(values.runs), Number(values.minutes), profile));
        // Taking a profile slows the machine down.
        if (!profile) publish(name, figures, Object.keys(measures));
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
