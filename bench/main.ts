// `npm run bench`: measures Quorate beside its baselines on the sandbox.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { up } from "../sandbox";
import { messageOf } from "../sandbox/support/wait";
import { type Figure, isMet, ratioOf, tableOf } from "./figures";
import { etcdBackup, mysqlBackup } from "./measures/backup";
import { etcdChanges } from "./measures/etcd-changes";
import { mysqlFailover } from "./measures/mysql-failover";
import { type Measure, Rig } from "./rig";

const measures: Record<string, Measure> = {
    "etcd-changes": etcdChanges,
    "mysql-failover": mysqlFailover,
    "etcd-backup": etcdBackup,
    "mysql-backup": mysqlBackup,
};
const resultsFile = join(__dirname, "results.json");

function save(name: string, figures: Figure[]): void {
    const earlier = existsSync(resultsFile) ? (JSON.parse(readFileSync(resultsFile, "utf8")) as object) : {};
    const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
    const judged = figures.map((figure) => ({ ...figure, ratio: ratioOf(figure), met: isMet(figure) }));
    const rounded = (_key: string, value: unknown): unknown =>
        typeof value === "number" ? Number(value.toPrecision(4)) : value;
    writeFileSync(resultsFile, `${JSON.stringify({ ...earlier, [name]: { machine, figures: judged } }, rounded, 2)}\n`);
}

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
        save(name, figures);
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
