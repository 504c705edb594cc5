// The `quorate` command, which is installed as `kubectl-quorate` too.
import { basename } from "node:path";
import { messageOf, TerminalError } from "../agent/core/errors";
import { ApiError } from "../agent/core/ports/kubernetes";
import { isForbidden } from "./kubernetes/client";
import { programOf, withCommandFirst } from "./program";

function explain(error: unknown): string {
    const message = messageOf(error);
    if (isForbidden(error))
        return `A right is missing: ${message}. The Role for each command is in docs/cli.md of the package.`;
    if (error instanceof ApiError && error.status === 401)
        return "The API server does not accept the kubeconfig's credentials. Log in again.";
    if (error instanceof ApiError && error.status === 0)
        return `Cannot go on: ${message}. Check the context, or raise --request-timeout.`;
    return error instanceof TerminalError ? message : `Cannot go on: ${message}`;
}

async function main(): Promise<void> {
    const [, script = "", ...args] = process.argv;
    // A reader such as `head` may stop early.
    process.stdout.on("error", ({ code }: NodeJS.ErrnoException) =>
        process.exit(code === "EPIPE" ? process.exitCode : 1),
    );
    try {
        const name = basename(script).startsWith("kubectl-") ? "kubectl quorate" : "quorate";
        await programOf(name).parseAsync(withCommandFirst(args), { from: "user" });
    } catch (error) {
        console.error(explain(error));
        process.exitCode = 1;
    }
    // A request to a node that does not answer may still be open, so the process ends once its output is written.
    for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write("", resolve));
    process.exit();
}

void main();
