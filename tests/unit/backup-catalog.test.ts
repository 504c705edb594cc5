import assert from "node:assert/strict";
import { candidatesFor, locate, type Manifest, readCatalog } from "../../agent/backup/catalog";
import { prunable } from "../../agent/backup/prune";
import { historyOf } from "../../agent/core/record";
import { chooseSource } from "../../agent/backup/job";
import { backupsPassedOver, fetchBackup } from "../../agent/backup/restore";
import { StoreError } from "../../agent/backup/store";
import type { Report } from "../../agent/core/report";
import { aBackup, MemoryStore } from "./support/archive";
import { aSpec, aRecord, aReport } from "./support/cluster";

const idsOf = (backups: Manifest[]): string => backups.map(({ id }) => id).join("");
const bad = { verificationFailure: "a page is corrupt" };
const theirs = { clusterId: "theirs", member: "other-2" };
/** Backups with the ids 1, 2 and so on. */
const series = (...changes: Partial<Manifest>[]): Manifest[] =>
    changes.map((change, index) => aBackup(String(index + 1), change));

describe("the catalog of backups", () => {
    describe("as it is read", () => {
        it("holds complete backups under their folders' names, and sets unreadable ones apart", async () => {
            const store = new MemoryStore({
                "h/backups/1/manifest.json": aBackup("copied"),
                "h/backups/2/data.tar.gz": "killed midway",
                "h/backups/3/manifest.json": '{"format": 1, "id"',
                "h/backups/4/manifest.json": { format: 3 },
                "h/backups/5/manifest.json": { format: 1 },
                "h/backups/6/manifest.json": aBackup("6"),
            });
            const { log } = console;
            console.log = () => undefined;
            const { backups, unreadable } = await readCatalog(store, "h/").finally(() => (console.log = log));
            assert.equal(idsOf(backups), "16");
            assert.deepEqual(Object.fromEntries(unreadable), {
                3: "h/backups/3/manifest.json in the store is damaged.",
                4: "h/backups/4/manifest.json in the store was written by a later release of Quorate.",
                5: "h/backups/5/manifest.json in the store is damaged.",
            });
        });

        it("fails with the store, and does not come out shorter", async () => {
            const store = new MemoryStore({ "h/backups/1/manifest.json": aBackup("1") });
            store.get = () => Promise.reject(new StoreError("the store is down"));
            await assert.rejects(readCatalog(store, "h/"), /the store is down/);
        });
    });

    describe("finds the cluster to restore", () => {
        const homes = ["db/shop/mysql", "old/shop/mysql", "old/blog/mysql", "old/myblog/mysql", "db/topo/etcd"];
        const store = new MemoryStore(
            Object.fromEntries(homes.map((clusterFolder) => [`${clusterFolder}/backups/1/manifest.json`, ""])),
        );
        const find = (cluster: string, namespace = "db", within = store): Promise<string> =>
            locate(within, "mysql", { store: {}, cluster }, namespace);

        it("in the namespace that is named, or its own, or the only one that has it", async () => {
            const found = [await find("old/shop"), await find("shop"), await find("blog")];
            assert.deepEqual(found, ["old/shop", "db/shop", "old/blog"]);
        });

        it("but never guesses between namespaces", async () => {
            await assert.rejects(find("shop", "new"), /several such clusters\. Use one of: db\/shop, old\/blog/);
            await assert.rejects(find("db/blog"), /no mysql backups of it/);
        });

        it("only among those of its engine", async () => {
            await assert.rejects(find("topo"), /restore\.cluster is "topo", but the store holds no mysql backups/);
            await assert.rejects(find("shop", "db", new MemoryStore()), /Check the store and its prefix/);
        });
    });

    describe("offers for a restore", () => {
        const offered = (asked: string | undefined, backups: Manifest[], ...unreadable: string[]): string =>
            idsOf(
                candidatesFor(asked, {
                    backups,
                    unreadable: new Map(unreadable.map((id) => [id, `${id} is damaged.`])),
                }),
            );

        it("those that did not fail verification, or the very one that is asked for", () => {
            assert.deepEqual([offered(undefined, series({}, {}, bad)), offered("3", series({}, {}, bad))], ["12", "3"]);
        });

        it("nothing older in place of an unreadable latest one", () => {
            assert.throws(() => offered(undefined, series({}, {}), "3"), /3 is damaged\. Set .* one of: 1, 2\./);
            assert.throws(() => offered("0", series({}), "0"), /0 is damaged/);
            assert.deepEqual([offered(undefined, series({}, {}), "0"), offered("1", series({}), "3")], ["12", "1"]);
        });

        it("the ids that exist in place of one that does not", () => {
            assert.throws(() => offered("9", series({}, {})), /is "9", but there is no such backup.* one of: 1, 2\./);
            assert.throws(() => offered(undefined, []), /has no complete backup/);
        });

        it("the backups of a cluster and its successor, but no latest of two that write at the same time", () => {
            assert.equal(offered(undefined, series(theirs, theirs, {})), "123");
            const shared = series({}, theirs, {});
            assert.throws(() => offered(undefined, shared), /several clusters.* 3 \(from m-2\), 2 \(from other-2\)/);
            assert.equal(offered("2", shared), "2");
        });

        it("no backup of a later minor version", async () => {
            const work: any = {
                spec: aSpec({ version: "9.6" }),
                scratch: { require: () => Promise.reject(new Error("went on")) },
            };
            const restore = (version: string) => fetchBackup(work, aBackup("1", { version }), undefined);
            for (const version of ["8.4.10", "9.6.3"]) await assert.rejects(restore(version), /went on/);
            await assert.rejects(restore("9.10.0"), /backup 1 is of 9\.10\.0\. Set version to 9\.10\./);
        });
    });

    describe("tells what a restore passed over", () => {
        const told = (backups: Manifest[], used: number, asked?: string) =>
            backupsPassedOver(backups, backups[used - 1], asked);

        it("when that is a damaged backup, a later one or an earlier cluster's", () => {
            assert.deepEqual(told(series(bad, {}), 2), []);
            assert.deepEqual(told(series({}, bad), 1), [
                "Passed over 2, which failed its verification: a page is corrupt",
            ]);
            assert.deepEqual(told(series({}, {}, {}), 1, "1"), ["The store has later backups, up to 3."]);
            assert.deepEqual(told(series(theirs, theirs, {}), 3), [
                "Passed over the backups of an earlier cluster of that name, up to 2.",
            ]);
        });

        it("and uses a backup that could not be checked, with a word of that", () => {
            const backups = series({}, { notChecked: "no room" });
            assert.equal(idsOf(candidatesFor(undefined, { backups, unreadable: new Map() })), "12");
            assert.deepEqual(told(backups, 2), ["2 is not verified: no room"]);
        });
    });

    describe("prunes", () => {
        const now = new Date("2030-01-31T00:00:00Z");

        it("by age only what neither keep nor a restore to any time in keepDays needs", () => {
            const backups = series(
                ...[1, 10, 20, 22, 25, 30].map((day) => ({
                    finishedAt: new Date(Date.UTC(2030, 0, day)).toISOString(),
                })),
            );
            backups[3].verificationFailure = "damaged";
            const pruned = (keep: number, keepDays: number) =>
                idsOf(prunable(backups, "ours", { keep, keepDays, verify: false }, now));
            assert.deepEqual([pruned(1, 7), pruned(4, 7), pruned(1, 1), pruned(1, 40)], ["12", "1", "12345", ""]);
        });

        const cases: [what: string, backups: Manifest[], keep: number, pruned: string][] = [
            ["all but the newest", series({}, {}, {}, {}), 2, "12"],
            ["nothing until there are enough", series({}, {}), 3, ""],
            ["no good backup for the sake of bad ones", series({}, {}, bad, bad), 2, ""],
            ["a bad one once enough good ones follow", series(bad, {}, bad, {}), 2, "1"],
            ["nothing when all are bad", series(bad, bad), 1, ""],
            ["nothing of an earlier cluster of that name", series(theirs, {}, theirs, {}), 1, "2"],
            ["nothing for the sake of another cluster's", series({}, theirs, theirs), 1, ""],
        ];
        for (const [what, backups, keep, pruned] of cases)
            it(what, () => assert.equal(idsOf(prunable(backups, "ours", { keep, verify: false }, now)), pruned));

        it("no verified backup for the sake of those whose verification was cut short", () => {
            const verified = { verifiedAt: "2030" };
            const backups = series({}, verified, {}, {}, verified);
            assert.deepEqual(
                [true, false].map((verify) => idsOf(prunable(backups, "ours", { keep: 2, verify }, now))),
                ["1", "123"],
            );
        });
    });

    it("begins a new history at each bootstrap and recovery, and at no other change", () => {
        const changes = [{}, { id: "other" }, { bootstrappedAt: "2027" }, { recoveries: 1 }];
        assert.equal(new Set(changes.map((change) => historyOf(aRecord(change)))).size, 4);
        assert.equal(historyOf(aRecord({ serial: 9, version: "9.9", memberships: {} })), historyOf(aRecord()));
    });
});

describe("a backup's source", () => {
    const among = (...followers: Partial<Report>[]): string | undefined =>
        chooseSource(followers.map((change, index) => ({ report: aReport(`m-${index}`, change) })))?.report.member;

    it("is a follower that is caught up, or else the leader", () => {
        assert.equal(among({}, { lagging: true }, { leader: true }), "m-0");
        assert.equal(among({ serving: false }, { lagging: true }, { leader: true }), "m-2");
        assert.equal(among({ serving: false }), undefined);
    });
});
