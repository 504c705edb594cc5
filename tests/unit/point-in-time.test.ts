import assert from "node:assert/strict";
import { createWriteStream, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { localDisk } from "../../agent/adapters/disk";
import type { Manifest } from "../../agent/backup/catalog";
import { putObject } from "../../agent/backup/objects";
import type { Repository } from "../../agent/backup/repository";
import { Progress } from "../../agent/backup/progress";
import { putJson } from "../../agent/backup/manifests";
import { systemClock } from "../../agent/adapters/clock";
import {
    type Archive,
    pruneLogs,
    readArchive,
    type Run,
    segmentStem,
} from "../../agent/engines/mysql/backup/binlog-catalog";
import { transactionsIn } from "../../agent/engines/mysql/backup/binlog-file";
import { chooseRange, rangeOf, targetOf } from "../../agent/engines/mysql/backup/ranges";
import { RelayLogs } from "../../agent/engines/mysql/backup/relay-logs";
import { compact, subtract } from "../../agent/engines/mysql/gtids";
import { aBackup, MemoryStore } from "./support/archive";
import { group, isoOf, logOf, range, upTo } from "./support/binlogs";
import { scratchFolder } from "./support/scratch";

/** Holds the first `count` transactions, and was finished before the next. */
const backupAt = (count: number, history = "first"): Manifest =>
    aBackup(`at-${count}`, { position: upTo(count), finishedAt: isoOf(count + 0.5), history });

const runOf = (first: number, end: number, before: number, after: number): Run => ({
    ...{ first, end },
    ...{ before: upTo(before), after: upTo(after), through: isoOf(after + 0.9) },
});

describe("the backup that a point in time starts from", () => {
    // The logs of transactions 11 to 20 were purged before they were shipped.
    const gapped: Archive = new Map([["first", [runOf(0, 3, 2, 10), runOf(3, 5, 20, 30)]]]);
    const among = (backups: Manifest[], until: string, archive = gapped, named?: Manifest): string => {
        const candidates = named ? [named] : backups.filter(({ verificationFailure }) => !verificationFailure);
        return chooseRange(archive, { candidates, backups }, until, named !== undefined).backup.id;
    };
    const chosen = (until: string, counts = [1, 3, 6, 15, 22]): string =>
        among(
            counts.map((count) => backupAt(count)),
            until,
        );

    it("is the newest that holds nothing later", () => {
        const times = [3.5, 6.4, 6.5, 10.9, 30.9].map((second) => chosen(isoOf(second)));
        assert.deepEqual(times, ["at-3", "at-3", "at-6", "at-6", "at-22"]);
    });

    it("does not hold the transaction that is to be left out", () => {
        const gtids = [4, 6, 7, 30].map((number) => chosen(`${group}:${number}`));
        assert.deepEqual(gtids, ["at-3", "at-3", "at-6", "at-22"]);
    });

    it("is none before the logs, in their gap or after their end, and the error gives what exists", () => {
        const outside = [...[2, 3.4, 11, 16, 21, 31].map(isoOf), ...[3, 11, 21, 31].map((n) => `${group}:${n}`)];
        const ranges = `from ${isoOf(3.5)} to ${isoOf(10.9)}, [^;]*; or any time from ${isoOf(22.5)} to ${isoOf(30.9)}`;
        for (const until of outside)
            assert.throws(() => chosen(until), new RegExp(`outside the archive\\. Give any time ${ranges}`), until);
    });

    describe('for "latest"', () => {
        const recovered: Archive = new Map([
            ["first", [runOf(0, 3, 2, 10)]],
            ["second", [runOf(0, 1, 8, 12)]],
        ]);
        const points = `Give any time from ${isoOf(3.5)} to ${isoOf(10.9)}, `;

        it("is the newest, also while the logs have yet to reach it", () => {
            assert.deepEqual([chosen("latest"), chosen("latest", [22, 31])], ["at-22", "at-31"]);
            assert.equal(among([backupAt(3), backupAt(11, "second")], "latest", recovered), "at-11");
        });

        it("is none if later logs follow a gap or a recovery, and the error gives the points that exist", () => {
            const refusal = (end: number) =>
                new RegExp(`has binary logs up to ${isoOf(end)}, .* no sound backup leads into\\. ${points}`);
            for (const counts of [[3], [3, 15]]) assert.throws(() => chosen("latest", counts), refusal(30.9));
            assert.throws(() => among([backupAt(3)], "latest", recovered), refusal(12.9));
            const begun = new Map(recovered).set("second", [
                { ...runOf(0, 0, 8, 8), through: undefined, startedAt: isoOf(11) },
            ]);
            assert.throws(() => among([backupAt(3)], "latest", begun), refusal(11));
        });

        it("is an older one in place of a damaged one only if its logs hold as much", () => {
            const damaged = (count: number) => ({ ...backupAt(count), verificationFailure: "corrupt" });
            assert.equal(among([backupAt(22), damaged(25)], "latest"), "at-22");
            assert.throws(() => among([backupAt(22), damaged(31)], "latest"), /has the backup at-31, which no sound/);
        });

        it("is the one that is named, unless its own cluster has gone on without it", () => {
            const [named, later] = [backupAt(3), backupAt(11, "second")];
            assert.throws(
                () => among([named, later], "latest", recovered, named),
                /which restore\.backup does not lead/,
            );
            assert.equal(among([named, { ...later, clusterId: "successor" }], "latest", recovered, named), "at-3");
        });

        it("is none without logs", () =>
            assert.throws(
                () => among([backupAt(3)], "latest", new Map()),
                /no logs follow the backup at-3\. Remove restore\.until/,
            ));
    });

    it("is never carried on by the logs from after a recovery, where its GTIDs mean other transactions", () => {
        assert.equal(rangeOf(backupAt(3, "second"), gapped), undefined);
    });
});

describe("the difference of two GTID sets", () => {
    it("is what a comparison of each GTID gives", () => {
        const setOf = (bits: number) =>
            compact(
                range(1, 6)
                    .filter((n) => bits & (1 << (n - 1)))
                    .map((n) => `${group}:${n}`)
                    .join(","),
            );
        for (const one of range(0, 63))
            for (const other of range(0, 63)) assert.equal(subtract(setOf(one), setOf(other)), setOf(one & ~other));
        assert.equal(subtract(`${group}:1-2:tag:1-2`, `${group}:1-2`), `${group}:tag:1-2`);
    });
});

describe("archived binary logs", () => {
    const scratch = scratchFolder();
    const folder = "h/binlogs/first/";
    // The fourth is from a new primary, whose file began earlier.
    const stretches = [
        [1, 2],
        [3, 5],
        [6, 8],
        [4, 10],
        [11, 12],
        [13, 14],
    ] as const;
    let store: MemoryStore, repository: Repository;

    beforeEach(async () => {
        store = new MemoryStore({ [`${folder}head.json`]: { format: 1, runs: [runOf(0, 6, 0, 14)] } });
        repository = { store, compression: "gzip" };
        for (const [number, [first, last]] of stretches.entries()) {
            const data = await putObject(repository, folder, `${segmentStem(number)}-abc.binlog`, [logOf(first, last)]);
            const segment = { format: 1, before: upTo(first - 1), after: upTo(last), data };
            await putJson(store, `${folder}${segmentStem(number)}.json`, segment);
        }
    });

    const lose = (number: number): Promise<void> => store.delete(`${folder}${segmentStem(number)}.json`);

    /** The transactions in the relay logs, each once. */
    async function replayed(count: number, until: string, batchBytes?: number): Promise<number[]> {
        const context = { disk: localDisk, fileSink: (path) => createWriteStream(path), truncate: truncateSync };
        const progress = new Progress(systemClock, () => undefined);
        const work: any = { context, repository, progress, clusterFolder: "h/", scratch: { directory: scratch() } };
        const logs = new RelayLogs(
            work,
            rangeOf(backupAt(count), await readArchive(store, "h/")),
            targetOf(until),
            batchBytes,
        );
        const numbers: number[] = [];
        while (!logs.ended) {
            await logs.fetchBatch();
            const files = readFileSync(join(scratch(), "relay.index"), "utf8").split("\n").filter(Boolean);
            assert.equal(localDisk.list(scratch()).length, files.length + 1);
            assert.ok(!batchBytes || files.length === 1);
            numbers.push(...files.flatMap((file) => [...transactionsIn(localDisk, file)].map(({ number }) => number)));
        }
        assert.equal(logs.expected, upTo(Math.max(count, ...numbers)));
        return [...new Set(numbers)];
    }

    describe("are replayed", () => {
        it("from the first segment that the backup lacks, across a failover, to their end", async () => {
            assert.deepEqual(await replayed(2, "latest"), range(3, 14));
            assert.deepEqual(await replayed(11, "latest"), range(11, 14));
            assert.deepEqual(await replayed(14, "latest"), []);
        });

        it("in batches, of which the scratch space holds one", async () => {
            assert.deepEqual(await replayed(2, "latest", 1), range(3, 14));
            assert.deepEqual(await replayed(2, isoOf(9), 1), range(3, 9));
        });

        it("up to just before any GTID", async () => {
            for (const number of range(3, 14))
                assert.deepEqual(await replayed(2, `${group}:${number}`), range(3, number - 1));
        });

        it("through a transaction of the very time, and none that is a millisecond later", async () => {
            assert.deepEqual(await replayed(2, isoOf(9)), range(3, 9));
            assert.deepEqual(await replayed(2, isoOf(8.999)), range(3, 8));
        });

        it("never across a lost segment, be it the first, a middle or the last one", async () => {
            await lose(5);
            await assert.rejects(replayed(2, "latest"), new RegExp(`(missing|a gap) after ${upTo(12)}\\.`));
            await lose(3);
            await assert.rejects(replayed(2, "latest"), /have a gap after/);
            await lose(1);
            await assert.rejects(replayed(2, isoOf(7)), new RegExp(`have a gap after ${upTo(2)}\\.`));
        });

        it("up to a point before a lost segment", async () => {
            await lose(3);
            assert.deepEqual(await replayed(2, isoOf(7)), range(3, 7));
        });

        it("only if they are as they were written", async () => {
            store.objects.get(`${folder}0000000002-abc.binlog.gz`)![4]! ^= 1;
            await assert.rejects(replayed(2, "latest"), /0000000002-abc\.binlog\.gz .* altered/);
        });
    });

    describe("are pruned", () => {
        async function left(kept: Manifest[], pruned = [backupAt(1)]): Promise<number[]> {
            await pruneLogs(store, "h/", kept, pruned, kept[0]?.startedAt ?? "");
            return (await store.list(folder)).filter((name) => name.endsWith(".gz")).map((name) => parseInt(name, 10));
        }

        it("up to the oldest backup that is kept, which still leads to their end", async () => {
            assert.deepEqual(await left([backupAt(7), backupAt(12)]), range(2, 5));
            assert.deepEqual(
                (await replayed(7, "latest")).toSorted((a, b) => a - b),
                range(4, 14),
            );
            assert.deepEqual(await left([backupAt(12)], [backupAt(7)]), [5]);
        });

        it("no further than a later backup needs that was taken from a member that lagged", async () => {
            assert.deepEqual(await left([backupAt(9), backupAt(4)]), range(1, 5));
        });

        it("no further because one of them is lost", async () => {
            await lose(3);
            assert.deepEqual(await left([backupAt(2)]), range(1, 5));
        });

        it("but not their head, nor a segment that is being shipped", async () => {
            await store.put(`${folder}0000000006-abc.binlog.gz`, []);
            await left([backupAt(14)]);
            assert.deepEqual(await store.list(folder), ["0000000006-abc.binlog.gz", "head.json"]);
        });

        it("whole where no backup ever led into them, once they are older than every backup", async () => {
            const later = (second: number) => ({ ...backupAt(9, "second"), startedAt: isoOf(second) });
            assert.deepEqual(await left([later(14)], []), range(0, 5));
            await pruneLogs(store, "h/", [later(15)], [], "");
            assert.notDeepEqual(await store.list(folder), []);
            await left([later(15)], []);
            assert.deepEqual(await store.list(folder), []);
        });

        it("whole with the last backup of their history, and never for another history's", async () => {
            assert.deepEqual(await left([], [backupAt(9, "second")]), range(0, 5));
            await left([backupAt(9, "second")]);
            assert.deepEqual(await store.list(folder), []);
        });
    });
});
