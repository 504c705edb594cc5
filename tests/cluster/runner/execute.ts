// Runs each scenario in a mocha process of its own, several side by side.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { onSandbox } from "../../../sandbox/named";
import { namedSandboxes, repository } from "../../../sandbox/paths";
import { messageOf } from "../../../sandbox/support/wait";
import { catalog, fileOf } from "../catalog";
import { failureIn } from "./failure";

export interface Outcome {
    name: string;
    ok: boolean;
    seconds: number;
    passed: number;
    failed: number;
    failure?: string;
}

async function mocha(name: string, env: object, print: (text: string) => void) {
    const args = [require.resolve("mocha/bin/mocha.js"), "--timeout=600000", "--slow=0", "--exit", fileOf(name)];
    const child = spawn(process.execPath, args, {
        cwd: repository,
        // kubectl and Pulumi run briefly and often, and would spend much of that on collections.
        env: { GOGC: "400", ...process.env, ...env },
        stdio: ["ignore", "pipe", "pipe"],
    });
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", print);
    const [code] = await once(child, "close");
    if (code !== 0) throw new Error(`mocha exited with ${code}.`);
}

/** Its faults end with it, so none has to be lifted, and none can reach another scenario. */
async function inOwnSandbox(name: string, work: (env: object) => Promise<void>) {
    // A killed run may have left one.
    if (existsSync(join(namedSandboxes, name))) await onSandbox(name, "down");
    try {
        await onSandbox(name, "up", `--ip-family=${catalog[name].ipFamily ?? "ipv4"}`);
        await work({ QUORATE_SANDBOX: name, QUORATE_TEST_OWN_SANDBOX: "true" });
    } finally {
        await onSandbox(name, "down");
    }
}

/** Unless `live`, the output comes in one piece at the end, since other scenarios print meanwhile. */
async function runScenario(name: string, env: object, live: boolean): Promise<Outcome> {
    const start = performance.now();
    let output = "";
    const print = (text: string) => {
        output += text;
        if (live) process.stdout.write(text);
    };
    console.log(`>>> ${name} starts`);
    const work = (more: object) => mocha(name, { ...env, ...more }, print);
    const ok = await (catalog[name].needs === "own sandbox" ? inOwnSandbox(name, work) : work({})).then(
        () => true,
        (error) => (print(`${messageOf(error)}\n`), false),
    );
    const seconds = Math.round((performance.now() - start) / 1000);
    console.log(`${live ? "" : output}<<< ${name} ${ok ? "passed" : "FAILED"} in ${seconds} s\n`);
    const count = (word: string) => Number(new RegExp(`^ {2}(\\d+) ${word}`, "m").exec(output)?.[1] ?? 0);
    const failures = ok ? { failed: 0 } : { failed: Math.max(1, count("failing")), failure: failureIn(output) };
    return { name, ok, seconds, passed: count("passing"), ...failures };
}

export async function runScenarios(names: string[], jobs: number, env: object = {}): Promise<Outcome[]> {
    // The longest first, so that none is left to run alone at the end.
    const queue = names.toSorted((a, b) => catalog[b].seconds - catalog[a].seconds);
    const outcomes: Outcome[] = [];
    const live = Math.min(jobs, names.length) === 1;
    const takeTurns = async () => {
        while (queue.length > 0) outcomes.push(await runScenario(queue.shift(), env, live));
    };
    await Promise.all(Array.from({ length: Math.min(jobs, names.length) }, takeTurns));
    return outcomes;
}
