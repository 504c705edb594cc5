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

type Commands<D extends Description> = Partial<Record<Command, (site: Site, engine: Engine<D>) => Promise<void>>>;

/** Runs the command that the container was started with. */
export function run<D extends Description>(engine: Engine<D>, own: Commands<D> = {}): void {
    const commands: Commands<D> = {
        prepare,
        sidecar: runSidecar,
        apply,
        // Loaded when needed, so that a sidecar does not carry them in memory.
        "install-toolbox": async () => (await import("./archive/toolbox.js")).installToolbox(),
        "back-up": async (site) => (await import("./archive/backup.js")).backUp(site, await engine.archiver()),
        "check-store": async (site) => (await import("./archive/backup.js")).checkStore(site, engine),
        ...own,
    };
    const name = process.argv[2] as Command;
    const command = commands[name] ?? stop(new Refusal(`The agent has no command ${name}.`));
    // As process 1, Node would otherwise ignore the signal.
    process.on("SIGTERM", () => process.exit(name === "sidecar" || name === "ship-logs" ? 0 : exitCodes.terminated));
    process.on("uncaughtException", stop);
    command(new Site(), engine).then(() => process.exit(0), stop);
}
