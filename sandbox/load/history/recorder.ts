import { join } from "node:path";
import { NodeProgram, type RunningProgram } from "../../node/program";
import { waitFor } from "../../support/wait";
import type { EtcdTarget } from "../etcd-connection";
import type { MysqlTarget } from "../mysql-connection";
import type { Append } from "./appends";
import { END_OF_HISTORY, type Operation, type Schedule } from "./clients";
import type { RegisterOperation } from "./registers";

export type Launch = (script: string, config: object) => RunningProgram;

const inSandboxNetwork: Launch = (script, config) => new NodeProgram(script, config);

/** Waits until that many different clients have each had a further operation answered. */
export async function clientsAdvance(
    history: readonly Operation<unknown, unknown>[],
    clients: number,
    seconds = 60,
): Promise<void> {
    const start = history.length;
    await waitFor(`${clients} clients to be answered`, seconds, () => {
        const recent = history.slice(start);
        const answered = new Set(recent.filter(({ error }) => error === undefined).map(({ client }) => client));
        if (answered.size >= clients) return true;
        const errors = new Set(recent.flatMap(({ host = "the Service", error }) => (error ? `${host}: ${error}` : [])));
        throw new Error([`${answered.size} were`, ...[...errors].slice(0, 6)].join("; "));
    });
}

/** A process of concurrent clients, and the history of what they asked and were told. */
export class Recorder<Entry> {
    /** It grows while the clients run. */
    readonly history: Entry[] = [];
    private readonly ended: Promise<void>;

    private constructor(private readonly program: RunningProgram) {
        this.ended = this.read();
        // Whoever stops it learns of a failure.
        this.ended.catch(() => undefined);
    }

    static etcd(target: EtcdTarget, schedule: Schedule, launch = inSandboxNetwork): Recorder<RegisterOperation> {
        return new Recorder(launch(join(__dirname, "etcd-main.ts"), { target, schedule }));
    }

    static mysql(target: MysqlTarget, schedule: Schedule, launch = inSandboxNetwork): Recorder<Append> {
        return new Recorder(launch(join(__dirname, "mysql-main.ts"), { target, schedule }));
    }

    /** Fails if the process had died, since its history may then lack writes that took effect. */
    async stop(): Promise<Entry[]> {
        this.program.dismiss();
        await this.ended;
        return this.history;
    }

    private async read(): Promise<void> {
        for (let line; (line = await this.program.line()) !== END_OF_HISTORY;) {
            this.history.push(JSON.parse(line) as Entry);
        }
    }
}
