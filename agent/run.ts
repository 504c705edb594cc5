import type { Engine } from "./cluster/engine";
import { Site } from "./cluster/site";
import type { Command, Description } from "./description";
import { exitCodes, stop, terminate } from "./exit";
import { Refusal } from "./log";
import { prepare } from "./member/prepare";
import { runSidecar } from "./member/sidecar";
import { apply } from "./rollout/apply";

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
    process.on("SIGTERM", () => void terminate(name === "sidecar" || name === "ship-logs" ? 0 : exitCodes.terminated));
    process.on("uncaughtException", stop);
    command(new Site(), engine).then(() => process.exit(0), stop);
}
