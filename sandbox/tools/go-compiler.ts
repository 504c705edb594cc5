// The machine's own Go if it is new enough, and otherwise conda-forge's.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { buildStep, cacheEntry } from "../support/cache";
import type { Step } from "../support/progress";
import { findProgram, run, type RunOptions } from "../support/run";
import { installCondaPackages } from "./conda";

/** As the `go.mod` files of `sandbox/go` ask. */
export const GO_VERSION = "1.26.8";

// conda-forge can be some patch releases behind. Its Go then fetches the one that a module asks for, as a Go module.
const PACKAGES = [`go-nocgo=${GO_VERSION.replace(/\.\d+$/, "")}`];
const entry = cacheEntry("go", PACKAGES);
const prefix = "conda";

/** `printed` is the output of `go version`. */
export function isNewEnough(printed: string): boolean {
    const version = /\bgo(\d+(\.\d+)*)/.exec(printed)?.[1] ?? "0";
    return version.localeCompare(GO_VERSION, "en", { numeric: true }) >= 0;
}

function machineGo(): string | undefined {
    const go = findProgram("go");
    if (go === undefined) return undefined;
    const { stdout } = spawnSync(go, ["version"], { encoding: "utf8", env: { ...process.env, GOTOOLCHAIN: "local" } });
    return isNewEnough(stdout) ? go : undefined;
}

export function goCompilerSteps(): Step[] {
    const install = (folder: string): Promise<void> =>
        installCondaPackages(PACKAGES, join(folder, prefix), join(entry, prefix));
    return machineGo() === undefined ? [buildStep("installing Go", entry, install)] : [];
}

/** It works after `goCompilerSteps`. */
export function runGo(args: readonly string[], options: RunOptions): Promise<string> {
    const go = machineGo();
    if (go !== undefined) return run([go, ...args], options);
    // An inherited GOROOT would be that of the Go which is too old.
    const env = { ...options.env, GOROOT: "", GOTOOLCHAIN: "auto" };
    return run([join(entry, prefix, "bin", "go"), ...args], { ...options, env });
}
