// The body of a writer process. It writes rising numbers until its standard input ends, then prints what happened.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../support/wait";

export interface Tally {
    acknowledged: number[];
    /** Writes whose first attempt failed, and those whose one retry failed too. */
    failedOnce: number;
    failedTwice: number;
    /** The longest time between two acknowledged writes. */
    longestGapMs: number;
    errors: string[];
}

export type Write = (number: number) => Promise<void>;

const retryMs = 250;
const pauseMs = 15;
const longestRunMs = 30 * 60_000;

async function writeUntilStopped(write: Write, first: number): Promise<Tally> {
    let stopped = false;
    process.stdin.on("end", () => (stopped = true)).resume();
    const tally: Tally = { acknowledged: [], failedOnce: 0, failedTwice: 0, longestGapMs: 0, errors: [] };
    const attempt = (number: number): Promise<boolean> =>
        write(number).then(
            () => true,
            async (error: unknown) => {
                if (tally.errors.length < 50) tally.errors.push(`${new Date().toISOString()} ${messageOf(error)}`);
                await sleep(retryMs);
                return false;
            },
        );

    let last: number | undefined;
    for (let number = first; !stopped && performance.now() < longestRunMs; number++) {
        let done = await attempt(number);
        if (!done) {
            tally.failedOnce++;
            done = await attempt(number);
        }
        if (!done) {
            tally.failedTwice++;
            continue;
        }
        tally.acknowledged.push(number);
        tally.longestGapMs = Math.max(tally.longestGapMs, performance.now() - (last ?? Infinity));
        last = performance.now();
        console.log("acknowledged");
        await sleep(pauseMs);
    }
    return tally;
}

export function runWriter<Config>(connect: (config: Config) => Write | Promise<Write>): void {
    const config = JSON.parse(process.env.WRITER_CONFIG ?? "{}") as Config;
    // Numbers from the clock, so that one cluster can take several writers in turn.
    void Promise.resolve(connect(config))
        .then((write) => writeUntilStopped(write, Date.now() * 1000))
        .then((tally) => process.stdout.write(`${JSON.stringify(tally)}\n`, () => process.exit(0)));
}
