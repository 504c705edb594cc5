import assert from "node:assert/strict";
import { ConsensusProbe } from "../../agent/engines/mysql/consensus-probe";

describe("the probe of a group's consensus", () => {
    function stalledAfter(readings: (string | undefined)[], periodSeconds = 1) {
        const consensus = new ConsensusProbe();
        for (const agreedAt of readings) consensus.record({ agreedAt, periodSeconds });
        return consensus.stalled;
    }
    const same = (count: number) => Array(count).fill("12:00:00");

    it("has stalled after more than 30 s without an agreement, and not once there is one again", () => {
        assert.deepEqual(
            [same(7), same(8), [...same(8), "12:00:40"]].map((readings) => stalledAfter(readings)),
            [false, true, false],
        );
    });

    it("allows for members that send their statistics seldom", () => {
        assert.deepEqual([stalledAfter(same(19), 60), stalledAfter(same(20), 60)], [false, true]);
    });

    it("never stalls on a server that does not tell", () =>
        assert.equal(stalledAfter(Array(50).fill(undefined)), false));
});
