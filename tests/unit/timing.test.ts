import assert from "node:assert/strict";
import { mock } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { systemClock } from "../../agent/adapters/clock";
import { repeat } from "../../agent/core/timing";

describe("a repeating loop", () => {
    beforeEach(() => mock.timers.enable({ apis: ["setTimeout"] }));
    afterEach(() => mock.timers.reset());

    function started() {
        const turns: (() => void)[] = [];
        const loop = repeat(
            { clock: systemClock, log: assert.fail },
            "test",
            () => new Promise((resolve) => turns.push(() => resolve(250))),
        );
        const pass = async (milliseconds: number) => {
            await settle();
            mock.timers.tick(milliseconds);
            return turns.length;
        };
        return { loop, pass, endTurn: () => turns.at(-1)!() };
    }

    it("cuts its pause short when hurried, and keeps its pace from there", async () => {
        const { loop, pass, endTurn } = started();
        endTurn();
        assert.equal(await pass(100), 1);
        loop.hurry();
        assert.equal(await pass(0), 2);
        endTurn();
        assert.deepEqual([await pass(249), await pass(1)], [2, 3]);
    });

    it("finishes a turn before the one that it was hurried to, which comes at once", async () => {
        const { loop, pass, endTurn } = started();
        loop.hurry();
        assert.equal(await pass(1000), 1);
        endTurn();
        assert.equal(await pass(1), 2);
        endTurn();
        assert.equal(await pass(249), 2);
    });
});
