// `npm run test:cluster`: starts the sandbox and runs the scenarios named, or all but the slow ones, or with --all every one.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { up } from "../../sandbox";

const suffix = ".test.ts";
const filesIn = (directory) =>
    readdirSync(directory)
        .filter((name) => name.endsWith(suffix))
        .map((name) => join(directory, name));

const usual = filesIn(__dirname);
const every = new Map([...usual, ...filesIn(join(__dirname, "slow"))].map((file) => [basename(file, suffix), file]));
const names = process.argv.slice(2).filter((argument) => argument !== "--all");
const unknown = names.filter((name) => !every.has(name));
if (unknown.length > 0) {
    console.error(`There is no scenario ${unknown.join(", ")}. Use --all, or any of: ${[...every.keys()].join(", ")}.`);
    process.exit(2);
}
const unnamed = process.argv.includes("--all") ? [...every.values()] : usual;
const files = names.length > 0 ? names.map((name) => every.get(name)) : unnamed;

up().then(
    () => {
        const mocha = [require.resolve("mocha/bin/mocha.js"), "--timeout=600000", "--slow=0", "--exit", ...files];
        process.exitCode = spawnSync(process.execPath, mocha, { stdio: "inherit" }).status ?? 1;
    },
    (error) => {
        console.error(error.message);
        process.exitCode = 1;
    },
);
