import { cacheDirectory } from "./paths";
import { findProgram } from "./support/run";

export interface Machine {
    readonly platform: string;
    readonly isRoot: boolean;
    readonly cacheDirectory: string;
    has(program: string): boolean;
}

/** The node mounts its own folders over these, which would hide the cache from it. */
const HIDDEN_FROM_NODE = ["/run/", "/var/lib/", "/var/log/"];

export function thisMachine(): Machine {
    return {
        platform: process.platform,
        isRoot: process.getuid?.() === 0,
        cacheDirectory,
        has: (program) => findProgram(program) !== undefined,
    };
}

/** What stands in the way of touching a sandbox at all. */
export function accessProblems(machine: Machine): string[] {
    if (machine.platform !== "linux") {
        return [`It needs Linux, and this is ${machine.platform}.`];
    }
    return machine.isRoot ? [] : ["It needs root, to create namespaces and cgroups."];
}

/** What stands in the way of starting one. */
export function startProblems(machine: Machine): string[] {
    const problems = accessProblems(machine);
    if (machine.platform !== "linux") {
        return problems;
    }
    if (!machine.has("go")) {
        problems.push("It needs Go on PATH, to build Pulumi, etcd and the Vitess client.");
    }
    if (!machine.has("micromamba")) {
        problems.push("It needs micromamba on PATH, to install Kubernetes, MySQL, Node and Vault.");
    }
    const hidden = HIDDEN_FROM_NODE.find((folder) => machine.cacheDirectory.startsWith(folder));
    if (hidden !== undefined) {
        problems.push(`Its cache cannot be under ${hidden}. Set XDG_CACHE_HOME to another folder.`);
    }
    return problems;
}

export function refuseIfAny(problems: readonly string[]): void {
    if (problems.length > 0) {
        throw new Error(
            [
                "The sandbox cannot run here.",
                ...problems.map((problem) => `  - ${problem}`),
                "To use a cluster of your own instead, install Pulumi and run: npm start -- --context NAME",
            ].join("\n"),
        );
    }
}
