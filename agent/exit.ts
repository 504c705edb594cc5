import { writeFileSync } from "node:fs";
import { log, messageOf, Refusal } from "./log";

/** Jobs' failure policies go by these: a refusal is final, and a pod that was terminated is run again. */
export const exitCodes = { refused: 1, crashed: 2, terminated: 143 } as const;

export function stop(error: unknown): never {
    const refused = error instanceof Refusal;
    log(!refused && error instanceof Error ? (error.stack ?? error.message) : messageOf(error));
    writeFileSync("/dev/termination-log", messageOf(error));
    process.exit(refused ? exitCodes.refused : exitCodes.crashed);
}
