import { writeFileSync } from "node:fs";
import { log, messageOf, Refusal } from "./log";

/** The Job's failure policy takes 1 as the update's verdict, and runs the pod again after any other code. */
export const exitCodes = { refused: 1, crashed: 2, terminated: 143 } as const;

export function stop(error: unknown): never {
    const refused = error instanceof Refusal;
    log(!refused && error instanceof Error ? (error.stack ?? error.message) : messageOf(error));
    writeFileSync("/dev/termination-log", messageOf(error));
    process.exit(refused ? exitCodes.refused : exitCodes.crashed);
}
