// Installs and builds whatever is missing or stale, so that every npm script works on a fresh clone.
// It runs before any dependency exists, and keeps stdout free for the script that follows it.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const BUILD_INPUTS = [
    "agent",
    "cli",
    "components",
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "tsconfig.build.json",
];
const BUILD_STAMP = "dist/.sources.sha256";

function npm(...args) {
    console.error(`npm ${args.join(" ")}`);
    // An outer `npm run -s` would otherwise silence this one's errors too.
    const { status, error } = spawnSync("npm", [...args, "--loglevel=error"], {
        stdio: ["ignore", process.stderr, process.stderr],
        shell: process.platform === "win32",
    });
    if (status !== 0) {
        console.error(`npm ${args[0]} failed${error ? `: ${error.message}` : ""}`);
        process.exit(status ?? 1);
    }
}

function lockedPackages(file) {
    return JSON.parse(readFileSync(file, "utf8")).packages;
}

function isInstalled() {
    // npm writes this file last, so an interrupted install has none.
    const record = "node_modules/.package-lock.json";
    if (!existsSync(record)) {
        return false;
    }
    const installed = lockedPackages(record);
    return Object.entries(lockedPackages("package-lock.json")).every(([path, wanted]) =>
        path in installed ? installed[path].version === wanted.version : path === "" || wanted.optional,
    );
}

function filesUnder(path) {
    if (!statSync(path).isDirectory()) {
        return [path];
    }
    return readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

function hashBuildInputs() {
    const hash = createHash("sha256");
    for (const file of BUILD_INPUTS.filter(existsSync).flatMap(filesUnder).sort()) {
        hash.update(`${file}\0`).update(readFileSync(file)).update("\0");
    }
    return hash.digest("hex");
}

process.chdir(join(dirname(fileURLToPath(import.meta.url)), ".."));

if (!isInstalled()) {
    npm("ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund");
}

const sources = hashBuildInputs();
if (!existsSync(BUILD_STAMP) || readFileSync(BUILD_STAMP, "utf8") !== sources) {
    rmSync("dist", { recursive: true, force: true });
    npm("run", "build");
    writeFileSync(BUILD_STAMP, sources);
}
