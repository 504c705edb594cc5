import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { systemClock } from "../../agent/adapters/clock";
import { JoinAttempts } from "../../agent/engines/mysql/join-attempts";

describe("a MySQL member's attempts to join", () => {
    const failing = () => sleep(30).then(() => Promise.reject(new Error("no seed answers")));

    it("are shown to its peers while one is under way, however it ends", async () => {
        const joins = new JoinAttempts(systemClock);
        const attempt = assert.rejects(joins.attempt(["m-1"], failing), /no seed answers/);
        assert.deepEqual(joins.seeds, ["m-1"]);
        await attempt;
        assert.equal(joins.seeds, undefined);
    });

    it("leave the length of one that failed, until the member is in a group", async () => {
        const joins = new JoinAttempts(systemClock);
        await assert.rejects(joins.attempt(["m-1"], failing));
        assert.ok(joins.observe(false, true).failedJoinSeconds! >= 0.025);
        joins.observe(true, false);
        assert.equal(joins.observe(false, true).failedJoinSeconds, undefined);
    });

    it("each send the member to the back of the queue", async () => {
        const joins = new JoinAttempts(systemClock);
        joins.observe(false, true);
        await assert.rejects(joins.attempt(["m-1"], failing));
        const since = performance.now();
        assert.ok(joins.observe(false, true).queuedSeconds * 1000 <= performance.now() - since + 1);
    });
});
