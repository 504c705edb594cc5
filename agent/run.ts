import { writeFileSync } from "node:fs";
import type { Engine } from "./cluster/engine";
import { Site } from "./cluster/site";
import type { Command, Description } from "./description";
import { log, messageOf, Refusal } from "./log";
import { prepare } from "./member/prepare";
import { runSidecar } from "./member/sidecar";
import { apply } from "./rollout/apply";

/** The Job's failure policy takes 1 as the update's verdict, and runs the pod again after any other code. */
const exitCodes = { refused: 1, crashed: 2, terminated: 143 } as const;

function stop(error: unknown): never {
    const refused = error instanceof Refusal;
    log(!refused && error instanceof Error ? (error.stack ?? error.message) : messageOf(error));
    writeFileSync("/dev/termination-log", messageOf(error));
    process.exit(refused ? exitCodes.refused : exitCodes.crashed);
}

/** Runs the command that the container was started with. */
export function run<D extends Description>(engine: Engine<D>): void {
    const commands: Record<Command, (site: Site, engine: Engine<D>) => Promise<void>> = {
        prepare,
        sidecar: runSidecar,
        apply,
    };
    const command = process.argv[2] as Command;
    // As process 1, Node would otherwise ignore the signal.
    process.on("SIGTERM", () => process.exit(command === "sidecar" ? 0 : exitCodes.terminated));
    process.on("uncaughtException", stop);
    commands[command](new Site(), engine).then(() => process.exit(0), stop);
}
