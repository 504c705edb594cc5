// SIMULATION_SEEDS=50000 tries that many histories for each engine, and SIMULATION_SEEDS=17-17 only those.
import assert from "node:assert/strict";
import { brokenRules } from "./broken-rules";
import { etcdEngine } from "./etcd/engine";
import { historyOf } from "./history";
import { realRules } from "./model/world";
import { mysqlEngine } from "./mysql/engine";
import { explain, simulate, type Subject } from "./simulate";

const engines = { etcd: etcdEngine, mysql: mysqlEngine };

function seedsIn(range: string): number[] {
    const [, first = "1", last] = /^(?:(\d+)-)?(\d+)$/.exec(range) ?? [];
    assert.ok(Number(last) >= Number(first), `SIMULATION_SEEDS is "${range}". Give a count, or a range such as 17-20.`);
    return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
}

describe("in seeded histories of faults and updates", function () {
    this.timeout(0);

    for (const [name, engine] of Object.entries(engines)) {
        const subject: Subject = { engine, rules: realRules };

        it(`${name} keeps every invariant, and converges once the faults stop`, () => {
            for (const seed of seedsIn(process.env.SIMULATION_SEEDS ?? "1000")) {
                const { violation } = simulate(subject, historyOf(seed));
                if (violation) assert.fail(explain(subject, seed, violation));
            }
        });

        it(`${name} does the same each time for one seed`, () => {
            const traceOf = (seed: number): string[] => simulate(subject, historyOf(seed)).world.trace;
            assert.deepEqual(traceOf(1), traceOf(1));
            assert.notDeepEqual(traceOf(1), traceOf(2));
        });
    }

    for (const { mistake, engine, rules, breaks } of brokenRules) {
        it(`an agent for ${engine} that ${mistake} is caught`, () => {
            const subject = { engine: engines[engine], rules: { ...realRules, ...rules } };
            const caught = seedsIn("1000").some(
                (seed) => simulate(subject, historyOf(seed)).violation?.promised === breaks,
            );
            assert.ok(caught, `no history breaks "${breaks}"`);
        });
    }

    it("a failure is told with its seed, and a history cut down to what causes it", () => {
        const { engine, rules } = brokenRules.find(({ breaks }) => breaks === "the leader is stopped last")!;
        const subject = { engine: engines[engine], rules: { ...realRules, ...rules } };
        const violationOf = (seed: number) => simulate(subject, historyOf(seed)).violation;
        const seed = seedsIn("1000").find((each) => historyOf(each).events.length > 10 && violationOf(each))!;

        const [heading, history] = explain(subject, seed, violationOf(seed)!).split("\n");
        const shortest = JSON.parse(history!.replace("Shortest history: ", ""));
        assert.match(heading!, new RegExp(`^Seed ${seed}\\. Broken: the leader is stopped last`));
        assert.ok(shortest.events.length <= 3, history);
        assert.equal(simulate(subject, shortest).violation?.promised, "the leader is stopped last");
    });
});
