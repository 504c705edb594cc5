// This process's log, and how the process ends.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, TerminalError } from "../core/errors";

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

let underWay: Promise<unknown> = Promise.resolve();

/** Holds off `terminate` for a moment, so that a change and the Event that tells of it are not parted. */
export function uninterrupted<T>(work: Promise<T>): Promise<T> {
    underWay = work.catch(() => undefined);
    return work;
}

export async function terminate(exitCode: number): Promise<never> {
    await Promise.race([underWay, sleep(1000)]);
    process.exit(exitCode);
}
