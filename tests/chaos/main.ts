// `npm run chaos`: random faults under load on the sandbox. The last line is a JSON summary.
import { randomInt } from "node:crypto";
import { parseArgs } from "node:util";
import { up } from "../../sandbox";
import { messageOf } from "../../sandbox/support/wait";
import { type Plan, runChaos } from "./run";

const usage = "Usage: npm run chaos -- --engine etcd|mysql [--minutes N] [--faults N] [--seed S]";

function readPlan(): Plan {
    const text = { type: "string" } as const;
    const { values } = parseArgs({ options: { engine: text, minutes: text, faults: text, seed: text } });
    const { engine } = values;
    if (engine !== "etcd" && engine !== "mysql")
        throw new Error(`--engine is ${engine ?? "missing"}. Give etcd or mysql.`);
    const number = (name: string, fallback: number, least: number) => {
        const given = values[name];
        if (given === undefined) return fallback;
        if (/^\d{1,9}$/.test(given) && Number(given) >= least) return Number(given);
        throw new Error(`--${name} is "${given}". Give a whole number from ${least} to 999999999.`);
    };
    return {
        engine,
        minutes: number("minutes", 10, 1),
        faults: number("faults", Infinity, 1),
        seed: number("seed", randomInt(1e6), 0),
    };
}

async function main() {
    let plan: Plan;
    try {
        plan = readPlan();
    } catch (error) {
        console.error(`${messageOf(error)}\n${usage}`);
        process.exit(2);
    }
    await up();
    const summary = await runChaos(plan);
    process.stdout.write(`${JSON.stringify(summary)}\n`, () => process.exit(summary.problems.length > 0 ? 1 : 0));
}

main().catch((error) => {
    console.error(messageOf(error));
    process.exit(1);
});
