import assert from "node:assert/strict";
import { createWriteStream, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { localDisk } from "../../agent/adapters/disk";
import type { Manifest } from "../../agent/backup/catalog";
import { putObject } from "../../agent/backup/objects";
import type { Repository } from "../../agent/backup/repository";
import { putJson } from "../../agent/backup/store";
import {
    chooseRange,
    type Head,
    pruneLogs,
    rangeOf,
    readRanges,
    type Run,
    segmentStem,
    targetOf,
} from "../../agent/engines/mysql/backup/binlog-catalog";
import { transactionsIn } from "../../agent/engines/mysql/backup/binlog-file";
import { fetchLogs } from "../../agent/engines/mysql/backup/replay";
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
    const head: Head = { format: 1, runs: [runOf(0, 3, 2, 10), runOf(3, 5, 20, 30)] };
    const chosen = (until: string, counts = [1, 3, 6, 15, 22]): string => {
        const backups = counts.map((count) => backupAt(count));
        const ranges = backups.flatMap((backup) => rangeOf(backup, head) ?? []);
        return chooseRange(ranges, until, backups.at(-1)).backup.id;
    };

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

    it('is the newest for "latest", and never an older one whose logs end before the newest', () => {
        assert.equal(chosen("latest"), "at-22");
        assert.throws(() => chosen("latest", [3, 15]), /No logs follow the backup, so remove restore\.until/);
    });

    it("is never carried on by the logs from after a recovery, where its GTIDs mean other transactions", async () => {
        const store = new MemoryStore({ "h/binlogs/second/head.json": head });
        const ranges = await readRanges(store, "h/", [backupAt(3), backupAt(6, "second")]);
        assert.deepEqual(
            ranges.map(({ backup }) => backup.id),
            ["at-6"],
        );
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
    async function replayed(count: number, until: string): Promise<number[]> {
        const [found] = await readRanges(store, "h/", [backupAt(count)]);
        const context = { disk: localDisk, fileSink: (path) => createWriteStream(path), truncate: truncateSync };
        const last = await fetchLogs(
            { context, repository, clusterFolder: "h/", scratch: scratch() } as any,
            found!,
            targetOf(until),
        );
        const files = readFileSync(join(scratch(), "relay.index"), "utf8").split("\n").filter(Boolean);
        const gtids = files.flatMap((file) => [...transactionsIn(localDisk, file)].map(({ gtid = "" }) => gtid));
        assert.equal(last || undefined, gtids.at(-1));
        return [...new Set(gtids.map((gtid) => Number(gtid.split(":")[1])))];
    }

    describe("are replayed", () => {
        it("from the first segment that the backup lacks, across a failover, to their end", async () => {
            assert.deepEqual(await replayed(2, "latest"), range(3, 14));
            assert.deepEqual(await replayed(11, "latest"), range(11, 14));
            assert.deepEqual(await replayed(14, "latest"), []);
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
            await pruneLogs(store, "h/", kept, pruned);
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

        it("whole with the last backup of their history, and never for another history's", async () => {
            assert.deepEqual(await left([], [backupAt(9, "second")]), range(0, 5));
            await left([backupAt(9, "second")]);
            assert.deepEqual(await store.list(folder), []);
        });
    });
});
