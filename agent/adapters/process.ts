// This process's log, and how the process ends.
import { writeFileSync } from "node:fs";
import { messageOf, TerminalError } from "../core/errors";
import { Termination } from "../core/kubernetes/termination";
import { systemClock } from "./clock";

/** For Jobs' failure policies: a terminal error is final, a terminated pod runs again, and a backup retries a crash. */
export const exitCodes = { terminalError: 1, crashed: 2, terminated: 143 } as const;

export function logToConsole(message: string): void {
    console.log(`${new Date().toISOString()} ${message}`);
}

/** Ends the process. The message goes to the pod's status too, where Pulumi and the update's Job read it. */
export function exitWithError(error: unknown): never {
    const terminal = error instanceof TerminalError;
    logToConsole(!terminal && error instanceof Error ? (error.stack ?? error.message) : messageOf(error));
    writeFileSync("/dev/termination-log", messageOf(error));
    process.exit(terminal ? exitCodes.terminalError : exitCodes.crashed);
}

export const termination = new Termination(systemClock);

export async function terminate(exitCode: number): Promise<never> {
    await termination.begin();
    process.exit(exitCode);
}
