import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { inNodeNetwork } from "./network";

const configVariable = "PROGRAM_CONFIG";

/** What a program was started with. */
export const programConfig = <Config>(): Config => JSON.parse(process.env[configVariable] ?? "") as Config;

/** One of this repository's TypeScript programs, running in the node's network, or in that of the process `beside`. */
export class NodeProgram {
    private readonly child: ChildProcessByStdio<Writable, Readable, null>;
    private readonly lines: AsyncIterator<string, undefined>;

    constructor(
        private readonly script: string,
        config: object,
        beside?: number,
    ) {
        const [program = "", ...args] = inNodeNetwork(
            [process.execPath, "-r", require.resolve("ts-node/register"), script],
            beside,
        );
        this.child = spawn(program, args, {
            env: { ...process.env, [configVariable]: JSON.stringify(config) },
            stdio: ["pipe", "pipe", "inherit"],
        });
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
