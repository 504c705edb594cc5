import { join } from "node:path";
import type { Kubectl } from "../clients/kubectl";
import { startInPod } from "../clients/pod-program";
import { NodeProgram, type RunningProgram } from "../node/program";
import { waitFor } from "../support/wait";
import type { EtcdWriterConfig } from "./etcd-writer";
import type { Manner, Tally } from "./loop";
import type { MysqlTarget } from "./mysql-connection";

/** A client that keeps writing, and remembers which writes were acknowledged. */
export class Writer {
    /** How many writes have been acknowledged so far. */
    count = 0;
    /** When each was, by this process's `performance.now()`. */
    readonly acknowledgedAt: number[] = [];
    private readonly tally: Promise<Tally>;

    private constructor(private readonly program: RunningProgram) {
        this.tally = this.read();
        // Whoever stops it learns of a failure.
        this.tally.catch(() => undefined);
    }

    static etcd(config: EtcdWriterConfig, manner: Manner = {}, inPod?: Kubectl): Promise<Writer> {
        return Writer.start("etcd-writer.ts", config, manner, inPod);
    }

    static mysql(config: MysqlTarget, manner: Manner = {}, inPod?: Kubectl): Promise<Writer> {
        return Writer.start("mysql-writer.ts", config, manner, inPod);
    }

    /** It runs in a pod of the namespace `inPod`, or else in the sandbox's own network. */
    private static async start(name: string, target: object, manner: Manner, inPod?: Kubectl): Promise<Writer> {
        const [script, config] = [join(__dirname, name), { target, manner }];
        const program = inPod
            ? await startInPod(inPod, script, config)
            : new NodeProgram(script, config, manner.beside);
        return new Writer(program).started();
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
            this.acknowledgedAt.push(performance.now());
        }
    }
}
