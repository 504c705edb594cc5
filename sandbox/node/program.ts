import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { state } from "../paths";
import { bundled } from "../support/bundle";
import { inNodeNetwork } from "./network";
import { CONFIG_VARIABLE } from "./program-config";

/** One of this repository's TypeScript programs, wherever `command` runs it. */
export class RunningProgram {
    private readonly child: ChildProcessByStdio<Writable, Readable, null>;
    private readonly lines: AsyncIterator<string, undefined>;

    constructor(
        private readonly script: string,
        [program = "", ...args]: readonly string[],
        env: Readonly<Record<string, string>>,
    ) {
        this.child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "inherit"] });
        this.lines = createInterface({ input: this.child.stdout })[Symbol.asyncIterator]();
    }

    /** The next line that it prints. */
    async line(): Promise<string> {
        const { value } = await this.lines.next();
        if (value === undefined) throw new Error(`${this.script} ended without a result.`);
        return value;
    }

    /** Ends its standard input, which is its sign to finish. */
    dismiss(): void {
        this.child.stdin.end();
    }
}

function bundleFile(script: string): string {
    const code = bundled(script);
    const file = join(state.root, "programs", `${createHash("sha256").update(code).digest("hex")}.cjs`);
    if (!existsSync(file)) {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(`${file}.${process.pid}`, code);
        renameSync(`${file}.${process.pid}`, file);
    }
    return file;
}

/** A program in the control plane's network, or in that of the process `beside`. */
export class NodeProgram extends RunningProgram {
    constructor(script: string, config: object, beside?: number) {
        const command = inNodeNetwork([process.execPath, bundleFile(script)], beside);
        super(script, command, { [CONFIG_VARIABLE]: JSON.stringify(config) });
    }
}
