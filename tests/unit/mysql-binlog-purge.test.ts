import assert from "node:assert/strict";
import { BinlogPurge, decidePurge, type PurgeObservation } from "../../agent/engines/mysql/binlog-purge";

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

describe("the pace of the purge", () => {
    const mebibyte = 2 ** 20;

    /** Logs at 200 MiB/s for half a minute while a member is absent. Returns the least free space, and the pauses. */
    async function burst(volumeMebibytes: number, dataMebibytes: number, binlogSpaceBytes?: number) {
        const [sizeBytes, fileBytes] = [volumeMebibytes * mebibyte, 16 * mebibyte];
        let [nowMs, first] = [0, 0];
        const files = () => Math.floor((nowMs * 0.2 * mebibyte) / fileBytes) + 1 - first;
        const usage = () => ({ sizeBytes, freeBytes: sizeBytes - dataMebibytes * mebibyte - files() * fileBytes });
        const diskProbe = { usage: usage(), probe: async () => void (diskProbe.usage = usage()) };
        const query = async (sql: string) => {
            if (sql === "SHOW BINARY LOGS")
                return Array.from({ length: files() }, (_, at) => ({
                    Log_name: `${first + at}`,
                    File_size: fileBytes,
                }));
            if (sql.startsWith("PURGE")) first = Number(/\d+/.exec(sql)![0]);
            return [];
        };
        const cache = {
            context: { clock: { uptimeMs: () => nowMs }, recordEvent: async () => {} },
            spec: { storage: { bytes: sizeBytes }, binlogSpaceBytes },
            diskProbe,
            others: ["m-1"],
            reports: async () => [],
            backupStatus: {},
        };
        const purge = new BinlogPurge(cache as any, { query } as any);
        const pauses = new Set<number>();
        let leastFree = Infinity;
        for (let probedAtMs = 0; nowMs < 30_000; nowMs += purge.pauseMs) {
            leastFree = Math.min(leastFree, usage().freeBytes / mebibyte);
            await purge.reconcile();
            pauses.add(purge.pauseMs);
            if (nowMs - probedAtMs < 2000) continue;
            probedAtMs = nowMs;
            await diskProbe.probe();
        }
        return { leastFree, pauses: [...pauses] };
    }

    for (const [what, data, limit] of [
        ["logs", 300, undefined],
        ["data, with the logs below their limit", 700, 2 ** 30],
    ] as const) {
        it(`keeps room between two looks on a small volume that is filled by ${what}`, async () => {
            const { leastFree } = await burst(1024, data, limit);
            assert.ok(leastFree > 32, `${leastFree} MiB were free`);
        });
    }

    it("looks no more often where there is plenty of room", async () =>
        assert.deepEqual((await burst(20_480, 300)).pauses, [2000]));
});
