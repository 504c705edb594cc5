// `npm run test:cluster`: chooses scenarios, says which and why, and runs them.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { up } from "../../../sandbox";
import { checkContext } from "../../../sandbox/context";
import { run } from "../../../sandbox/support/run";
import { messageOf } from "../../../sandbox/support/wait";
import { catalog } from "../catalog";
import { readChange } from "./change";
import { choose } from "./choice";
import { runScenarios } from "./execute";

const usage = `Usage: npm run test:cluster -- [SCENARIO ...] [OPTIONS]

With no scenario named, it runs those of every run, those whose turn it is, and those that cover what has changed.

  --all            run every scenario
  --context NAME   run on that cluster of your own, and by default every scenario that needs only the API server
  --since COMMIT   take the change to be all since that commit
  --jobs N         run that many side by side (default: 2)
  --list           print the choice, and run nothing`;

function readOptions() {
    const [flag, text] = [{ type: "boolean" }, { type: "string" }] as const;
    const options = { all: flag, list: flag, context: text, since: text, jobs: { ...text, default: "2" } };
    const { values, positionals: names } = parseArgs({ options, allowPositionals: true });
    if (!/^[1-9]\d*$/.test(values.jobs)) throw new Error(`--jobs is "${values.jobs}". Give a whole number from 1.`);
    const unknown = names.filter((name) => !Object.hasOwn(catalog, name));
    if (unknown.length > 0)
        throw new Error(`There is no scenario ${unknown.join(", ")}. Use any of: ${Object.keys(catalog).join(", ")}.`);
    const unfit = names.filter((name) => values.context !== undefined && !runsAnywhere(name));
    if (unfit.length > 0) throw new Error(`${unfit.join(", ")} can run only in the sandbox. Leave --context out.`);
    return { ...values, jobs: Number(values.jobs), names };
}

const runsAnywhere = (name: string) => catalog[name].needs === "API server";

/** Prints the choice, and returns the scenarios' names. */
async function chooseAloud({ names, all, context, since }: ReturnType<typeof readOptions>) {
    const every = Object.keys(catalog);
    const announce = (chosen: Map<string, string>) => {
        console.log(`Chose ${chosen.size} of ${every.length} scenarios:`);
        for (const [name, reason] of chosen) console.log(`  ${name.padEnd(24)}${reason}`);
        const others = every.filter((name) => !chosen.has(name));
        if (others.length > 0 && names.length === 0) console.log(`Left out: ${others.join(", ")}`);
        return [...chosen.keys()];
    };
    const because = (reason: string, chosen: string[]) => announce(new Map(chosen.map((name) => [name, reason])));
    if (names.length > 0) return because("named", names);
    if (context !== undefined) return because("needs only the API server", every.filter(runsAnywhere));
    if (all) return because("--all", every);

    const change = await readChange(since);
    console.log(`${change.files.length} files have changed since ${change.base}.`);
    const { chosen, noRoom } = choose(catalog, change);
    const result = announce(chosen);
    if (noRoom.length > 0)
        console.log(
            `The change calls for more than fits. Run the rest with:\n  npm run test:cluster -- ${noRoom.join(" ")}`,
        );
    return result;
}

/** The scenarios get a kubeconfig with that context alone, and a sandbox that does not exist, so they can reach no other cluster. */
async function contextEnvironment(context: string) {
    await checkContext(context);
    const folder = mkdtempSync(join(tmpdir(), "quorate-context-"));
    process.on("exit", () => rmSync(folder, { recursive: true })).on("SIGINT", () => process.exit(130));
    const kubeconfig = join(folder, "kubeconfig");
    writeFileSync(
        kubeconfig,
        await run(["kubectl", "config", "view", "--minify", "--flatten", `--context=${context}`]),
    );
    return { QUORATE_TEST_KUBECONFIG: kubeconfig, QUORATE_SANDBOX: "none" };
}

async function main() {
    let options: ReturnType<typeof readOptions>;
    try {
        options = readOptions();
    } catch (error) {
        console.error(`${messageOf(error)}\n\n${usage}`);
        return 2;
    }
    const names = await chooseAloud(options);
    if (options.list) return 0;
    const env = options.context === undefined ? await up().then(() => ({})) : await contextEnvironment(options.context);
    const outcomes = await runScenarios(names, options.jobs, env);
    for (const { name, ok, seconds } of outcomes)
        console.log(
            `${ok ? "ok    " : "FAILED"} ${name.padEnd(24)}${seconds} s, against ${catalog[name].seconds} in the catalog`,
        );
    // Whoever sees only the end of a long log still learns the cause.
    for (const { name, failure } of outcomes) if (failure) console.log(`\n${name} failed:\n${failure}\n`);
    const total = (key: "passed" | "failed") => outcomes.reduce((sum, outcome) => sum + outcome[key], 0);
    console.log(`${total("passed")} passed, ${total("failed")} failed`);
    return outcomes.every(({ ok }) => ok) ? 0 : 1;
}

main().then(
    (code) => (process.exitCode = code),
    (error) => {
        console.error(messageOf(error));
        process.exitCode = 1;
    },
);
