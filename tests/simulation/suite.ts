// The tests that every engine gets.
// SIMULATION_SEEDS=5000 tries that many random histories for each engine, and SIMULATION_SEEDS=17-17 only those.
import assert from "node:assert/strict";
import { explain } from "./explain";
import { type History, historyOf } from "./history";
import { type Engine, simulate } from "./simulate";

type Histories = (seed: number) => History;

/** A directed history varies less than a random one, so it gets only a share of the seeds. */
const directedShare = 1 / 20;

function seedsIn(range: string): number[] {
    const [, first = "1", last] = /^(?:(\d+)-)?(\d+)$/.exec(range) ?? [];
    assert.ok(Number(last) >= Number(first), `SIMULATION_SEEDS is "${range}". Give a count, or a range such as 17-20.`);
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
}

async function assertSound(engine: Engine, histories: Histories, seeds: number[]): Promise<void> {
    for (const seed of seeds) {
        const { failure } = await simulate(engine, histories(seed));
        if (failure) assert.fail(await explain(engine, seed, histories(seed), failure));
    }
}

export function describeEngine(name: string, engine: Engine, count: number, directed: Record<string, Histories>): void {
    describe(`in seeded histories of faults and updates, ${name}`, function () {
        this.timeout(0);
        const seeds = seedsIn(process.env.SIMULATION_SEEDS ?? String(count));

        it("keeps every invariant, and converges once the faults stop", () => assertSound(engine, historyOf, seeds));

        for (const [situation, histories] of Object.entries(directed)) {
            const share = seeds.slice(0, Math.ceil(seeds.length * directedShare));
            it(`does so when ${situation}`, () => assertSound(engine, histories, share));
        }

        it("does the same each time for one seed", async () => {
            const traceOf = async (seed: number) => (await simulate(engine, historyOf(seed))).trace;
            assert.deepEqual(await traceOf(2), await traceOf(2));
            assert.notDeepEqual(await traceOf(2), await traceOf(3));
        });
    });
}
