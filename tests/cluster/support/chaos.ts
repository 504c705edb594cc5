import assert from "node:assert/strict";
import { readPlan } from "../../chaos/plan";
import { runChaos } from "../../chaos/run";

/** A fixed list, so that a new kind of fault does not change the rounds or their time. */
const kinds = "kill-server,kill-sidecar,delete-pod,freeze-pod,cut-pod,empty-volume,stop-api-server,kill-update";

export function shortChaosRun(engine: "etcd" | "mysql") {
    describe(`${engine} under random faults`, () => {
        it("takes writes while a majority is sound, heals after each round, and loses no write", async () => {
            const summary = await runChaos(
                readPlan([`--engine=${engine}`, `--only=${kinds}`, "--seed=4991", "--faults=5"]),
            );
            console.log(JSON.stringify(summary));
            assert.deepEqual(summary.problems, []);
        }).timeout(30 * 60_000);
    });
}
