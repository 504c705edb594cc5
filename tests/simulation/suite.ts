// The tests that every engine gets.
// SIMULATION_SEEDS=5000 tries that many random histories for each engine, and SIMULATION_SEEDS=17-17 only those.
import assert from "node:assert/strict";
import { type Histories, seedsPerDirected, type Simulated } from "./engines";
import { explain } from "./explain";
import { historyOf } from "./history";
import { seedsIn } from "./seeds";
import { type Engine, simulate } from "./simulate";

async function assertSound(engine: Engine, histories: Histories, seeds: number[]): Promise<void> {
    for (const seed of seeds) {
        const { failure } = await simulate(engine, histories(seed));
        if (failure) assert.fail(await explain(engine, seed, histories(seed), failure));
    }
}

export function describeEngine({ name, engine, random = historyOf, situations }: Simulated, count: number): void {
    describe(`in seeded histories of faults and updates, ${name}`, function () {
        this.timeout(0);
        const seeds = seedsIn(process.env.SIMULATION_SEEDS ?? String(count), "SIMULATION_SEEDS");

        it("keeps every invariant, and converges once the faults stop", () => assertSound(engine, random, seeds));

        for (const [situation, histories] of Object.entries(situations)) {
            const share = seeds.slice(0, Math.ceil(seeds.length / seedsPerDirected));
            it(`does so when ${situation}`, () => assertSound(engine, histories, share));
        }

        it("does the same each time for one seed", async () => {
            const traceOf = async (seed: number) => (await simulate(engine, random(seed))).trace;
            assert.deepEqual(await traceOf(2), await traceOf(2));
            assert.notDeepEqual(await traceOf(2), await traceOf(3));
        });
    });
}
