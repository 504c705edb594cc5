import { join } from "node:path";
import { NodeProgram } from "../node/program";
import { waitFor } from "../support/wait";
import type { EtcdWriterConfig } from "./etcd-writer";
import type { Manner, Tally } from "./loop";
import type { MysqlWriterConfig } from "./mysql-writer";

/** A client in the node's network that keeps writing, and remembers which writes were acknowledged. */
export class Writer {
    /** How many writes have been acknowledged so far. */
    count = 0;
    private readonly program: NodeProgram;
    private readonly tally: Promise<Tally>;

    private constructor(script: string, target: object, manner: Manner) {
        this.program = new NodeProgram(join(__dirname, script), { target, manner }, manner.beside);
        this.tally = this.read();
        // Whoever stops it learns of a failure.
        this.tally.catch(() => undefined);
    }

    static etcd(config: EtcdWriterConfig, manner: Manner = {}): Promise<Writer> {
        return new Writer("etcd-writer.ts", config, manner).started();
    }

    static mysql(config: MysqlWriterConfig, manner: Manner = {}): Promise<Writer> {
        return new Writer("mysql-writer.ts", config, manner).started();
    }

    /** Waits until further writes have been acknowledged. */
    async advances(seconds = 60): Promise<void> {
        const target = this.count + 10;
        await waitFor("writes to be acknowledged", seconds, () => this.count >= target);
    }

    stop(): Promise<Tally> {
        this.program.dismiss();
        return this.tally;
    }

    private async started(): Promise<this> {
        await this.advances().catch(async (error: unknown) => {
            throw new Error(`The writer did not get going: ${(await this.stop()).errors[0]}`, { cause: error });
        });
        return this;
    }

    private async read(): Promise<Tally> {
        for (; ; this.count++) {
            const line = await this.program.line();
            if (line.startsWith("{")) return JSON.parse(line) as Tally;
        }
    }
}
