// Lets the agent run the server's own programs. Their stock images have no Node, and etcd's has no shell to copy them
// out with, so an init container copies Node with its libraries to a volume, and the agent runs inside their image.
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import type { Program } from "../backup/ports";
import { toolbox } from "../contract/paths";
import { TerminalError } from "../core/errors";
import { causeInLog } from "../core/server-log";

export function installToolbox(): void {
    const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
    for (const library of sharedObjects.filter((path) => path.startsWith("/"))) {
        copyFileSync(
            library,
            basename(library).startsWith("ld-") ? toolbox.loader : join(toolbox.directory, basename(library)),
        );
    }
    copyFileSync(process.execPath, toolbox.node);
}

export const startProgram = (name: string, args: string[]): Program => new ChildProgram(name, args);

class ChildProgram implements Program {
    readonly ended: Promise<string>;
    running = true;
    private readonly child: ChildProcessByStdio<Writable, Readable, Readable>;

    constructor(name: string, args: string[]) {
        this.child = spawn(name, args);
        let output = "";
        for (const stream of [this.child.stdout, this.child.stderr])
            stream.setEncoding("utf8").on("data", (text: string) => (output = (output + text).slice(-16_000)));
        this.ended = new Promise((resolve, reject) => {
            this.child.on("error", reject).on("close", (code, signal) => {
                this.running = false;
                if (code === 0) resolve(output);
                else
                    reject(
                        new TerminalError(`${name} failed (${signal ?? `exit code ${code}`}): ${causeInLog(output)}`),
                    );
            });
        });
        // The caller learns of a failure when it next looks.
        this.ended.catch(() => undefined);
    }

    get input(): Writable {
        return this.child.stdin;
    }

    stop(): Promise<string> {
        this.child.kill();
        return this.ended;
    }

    async kill(): Promise<void> {
        this.child.kill("SIGKILL");
        await this.ended.catch(() => undefined);
    }
}
