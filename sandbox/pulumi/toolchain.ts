import { readdir } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { cacheDirectory, state } from "../paths";
import { bundleProgram } from "../support/bundle";
import { replaceWithLink } from "../support/link";
import type { Step } from "../support/progress";
import { findProgram, pathDirectories } from "../support/run";
import { goModuleSteps, goPrograms, type GoModuleName } from "../tools/go";

const GO_MODULES: readonly GoModuleName[] = ["pulumi", "kubernetes-provider"];
const STAND_INS = { "pulumi-language-nodejs": "language-host.ts", "pulumi-resource-random": "random-provider.ts" };

/** PATH as it was before any sandbox's `env` added to it. */
export function userPath(): string[] {
    return pathDirectories().filter((directory) => !resolve(directory).startsWith(cacheDirectory + sep));
}

export function userHasPulumi(): boolean {
    return findProgram("pulumi", userPath()) !== undefined;
}

export function pulumiSteps(): Step[] {
    return userHasPulumi() ? [] : GO_MODULES.flatMap(goModuleSteps);
}

/** Puts the CLI and its plugins side by side, where Pulumi looks for a language host that came with it. */
export async function installPulumi(): Promise<void> {
    for (const folder of GO_MODULES.map(goPrograms)) {
        for (const name of await readdir(folder)) {
            await replaceWithLink(join(folder, name), join(state.bin, name));
        }
    }
    for (const [name, source] of Object.entries(STAND_INS)) {
        await bundleProgram(join(__dirname, source), join(state.bin, name));
    }
}
