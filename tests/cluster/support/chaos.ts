import assert from "node:assert/strict";
import { runChaos } from "../../chaos/run";

export function shortChaosRun(engine: "etcd" | "mysql") {
    describe(`${engine} under random faults`, () => {
        it("heals after each round, and loses no write", async () => {
            const summary = await runChaos({ engine, seed: 135, faults: 5, minutes: 10 });
            console.log(JSON.stringify(summary));
            assert.deepEqual(summary.problems, []);
        }).timeout(30 * 60_000);
    });
}
