// Runs concurrent clients in one process, so that one monotonic clock times all their operations.
import { setTimeout as sleep } from "node:timers/promises";
import { programConfig } from "../../node/program-config";
import { messageOf } from "../../support/wait";

export interface Client<Input, Output> {
    next(): Input;
    /** Never retries, since a second attempt would be an operation that the history lacks. */
    send(input: Input, host: string | undefined): Promise<Output>;
}

/** Makes a further client of the same data. */
export type Workload<Input, Output> = () => Client<Input, Output>;

/** Times are in microseconds. One that failed has no `return`: it may take effect at any later time, or never. */
export interface Operation<Input, Output> {
    client: number;
    host?: string;
    input: Input;
    call: number;
    return?: number;
    output?: Output;
    error?: string;
}

export interface Schedule {
    /** For each client, the hosts that it tries in turn, staying with one until it fails. None means the Service. */
    routes: string[][];
    /** The clients all call at multiples of this, so that even a light load has races. */
    beatMs: number;
    longestMinutes: number;
}

/** The last line of a history that was not cut short. */
export const END_OF_HISTORY = "end";

const pauseAfterFailureMs = 250;

/** Monotonic, yet near enough to the time of day to find a moment in the servers' logs. */
export const microseconds = (): number => Math.round((performance.timeOrigin + performance.now()) * 1000);

export async function runClients<Input, Output>(
    workload: Workload<Input, Output>,
    { routes, beatMs }: Pick<Schedule, "routes" | "beatMs">,
    record: (operation: Operation<Input, Output>) => void,
    stop: AbortSignal,
): Promise<void> {
    const runClient = async (hosts: string[], index: number): Promise<void> => {
        const client = workload();
        let failures = 0;
        while (!stop.aborted) {
            const [input, host] = [client.next(), hosts[failures % hosts.length]];
            const called = { client: index, host, input, call: microseconds() };
            try {
                const output = await client.send(input, host);
                record({ ...called, return: microseconds(), output });
            } catch (error) {
                record({ ...called, error: messageOf(error) });
                failures++;
                await sleep(pauseAfterFailureMs);
            }
            // A timer can fire a moment early, and a quick operation would then run twice in one beat.
            await sleep(Math.ceil(beatMs - (performance.now() % beatMs)) + 1);
        }
    };
    await Promise.all(routes.map(runClient));
}

/** The body of a process that prints each operation as a line, until its standard input ends. */
export async function printHistory<Target, Input, Output>(
    prepare: (target: Target) => Workload<Input, Output> | Promise<Workload<Input, Output>>,
): Promise<void> {
    const { target, schedule } = programConfig<{ target: Target; schedule: Schedule }>();
    const stop = new AbortController();
    process.stdin.on("end", () => stop.abort()).resume();
    // A history that ends before it is told to would leave the later faults unchecked, so it gets no last line.
    setTimeout(() => process.exit(1), schedule.longestMinutes * 60_000);
    const print = (operation: object): void => console.log(JSON.stringify(operation));
    await runClients(await prepare(target), schedule, print, stop.signal);
    process.stdout.write(`${END_OF_HISTORY}\n`, () => process.exit(0));
}
