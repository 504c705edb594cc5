import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";

/** Where `ip`, `nft` and the like live; `sudo` and cron often leave some of these off PATH. */
export const SYSTEM_DIRECTORIES = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

export interface RunOptions {
    readonly cwd?: string;
    /** Added to this process's environment. */
    readonly env?: Readonly<Record<string, string>>;
    readonly input?: string;
}

export function pathDirectories(): string[] {
    return (process.env.PATH ?? "").split(delimiter).filter((directory) => directory !== "");
}

function isProgram(path: string): boolean {
    try {
        accessSync(path, constants.X_OK);
        return statSync(path).isFile();
    } catch {
        return false;
    }
}

export function findProgram(
    name: string,
    directories: readonly string[] = [...pathDirectories(), ...SYSTEM_DIRECTORIES],
): string | undefined {
    return directories.map((directory) => join(directory, name)).find(isProgram);
}

export function requireProgram(name: string, directories?: readonly string[]): string {
    const path = name.includes("/") ? name : findProgram(name, directories);
    if (path === undefined) {
        throw new Error(`The program ${name} is not installed.`);
    }
    return path;
}

export function lastLines(text: string, count: number): string {
    return text.trimEnd().split("\n").slice(-count).join("\n");
}

/** Runs a program to its end and returns its stdout. A failure carries the end of its output. */
export function run(command: readonly string[], options: RunOptions = {}): Promise<string> {
    const [program = "", ...args] = command;
    return new Promise((resolve, reject) => {
        const child = spawn(requireProgram(program), args, {
            cwd: options.cwd,
            env: { ...process.env, ...options.env },
        });
        let stdout = "";
        let stderr = "";
        child.stdout.setEncoding("utf8").on("data", (chunk: string) => (stdout += chunk));
        child.stderr.setEncoding("utf8").on("data", (chunk: string) => (stderr += chunk));
        // A program that exits without reading is judged by its exit code.
        child.stdin.on("error", () => undefined).end(options.input);
        child.on("error", reject).on("close", (code, signal) => {
            if (code === 0) {
                resolve(stdout);
            } else {
                reject(
                    new Error(`${command.join(" ")} failed (${signal ?? code}):\n${lastLines(stdout + stderr, 25)}`),
                );
            }
        });
    });
}
