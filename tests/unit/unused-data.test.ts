import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { decideSpace, type SpaceObservation } from "../../agent/core/decide/space";
import { TerminalError } from "../../agent/core/errors";
import { bootstrapRecord, historyOf, recoveryRecord, withMembership } from "../../agent/core/record";
import { encodeMarker } from "../../agent/core/stored-formats";
import { deletePartialData, listUnusedData } from "../../agent/core/unused-data";
import { Volume } from "../../agent/core/volume";
import { UpgradeSnapshot } from "../../agent/engines/etcd/upgrade-snapshot";
import { copyBytes } from "../../agent/engines/mysql/copy-size";
import { makeRoomToJoin } from "../../agent/runtime/init-container/join-space";
import { aRecord, aSpec, volumeOf } from "./support/cluster";
import { localPorts } from "./support/ports";
import { scratchFolder } from "./support/scratch";

describe("decideSpace", () => {
    const [old, recent] = ["old", "recent"].map((path) => ({ path, history: "now" }));
    const [recovered, unknown] = [{ path: "recovered", history: "earlier" }, { path: "unknown" }];
    const snapshots = [{ path: "snapshot", history: "now" }];

    function decide(change: Partial<SpaceObservation>) {
        const seen = { setAside: [], snapshots: [], history: "now", sizeBytes: 100, freeBytes: 90, ...change };
        const step = decideSpace(seen);
        return step.do === "delete" ? step.path : step.do === "wait" ? step.inTheWay : undefined;
    }

    it("keeps the newest of the data that the cluster has too", () => {
        assert.equal(decide({ setAside: [recovered, old, recent, unknown] }), "old");
        assert.equal(decide({ setAside: [recovered, recent, unknown] }), undefined);
    });

    it("keeps that only while half the volume stays free, with the copy to come", () => {
        assert.equal(decide({ setAside: [recent], freeBytes: 50 }), undefined);
        assert.equal(decide({ setAside: [recent], freeBytes: 49 }), "recent");
        assert.equal(decide({ setAside: [recent], copyBytes: 41 }), "recent");
    });

    it("deletes the snapshot last, and only for a copy that would not fit", () => {
        assert.equal(decide({ snapshots, freeBytes: 0 }), undefined);
        assert.equal(decide({ snapshots, copyBytes: 90 }), undefined);
        assert.equal(decide({ snapshots, copyBytes: 91 }), "snapshot");
        assert.equal(decide({ snapshots, setAside: [recent], copyBytes: 91 }), "recent");
    });

    it("never deletes what may be the only copy of a write, and waits if that is in the way", () => {
        const unsafe = { setAside: [recovered], snapshots: [unknown] };
        assert.equal(decide({ ...unsafe, freeBytes: 0 }), undefined);
        assert.deepEqual(decide({ ...unsafe, copyBytes: 91 }), ["recovered", "unknown"]);
    });

    it("lets a member try that has nothing to delete", () => assert.equal(decide({ copyBytes: 91 }), undefined));
});

describe("on a member's volume,", () => {
    const root = scratchFolder();
    const [record, history] = [aRecord(), historyOf(aRecord())];
    let volume: Volume, freeBytes: number;

    function put(path: string, content: string | Buffer = "content"): void {
        mkdirSync(dirname(join(root(), path)), { recursive: true });
        writeFileSync(join(root(), path), content);
    }

    const namesIn = (folder: string) => readdirSync(join(root(), folder)).toSorted();

    beforeEach(() => {
        freeBytes = 2 ** 30;
        const disk = { ...localPorts.disk, usage: () => ({ sizeBytes: 2 ** 30, freeBytes }) };
        volume = new Volume({ ...localPorts, disk }, root());
        // As an earlier release leaves it.
        put("quorate.json", encodeMarker({ format: 1, member: "m-2", volume: volumeOf("m-2"), record }));
        put("data/db");
    });

    describe("data that is set aside", () => {
        function historyAfter(...records: (typeof record)[]) {
            for (const each of records) volume.update({ record: each });
            volume.renew("m-2");
            return listUnusedData(volume).setAside.at(-1).history;
        }

        it("has the history of the cluster that it was a member of", () => assert.equal(historyAfter(), history));

        it("keeps that history, although its sidecar copied the record of a recovery that gave it up", () => {
            assert.equal(historyAfter(recoveryRecord(record, ["m-0"], "1")), history);
        });

        it("keeps it through a removal, and a new bootstrap under the same id", () => {
            const again = bootstrapRecord(record.id, { "m-0": "other" }, aSpec(), new Date());
            assert.notEqual(historyOf(again), history);
            assert.equal(historyAfter(withMembership(record, "m-2", undefined), again), history);
        });

        it("has the new history after a recovery that kept it", () => {
            const recovered = recoveryRecord(record, ["m-2"], "1");
            assert.equal(historyAfter(recovered), historyOf(recovered));
        });

        it("has none if an earlier release saw the member leave", () => {
            const left = withMembership(record, "m-2", undefined);
            put("quorate.json", encodeMarker({ format: 1, member: "m-2", volume: volumeOf("m-2"), record: left }));
            assert.equal(historyAfter(left), undefined);
        });
    });

    it("what a killed agent left is deleted, and nothing of a person's", async () => {
        const whole = `2026-01-01T00-00-00.000Z-${history}`;
        for (const name of [whole, `${whole}.partial`, "mine.partial"]) put(`set-aside/${name}/db`);
        for (const name of ["before-3.7.db", "before-3.7.db.partial", "mine.db.partial"]) put(`snapshots/${name}`);
        await deletePartialData(volume);
        assert.deepEqual(namesIn("set-aside"), [whole, "mine.partial"]);
        assert.deepEqual(namesIn("snapshots"), ["before-3.7.db", "mine.db.partial"]);
    });

    it("a clone's size counts tables, and no logs", async () => {
        const before = await copyBytes(volume);
        for (const name of ["shop/t.ibd", "binlog.000001", "relay-group_replication_applier.000002"])
            put(`data/${name}`, randomBytes(2 ** 20));
        assert.equal(Math.round(((await copyBytes(volume)) - before) / 2 ** 20), 1);
    });

    describe("a member that is about to join", () => {
        function join(leader: object, capacity = "1Gi") {
            const api = { get: async () => ({ status: { capacity: { storage: capacity } } }) };
            const context = { api, pod: "m-2", namespace: "db", recordEvent: async () => undefined };
            const member: any = { context, volume, peers: { call: async () => 2 ** 29 } };
            freeBytes = 0;
            return makeRoomToJoin(member, aSpec(), { member: "m-0", address: "", ...leader });
        }

        beforeEach(() => volume.renew("m-2"));

        it("deletes nothing on the word of a leader of an earlier release", async () => {
            assert.deepEqual([await join({}), namesIn("set-aside").length], [undefined, 1]);
        });

        it("deletes the snapshot that is in its way", async () => {
            put("snapshots/before-3.7.db");
            volume.update({ snapshotHistory: history });
            assert.deepEqual([await join({ history }), namesIn("snapshots")], [undefined, []]);
        });

        it("fails no update while its volume has yet to grow", async () => {
            assert.match((await join({ history: "other" })).fault, /needs 512 MiB .* has 0 MiB free/);
            const { state, fault } = await join({ history: "other" }, "512Mi");
            assert.match(state, /^waiting for its volume to grow to 1Gi/);
            assert.equal(fault, undefined);
        });
    });

    describe("etcd's snapshot from before an upgrade", () => {
        let saves: number;

        function snapshotOf(content: string | Error) {
            saves = 0;
            async function* snapshot() {
                saves++;
                yield Buffer.from("begins, ");
                if (content instanceof Error) throw content;
                yield Buffer.from(content);
            }
            return new UpgradeSnapshot(volume, { snapshot });
        }

        it("replaces the one before", async () => {
            put("snapshots/before-3.7.db");
            const path = await snapshotOf("ends").save("3.8", history);
            assert.deepEqual([namesIn("snapshots"), readFileSync(path, "utf8")], [["before-3.8.db"], "begins, ends"]);
            assert.deepEqual(listUnusedData(volume).snapshots, [{ path, history }]);
        });

        it("sets one from before a recovery aside for good", async () => {
            await snapshotOf("first").save("3.7", history);
            await snapshotOf("second").save("3.7", "later");
            const [kept] = listUnusedData(volume).setAside;
            assert.deepEqual([readFileSync(kept.path, "utf8"), kept.history], ["begins, first", undefined]);
        });

        it("leaves nothing behind when it fails", async () => {
            await assert.rejects(snapshotOf(new Error("reset")).save("3.7", history), /reset/);
            assert.deepEqual(namesIn("snapshots"), []);
        });

        it("is saved once for two requests that overlap", async () => {
            const snapshot = snapshotOf("ends");
            await Promise.all([snapshot.save("3.7", history), snapshot.save("3.7", history)]);
            assert.equal(saves, 1);
        });

        it("fails the update rather than fill the leader's volume", async () => {
            put("data/member/snap/db", randomBytes(2 ** 21));
            freeBytes = 129e6;
            const refusal = await snapshotOf("ends")
                .save("3.7", history)
                .catch((error) => error);
            assert.ok(refusal instanceof TerminalError);
            assert.match(refusal.message, /takes 124 MiB .* 123 MiB are free/);
            assert.equal(saves, 0);
        });
    });
});
