// Further sandboxes, beside the usual one. A process has one sandbox for life, so these are run by a child process.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { namedSandboxes } from "./paths";
import { run } from "./support/run";

/** Runs `npm run sandbox` with those arguments on the sandbox of that name. */
export function onSandbox(name: string, ...args: string[]): Promise<string> {
    const command = [process.execPath, "-r", require.resolve("ts-node/register"), join(__dirname, "main.ts")];
    return run([...command, ...args], { env: { QUORATE_SANDBOX: name } });
}

export async function removeNamedSandboxes(): Promise<void> {
    for (const name of existsSync(namedSandboxes) ? readdirSync(namedSandboxes) : []) await onSandbox(name, "down");
}
