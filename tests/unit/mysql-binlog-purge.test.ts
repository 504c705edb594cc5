import assert from "node:assert/strict";
import { decidePurge, type PurgeObservation } from "../../agent/engines/mysql/binlog-purge";

describe("the purge of binary logs by size", () => {
    /** On a volume of 1000 bytes, closed logs of 50 bytes and ten transactions each. */
    function purge(logs: number, change: Partial<PurgeObservation> = {}) {
        const closed = Array.from({ length: logs }, (_, index) => ({ bytes: 50, through: `g:1-${20 + index * 10}` }));
        const sizes = { logBytes: logs * 50 + 10, limitBytes: 250, volumeBytes: 1000, freeBytes: 400 };
        return decidePurge({ ...sizes, closed, purged: "g:1-10", readers: { "m-1": "g:1-999" }, ...change });
    }
    const spared = (count: number) => ({ count, neededBy: [] });

    it("keeps as much as the limit allows", () => {
        assert.deepEqual([purge(4), purge(5), purge(8)], [spared(0), spared(1), spared(4)]);
        assert.deepEqual(purge(12, { limitBytes: 700 }), spared(0));
    });

    it("keeps less when data fills the volume", () => assert.deepEqual(purge(4, { freeBytes: 170 }), spared(2)));

    it("takes a tenth of a large volume for room enough", () =>
        assert.deepEqual(purge(4, { volumeBytes: 2 ** 40, freeBytes: 2 ** 40 / 10 }), spared(0)));

    it("spares what a member or the archive lacks, and all for one that does not say", () => {
        assert.deepEqual(purge(8, { readers: { "m-1": "g:1-999", "the archive": "g:1-35" } }), spared(2));
        assert.deepEqual(purge(8, { readers: { "m-1": undefined } }), spared(0));
    });

    it("spares nothing for a member that must be cloned in any case", () =>
        assert.deepEqual(purge(8, { readers: { "m-1": "g:1-5" } }), spared(4)));

    it("takes no more than it must of the logs that are needed, and tells who needs them", () => {
        const readers = { "m-1": undefined, "m-2": "g:1-999", "the archive": "g:1-15" };
        const neededBy = ["m-1", "the archive"];
        assert.deepEqual(purge(8, { readers, freeBytes: 90 }), { count: 2, neededBy });
        assert.deepEqual(purge(10, { readers }), { count: 1, neededBy });
    });
});
