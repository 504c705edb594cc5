import { cacheDirectory } from "./paths";
import { findProgram } from "./support/run";

export interface Machine {
    readonly platform: string;
    readonly arch: string;
    readonly isRoot: boolean;
    readonly cacheDirectory: string;
    has(program: string): boolean;
}

/** The nodes mount their own folders over these, which would hide the cache from them. */
const HIDDEN_FROM_NODE = ["/run/", "/var/lib/", "/var/log/"];

export function thisMachine(): Machine {
    return {
        platform: process.platform,
        arch: process.arch,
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
    if (!machine.has("micromamba")) {
        const platform = machine.arch === "arm64" ? "linux-aarch64" : "linux-64";
        problems.push(
            "It needs micromamba on PATH, to install Kubernetes, MySQL, Node and Vault. This installs it:\n" +
                `    curl -fsSL https://micro.mamba.pm/api/micromamba/${platform}/latest | tar -xj -C /usr/local bin/micromamba`,
        );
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
