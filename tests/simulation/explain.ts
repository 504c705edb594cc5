// Tells a failure so that a person can follow it.
import type { History } from "./history";
import { Violation } from "./invariants/violation";
import { shrink } from "./shrink";
import { type Engine, simulate } from "./simulate";

const mostLines = 300;

/** Which invariant was broken, or else the error's message. */
export const kindOf = (failure: Error | undefined): string | undefined =>
    failure instanceof Violation ? failure.promised : failure?.message;

/** The seed of a history that fails, its shortest form, and what happened in that. */
export async function explain(engine: Engine, seed: number, history: History, failure: Error): Promise<string> {
    const failsAlike = async (other: History) => kindOf((await simulate(engine, other)).failure) === kindOf(failure);
    const shortest = await shrink(history, failsAlike);
    const { trace, failure: last = failure } = await simulate(engine, shortest);
    return [
        `Seed ${seed}. ${last.message}`,
        `Shortest history: ${JSON.stringify(shortest)}`,
        ...(trace.length > mostLines ? trace.toSpliced(mostLines / 2, trace.length - mostLines, "...") : trace),
        ...(last instanceof Violation ? [] : [last.stack]),
    ].join("\n");
}
