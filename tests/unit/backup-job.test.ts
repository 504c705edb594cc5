// The backup Job as a whole, with an engine that only hands over bytes.
import assert from "node:assert/strict";
import { mock } from "node:test";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { readCatalog } from "../../agent/backup/catalog";
import { checkStore } from "../../agent/backup/check-store";
import { backUp } from "../../agent/backup/job";
import * as members from "../../agent/backup/members";
import { DamageError } from "../../agent/backup/objects";
import * as repository from "../../agent/backup/repository";
import { UpgradeBackup } from "../../agent/backup/unasked";
import { apiServerDouble } from "./support/api-server";
import { aBackup, LockedStore, MemoryStore } from "./support/archive";
import { aRecord, aReport, aSpec } from "./support/cluster";

const gibibyte = 2 ** 30;

describe("a backup's Job", () => {
    const server = apiServerDouble();
    let store: MemoryStore, events: string[], now: number, freeBytes: number, stopping: boolean, engine: any;

    // A sleep lets the others run, and makes time pass only for the one who waits for a Lease.
    const clock = {
        now: () => new Date(Date.UTC(2030, 0, 1) + (now += 1000)),
        uptimeMs: () => now,
        sleep: async (ms: number) => void (await nextTurn(), ms === 1000 && (now += 100)),
        setTimer: () => () => undefined,
    };
    const disk = {
        remove() {},
        async removeLarge() {},
        makeDirectory() {},
        sizeOf: async () => 0,
        usage: () => ({ sizeBytes: 100 * gibibyte, freeBytes }),
    };
    const contextOf = (pod: string): any => ({
        ...{ api: server.api, clock, disk, pod, podUid: pod, cluster: "m", scratchLimitBytes: 50 * gibibyte },
        ...{ log() {}, stopping: () => stopping, uninterrupted: (work) => work },
        recordEvent: async (reason, message) => void events.push(`${reason}: ${message}`),
    });
    const specOf = (more: object): any => ({
        keep: 1,
        workloads: { backupCronJob: "m-backup", logShipper: "m-logs" },
        ...more,
    });
    const run = (more = {}, pod = "m-backup-29-x") => backUp(contextOf(pod), specOf(more), engine);
    const stored = async () => (await readCatalog(store, "c/")).backups;
    const told = (reason: string) => events.filter((event) => event.startsWith(`${reason}:`));

    before(() => {
        mock.method(repository, "openForWriting", async () => ({
            repository: { store, compression: "gzip" },
            clusterFolder: "c/",
        }));
        const peers = { call: async () => gibibyte };
        mock.method(members, "findMembers", async () => ({
            spec: aSpec(),
            record: aRecord(),
            peers,
            members: [{ member: "m-0", report: aReport("m-0") }],
        }));
    });
    after(() => mock.restoreAll());
    beforeEach(() => {
        [store, events, now, freeBytes, stopping] = [new MemoryStore(), [], 0, 80 * gibibyte, false];
        server.objects = { "configmaps/m-state": {}, "leases/m-backup": { metadata: { resourceVersion: "1" } } };
        engine = {
            capture: async () => ({ name: "data", content: [Buffer.from("data")] }),
            verify: async () => "1 key",
        };
    });

    it("prunes nothing unless somebody asked for it", async () => {
        for (const pod of ["m-backup-29-x", "m-backup-0-x", "m-backup-1-x"]) await run({}, pod);
        assert.equal((await stored()).length, 3);
        await run({}, "m-backup-10-x");
        assert.equal((await stored()).length, 1);
    });

    it("deletes the data of a killed backup once every kept one is newer", async () => {
        for (const id of ["20200101T000000Z-aa", "20400101T000000Z-bb", "notes"])
            store.objects.set(`c/backups/${id}/data.gz`, Buffer.of());
        const earlierCluster = aBackup("20100101T000000Z-cc", { clusterId: "theirs" });
        store.objects.set(`c/backups/${earlierCluster.id}/manifest.json`, Buffer.from(JSON.stringify(earlierCluster)));
        await run();
        assert.deepEqual((await readCatalog(store, "c/")).incomplete, ["20400101T000000Z-bb", "notes"]);
    });

    it("works in a locked bucket, verification included, with a warning", async () => {
        store = new LockedStore();
        await checkStore(contextOf("check"), specOf({}), "etcd");
        await run({ verify: true });
        await run({ verify: true });
        assert.deepEqual(
            (await stored()).map(({ verifiedAt }) => Boolean(verifiedAt)),
            [true, true],
        );
        assert.deepEqual([told("NotPruned").length, told("BackupFailed"), told("BackupPruned")], [2, [], []]);
    });

    describe("with verify", () => {
        const marks = async () =>
            (await stored()).map((backup) =>
                ["verifiedAt", "notChecked", "verificationFailure"].filter((key) => backup[key]).join(),
            );
        beforeEach(() => run({ verify: true }));

        it("marks a backup as damaged only for damage, and keeps the older one either way", async () => {
            engine.verify = () => Promise.reject(new Error("mysqld failed (SIGKILL)"));
            await assert.rejects(run({ verify: true }), /is stored, but could not be checked: mysqld failed/);
            engine.verify = () => Promise.reject(new DamageError("a page is corrupt"));
            await assert.rejects(run({ verify: true }), /is damaged: a page is corrupt/);
            assert.deepEqual(await marks(), ["verifiedAt", "notChecked", "verificationFailure"]);
            assert.equal(told("BackupFailed").length, 2);
            assert.match(
                server.objects["configmaps/m-state"].data.backups,
                /verified\n.*could not be checked\n.*FAILED VERIFICATION\n$/,
            );
        });

        it("fails where the logs do not replay, and does not blame the backup", async () => {
            engine.verifyLogs = () => Promise.reject(new DamageError("a segment is altered"));
            await assert.rejects(run({ verify: true }), /restores, but the logs after it were not replayed: a segment/);
            assert.deepEqual(await marks(), ["verifiedAt", "verifiedAt"]);
        });
    });

    describe("on the node's disk", () => {
        it("fails before it copies what would bring the node to its eviction threshold", async () => {
            const { capture } = engine;
            engine.capture = async ({ scratch }, _source, bytes) => (await scratch.require(bytes), capture());
            freeBytes = 10.5 * gibibyte;
            await assert.rejects(
                run(),
                /needs 1024 MiB of scratch space, and there is room for 512 MiB\. Set backup\.scratchClassName/,
            );
            freeBytes = 11.5 * gibibyte;
            await run();
        });

        it("stops when the copy outgrows that room after all", async () => {
            const sizeOf = mock.method(disk, "sizeOf", async () => gibibyte);
            engine.capture = () => ((freeBytes = 9 * gibibyte), new Promise(() => undefined));
            await assert
                .rejects(run(), /No space left .* Set backup\.scratchClassName/)
                .finally(() => sizeOf.mock.restore());
        });
    });

    it("tells of its termination, and releases its Lease", async () => {
        engine.capture = () => ((stopping = true), sleep(200).then(() => Promise.reject(new Error("late"))));
        await assert.rejects(run(), /was terminated/);
        assert.match(
            told("BackupFailed").join("\n"),
            /^BackupFailed: The backup's pod m-backup-29-x was terminated[^\n]*$/,
        );
        assert.equal(server.objects["leases/m-backup"].spec.holderIdentity, undefined);
    });

    it("waits for another's Lease, and tells of a holder that has died", async () => {
        server.objects["leases/m-backup"].spec = { holderIdentity: "m-backup-28-y" };
        await run();
        assert.ok(Date.parse((await stored())[0].startedAt) > Date.UTC(2030, 0, 1, 0, 0, 15));
        assert.match(told("BackupFailed").join(), /m-backup-28-y ended without a word/);
    });

    describe("from before an upgrade", () => {
        const update = () => new UpgradeBackup({ api: server.api, namespace: "db" }, "m-backup");
        const end = (type: string) =>
            (server.objects["jobs/m-backup-1"].status = {
                conditions: [{ type, status: "True", lastTransitionTime: new Date().toISOString() }],
            });

        it("fails its update, is run again by the next, and then holds up no other", async () => {
            server.objects["cronjobs/m-backup"] = { spec: { jobTemplate: {} } };
            const first = update();
            assert.match(await first.awaited("h", "9.6"), /^waiting for job\/m-backup-1/);
            end("Failed");
            await assert.rejects(
                first.awaited("h", "9.6"),
                /version 9\.6 needs a backup first, and that failed\. No member was changed/,
            );
            assert.match(await update().awaited("h", "9.6"), /^waiting/);
            end("Complete");
            assert.equal(await update().awaited("h", "9.6"), undefined);
            assert.match(await update().awaited("h", "9.7"), /^waiting/);
        });

        it("has the members' image, although rendered manifests give the CronJob the new one at once", async () => {
            const template = { spec: { initContainers: [{ image: "node" }], containers: [{ image: "mysql:9.6" }] } };
            server.objects["cronjobs/m-backup"] = { spec: { jobTemplate: { spec: { template } } } };
            await update().awaited("h", "9.6", async () => "mysql:8.4");
            assert.equal(server.objects["jobs/m-backup-1"].spec.template.spec.containers[0].image, "mysql:8.4");
        });

        it("is refused where backup comes with the upgrade", () =>
            assert.rejects(update().awaited("h", "9.6"), /backup is new\. Set version back/));
    });
});
