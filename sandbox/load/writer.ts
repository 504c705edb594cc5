import { type ChildProcessByStdio, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { inNodeNetwork } from "../node/network";
import { waitFor } from "../support/wait";
import type { EtcdWriterConfig } from "./etcd-writer";
import type { Tally } from "./loop";
import type { MysqlWriterConfig } from "./mysql-writer";

/** A client in the node's network that keeps writing, and remembers which writes were acknowledged. */
export class Writer {
    /** How many writes have been acknowledged so far. */
    count = 0;
    private readonly child: ChildProcessByStdio<Writable, Readable, null>;
    private readonly tally: Promise<Tally | undefined>;

    private constructor(script: string, config: object) {
        const [program = "", ...args] = inNodeNetwork([
            process.execPath,
            "-r",
            require.resolve("ts-node/register"),
            join(__dirname, script),
        ]);
        this.child = spawn(program, args, {
            env: { ...process.env, WRITER_CONFIG: JSON.stringify(config) },
            stdio: ["pipe", "pipe", "inherit"],
        });
        this.tally = this.read();
    }

    static etcd(config: EtcdWriterConfig): Promise<Writer> {
        return new Writer("etcd-writer.ts", config).started();
    }

    static mysql(config: MysqlWriterConfig): Promise<Writer> {
        return new Writer("mysql-writer.ts", config).started();
    }

    /** Waits until further writes have been acknowledged. */
    async advances(seconds = 60): Promise<void> {
        const target = this.count + 10;
        await waitFor("writes to be acknowledged", seconds, () => this.count >= target);
    }

    async stop(): Promise<Tally> {
        this.child.stdin.end();
        const tally = await this.tally;
        if (!tally) throw new Error("The writer ended without a result.");
        return tally;
    }

    private async started(): Promise<this> {
        await this.advances().catch(async (error: unknown) => {
            throw new Error(`The writer did not get going: ${(await this.stop()).errors[0]}`, { cause: error });
        });
        return this;
    }

    private async read(): Promise<Tally | undefined> {
        for await (const line of createInterface({ input: this.child.stdout })) {
            if (line.startsWith("{")) return JSON.parse(line) as Tally;
            this.count++;
        }
        return undefined;
    }
}
