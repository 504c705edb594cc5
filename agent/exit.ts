import { writeFileSync } from "node:fs";
import { log, messageOf, Refusal } from "./log";
import { sleep } from "./timing";

/** Jobs' failure policies go by these: a refusal is final, and a pod that was terminated is run again. */
export const exitCodes = { refused: 1, crashed: 2, terminated: 143 } as const;

export function stop(error: unknown): never {
    const refused = error instanceof Refusal;
    log(!refused && error instanceof Error ? (error.stack ?? error.message) : messageOf(error));
    writeFileSync("/dev/termination-log", messageOf(error));
    process.exit(refused ? exitCodes.refused : exitCodes.crashed);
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
