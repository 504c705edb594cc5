import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { hostname } from "node:os";

const RESTART_MILLISECONDS = 1000;

export type Flags = Readonly<Record<string, string | number | boolean>>;

/** A program that is restarted whenever it exits, until it is stopped. */
export class Daemon {
    private readonly log: number;
    private child?: ChildProcess;
    private wanted = false;

    constructor(
        private readonly program: string,
        private readonly flags: Flags,
    ) {
        this.log = openSync(`/var/log/${program}.log`, "a");
    }

    start(): void {
        this.wanted = true;
        this.spawnIfWanted();
    }

    async stop(): Promise<void> {
        this.wanted = false;
        if (this.child) {
            this.child.kill("SIGKILL");
            await once(this.child, "exit");
        }
    }

    private spawnIfWanted(): void {
        if (!this.wanted || this.child) {
            return;
        }
        const args = Object.entries(this.flags).map(([name, value]) => `--${name}=${value}`);
        this.child = spawn(this.program, args, { stdio: ["ignore", this.log, this.log] });
        this.child.on("exit", (code, signal) => {
            console.error(`${new Date().toISOString()} ${hostname()}: ${this.program} exited (${signal ?? code})`);
            this.child = undefined;
            setTimeout(() => this.spawnIfWanted(), RESTART_MILLISECONDS);
        });
    }
}
