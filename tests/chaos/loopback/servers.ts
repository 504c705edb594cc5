// Plain processes on the loopback, on which the checks' planted bugs need no cluster.
import { type ChildProcess, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Launch } from "../../../sandbox/load/history/recorder";
import { RunningProgram } from "../../../sandbox/node/program";
import { CONFIG_VARIABLE } from "../../../sandbox/node/program-config";
import { bundled } from "../../../sandbox/support/bundle";
import { lastLines } from "../../../sandbox/support/run";
import { waitFor } from "../../../sandbox/support/wait";

export const loopback = "127.0.0.1";

let nextPort = 34_000 + randomInt(900);

/** Never the same one twice, although nothing listens on it yet. */
export async function freePort(): Promise<number> {
    const [port, probe] = [nextPort++, createServer()];
    try {
        await once(probe.listen(port, loopback), "listening");
    } catch (error) {
        if (error.code === "EADDRINUSE") return freePort();
        throw error;
    }
    await once(probe.close(), "close");
    return port;
}

export class Servers {
    readonly folder = mkdtempSync(join(tmpdir(), "quorate-servers-"));
    private readonly running: { child: ChildProcess; closed: Promise<unknown> }[] = [];

    /** Returns once `serves` no longer throws. */
    async start(program: string, args: string[], serves: () => Promise<unknown>) {
        const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe"] });
        let log = "";
        child.stderr.on("data", (text) => (log += text));
        this.running.push({ child, closed: once(child, "close").catch((error) => (log += error.message)) });
        await waitFor(`${program} to serve`, 60, () => serves().then(() => true)).catch((error) => {
            throw new Error(`${error.message}\n${lastLines(log, 15)}`);
        });
    }

    /** Runs the clients' program as a chaos run does, but in this network. */
    readonly launch: Launch = (script, config) => {
        const file = join(mkdtempSync(join(this.folder, "program-")), "main.cjs");
        writeFileSync(file, bundled(script));
        return new RunningProgram(script, [process.execPath, file], { [CONFIG_VARIABLE]: JSON.stringify(config) });
    };

    async end() {
        for (const { child } of this.running) child.kill("SIGKILL");
        await Promise.all(this.running.map(({ closed }) => closed));
        rmSync(this.folder, { recursive: true });
    }
}
