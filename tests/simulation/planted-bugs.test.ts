import assert from "node:assert/strict";
import { Group } from "../../agent/engines/mysql/group";
import { etcdServers } from "./etcd/servers";
import { explain, kindOf } from "./explain";
import { historyOf } from "./history";
import { mysqlServers } from "./mysql/servers";
import { type PlantedBug, plantedBugs, withBug } from "./planted-bugs";
import { takeOverBugs } from "./planted-take-over-bugs";
import { simulate } from "./simulate";

const engines = { etcd: etcdServers, mysql: mysqlServers };
const mostSeeds = 1000;

async function search({ engine, breaks, histories = historyOf, seed: first }: PlantedBug) {
    for (let seed = first; seed < first + mostSeeds; seed++) {
        const { failure } = await simulate(engines[engine], histories(seed));
        if (kindOf(failure) === breaks) return { seed, history: histories(seed), failure: failure! };
    }
    return assert.fail(`no history breaks "${breaks}"`);
}

describe("the simulation", function () {
    this.timeout(0);

    for (const bug of [...plantedBugs, ...takeOverBugs])
        it(`catches an agent for ${bug.engine} that ${bug.mistake}`, () => withBug(bug, () => search(bug)));

    it("tells a failure with its seed, and a history cut down to what causes it", async () => {
        const bug = plantedBugs.find(({ breaks }) => breaks === "the leader is stopped last")!;
        await withBug(bug, async () => {
            const { seed, history, failure } = await search(bug);
            const [heading, line] = (await explain(etcdServers, seed, history, failure)).split("\n");
            const shortest = JSON.parse(line!.replace("Shortest history: ", ""));
            assert.match(heading!, new RegExp(`^Seed ${seed}\\. Broken: the leader is stopped last`));
            assert.ok(shortest.events.length <= 3 && shortest.events.length < history.events.length, line);
            assert.equal(kindOf((await simulate(etcdServers, shortest)).failure), bug.breaks);
        });
    });

    it("fails on a statement that it does not know, although the sidecar would only try again", async () => {
        function setOpen(this: any) {
            return this.session.query("FLUSH TABLES");
        }
        const run = () => simulate(mysqlServers, { replicas: 1, reckless: false, events: [] });
        const { failure } = await withBug({ replaces: [[Group.prototype, "setOpen", () => setOpen]] }, run);
        assert.equal(failure?.message, 'The simulation has no model of the statement "FLUSH TABLES".');
    });
});
