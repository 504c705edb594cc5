// The body of a writer process. It writes rising numbers until its standard input ends, then prints what happened.
import { setTimeout as sleep } from "node:timers/promises";
import { programConfig } from "../node/program-config";
import { messageOf } from "../support/wait";

export interface Manner {
    /** Hosts to use in place of the Service. The writer stays with one for as long as that takes its writes. */
    roam?: string[];
    /** A process in whose pod's network to run, in place of the control plane's. */
    beside?: number;
    /** Whether each write takes a new connection, and so shows where the Service leads at that moment. */
    redial?: boolean;
    pauseMs?: number;
    longestMinutes?: number;
}

/** Which cluster says that it committed a write, and at which place in its history. */
export type Receipt = [cluster: string, position: string];

export interface Tally {
    acknowledged: number[];
    receipts: Receipt[];
    /** Writes whose first attempt failed, and those whose one retry failed too. */
    failedOnce: number;
    failedTwice: number;
    /** The longest time between two acknowledged writes. */
    longestGapMs: number;
    errors: string[];
}

/** `host` is absent for the Service. */
export type Write = (number: number, host: string | undefined) => Promise<Receipt>;

const retryMs = 250;

async function writeUntilStopped(
    write: Write,
    first: number,
    { roam = [], pauseMs = 15, longestMinutes = 30 }: Manner,
): Promise<Tally> {
    let stopped = false;
    process.stdin.on("end", () => (stopped = true)).resume();
    const tally: Tally = { acknowledged: [], receipts: [], failedOnce: 0, failedTwice: 0, longestGapMs: 0, errors: [] };
    let failures = 0;
    const attempt = (number: number): Promise<Receipt | undefined> =>
        write(number, roam[failures % roam.length]).catch(async (error: unknown) => {
            if (failures++ < 50) tally.errors.push(`${new Date().toISOString()} ${messageOf(error)}`);
            return sleep(retryMs, undefined);
        });
    let last: number | undefined;
    for (let number = first; !stopped && performance.now() < longestMinutes * 60_000; number++) {
        let receipt = await attempt(number);
        if (!receipt) {
            tally.failedOnce++;
            receipt = await attempt(number);
        }
        if (!receipt) {
            tally.failedTwice++;
            continue;
        }
        tally.acknowledged.push(number);
        tally.receipts.push(receipt);
        tally.longestGapMs = Math.max(tally.longestGapMs, performance.now() - (last ?? Infinity));
        last = performance.now();
        console.log("acknowledged");
        await sleep(pauseMs);
    }
    return tally;
}

export function runWriter<Target>(connect: (target: Target, manner: Manner) => Write | Promise<Write>): void {
    const { target, manner } = programConfig<{ target: Target; manner: Manner }>();
    // Numbers from the clock, so that one cluster can take several writers that start a second apart.
    void Promise.resolve(connect(target, manner))
        .then((write) => writeUntilStopped(write, Date.now() * 1000, manner))
        .then((tally) => process.stdout.write(`${JSON.stringify(tally)}\n`, () => process.exit(0)));
}
