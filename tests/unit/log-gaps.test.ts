import assert from "node:assert/strict";
import { mock } from "node:test";
import { backupFolderOf } from "../../agent/backup/catalog";
import { Passphrase } from "../../agent/backup/encryption";
import * as repository from "../../agent/backup/repository";
import { annotations } from "../../agent/contract/metadata";
import { historyOf } from "../../agent/core/record";
import { encodeRecord } from "../../agent/core/stored-formats";
import { BaseBackups } from "../../agent/engines/mysql/backup/base-backups";
import { readHead, readSegment } from "../../agent/engines/mysql/backup/binlog-catalog";
import { shipOnce } from "../../agent/engines/mysql/backup/shipper";
import { containsAll } from "../../agent/engines/mysql/gtids";
import { findRefusals } from "../../agent/runtime/sidecar/refused-backups";
import { apiServerDouble } from "./support/api-server";
import { aBackup, LockedStore, MemoryStore } from "./support/archive";
import { aRecord, aReport, aSpec, three } from "./support/cluster";
import { localPorts } from "./support/ports";

const upTo = (last: number) => `aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa:1-${last}`;
const workloads = { backupCronJob: "m-backup", logShipper: "m-binlogs" };
const backup: any = { store: {}, cluster: "db/m", workloads };
const jobTemplate = { metadata: { labels: { team: "a" } }, spec: { ttlSecondsAfterFinished: 600, template: {} } };

describe("the log shipper", () => {
    const server = apiServerDouble();
    let store: MemoryStore, context: any, peers: any, gaps: string[], bases: BaseBackups;

    let keys: object | undefined;

    const status = () => server.objects["configmaps/m-state"].data;
    const job = () => server.objects["jobs/m-backup-0"];
    const started = () =>
        server.requests.filter(({ method, body }) => method === "PATCH" && body.kind === "Job").length;
    const endJob = (type = "Complete", at = new Date()) =>
        (job().status = { conditions: [{ type, status: "True", lastTransitionTime: at.toISOString() }] });
    const headKey = `db/m/mysql/binlogs/${historyOf(aRecord())}/head.json`;

    /** One pass, in which each member's only log holds the transactions after `before`, up to `after`. */
    function ship(before: number, after: number, replicasBefore = before) {
        peers.call = async ({ member }) => {
            const from = upTo(member === "m-0" ? before : replicasBefore);
            return {
                at: `time-${after}`,
                files: [{ name: `b.${before}`, bytes: after, before: from, after: upTo(after) }],
            };
        };
        return shipOnce(context, backup, peers, bases);
    }

    // The Node that runs the tests may lack zstd.
    const withGzip = async () => ({
        repository: { store, compression: "gzip", ...keys },
        clusterFolder: "db/m/mysql/",
    });
    before(() => void mock.method(repository, "openForWriting", withGzip));
    after(() => mock.restoreAll());

    beforeEach(async () => {
        server.objects = {
            "configmaps/m-state": { data: { record: encodeRecord(aRecord()) } },
            "secrets/m-tls": { data: { "tls.crt": "YQ==", "tls.key": "YQ==", "ca.crt": "YQ==" } },
            "cronjobs/m-backup": { metadata: { name: "m-backup", uid: "its-uid" }, spec: { jobTemplate } },
        };
        [store, gaps] = [new MemoryStore(), []];
        const recordEvent = async (reason, message) => reason === "LogGap" && gaps.push(message);
        const statefulSet = async () => ({
            metadata: { annotations: { [annotations.spec]: JSON.stringify(aSpec()) } },
        });
        context = { ...localPorts, api: server.api, cluster: "m", statefulSet, recordEvent };
        bases = new BaseBackups(context, workloads.backupCronJob);
        peers = {
            setCredentials() {},
            report: async (member) => aReport(member, { leader: member === three[0] }),
            stream: async () => [Buffer.from("events")],
        };
        await store.put("db/m/mysql/backups/-/manifest.json", [
            Buffer.from(JSON.stringify(aBackup("-", { history: historyOf(aRecord()), position: upTo(3) }))),
        ]);
        await ship(2, 5);
    });

    it("starts a backup for a history that has none, as after a recovery, and tells of no gap", async () => {
        server.objects["configmaps/m-state"].data.record = encodeRecord(aRecord({ recoveries: 1 }));
        await ship(2, 6);
        assert.deepEqual([started(), gaps], [1, []]);
    });

    it("starts a backup when a key is added, since the last one cannot be restored with it", async () => {
        const passphrase = new Passphrase("new");
        keys = { passphrase, identity: await passphrase.identityIn(store, "") };
        await ship(2, 6).finally(() => (keys = undefined));
        assert.deepEqual([started(), gaps], [1, []]);
    });

    it("goes on in a locked bucket, wherever a pass is cut short", async () => {
        const before = new Map(store.objects);
        for (let failing = 0; failing < 6; failing++) {
            store = Object.assign(new LockedStore(), { objects: new Map(before) });
            const put = store.put.bind(store);
            let count = 0;
            store.put = (...args) => (count++ === failing ? Promise.reject(new Error("killed")) : put(...args));
            await assert.rejects(ship(2, 7));
            for (const after of [8, 9]) await ship(2, after);
            const [run] = (await readHead(store, "db/m/mysql/", historyOf(aRecord()))).runs;
            assert.deepEqual([run.after, run.through], [upTo(9), "time-9"]);
            let reached = upTo(2);
            for (let number = 0; number < run.end; number++) {
                const segment = await readSegment(store, headKey.replace("head.json", ""), number);
                assert.ok(containsAll(reached, segment.before), `at write ${failing}`);
                reached = segment.after;
            }
            assert.equal(reached, upTo(9));
        }
    });

    it("publishes the GTIDs that the archive holds, also from a replica's logs, and only once they are stored", async () => {
        assert.deepEqual([status().logsArchived, status().logsThrough], [upTo(5), "time-5"]);
        await ship(7, 9, 2);
        assert.deepEqual([status().logsArchived, status().logsThrough], [upTo(9), "time-5"]);
        store.put = () => Promise.reject(new Error("full"));
        await assert.rejects(ship(7, 12), /full/);
        assert.deepEqual([status().logsArchived, gaps, started()], [upTo(9), [], 0]);
    });

    describe("after a gap", () => {
        it("starts a Job from the CronJob, which owns it, and says so", async () => {
            await ship(7, 9);
            const { metadata, spec } = job();
            assert.deepEqual([metadata.labels, spec], [jobTemplate.metadata.labels, jobTemplate.spec]);
            assert.deepEqual(metadata.ownerReferences, [
                { apiVersion: "batch/v1", kind: "CronJob", name: "m-backup", uid: "its-uid" },
            ]);
            assert.match(gaps.join("\n"), /^The members purged .* past time-5\. Started a backup, job\/m-backup-0\.$/);
            assert.equal(status().logsArchived, upTo(9));
        });

        it("runs a failed Job again after an hour, or as soon as the program changes", async () => {
            await ship(7, 9);
            endJob("Failed");
            await ship(7, 10);
            assert.equal(started(), 1);
            assert.match(gaps.at(-1), /m-backup-0 failed, and is run again within an hour\.$/);
            endJob("Failed", new Date(Date.now() - 3_700_000));
            await ship(7, 10);
            assert.equal(started(), 2);
            server.objects["cronjobs/m-backup"].spec = { jobTemplate: { spec: { template: { mended: true } } } };
            await ship(7, 10);
            assert.equal(started(), 3);
        });

        it("starts one only, wherever the pass is cut short", async () => {
            const [put, before] = [store.put.bind(store), new Map(store.objects)];
            for (let failing = 0; failing < 5; failing++) {
                Object.assign(store, { objects: new Map(before) });
                delete server.objects["jobs/m-backup-0"];
                server.requests = [];
                let count = 0;
                store.put = (...args) => (count++ === failing ? Promise.reject(new Error("killed")) : put(...args));
                await assert.rejects(ship(7, 9), /killed/);
                if (job()) endJob();
                await ship(7, 9);
                assert.equal(started(), 1, `at write ${failing}`);
            }
        });

        it("goes on shipping while the Job is refused, and tries again", async () => {
            server.refuses = (method, key) => (method === "PATCH" && key.startsWith("jobs/") ? 403 : undefined);
            await ship(7, 9);
            await ship(7, 10);
            assert.equal(status().logsArchived, upTo(10));
            assert.match(gaps.join("\n"), /^.* Cannot start a backup, and will try again: status 403$/);
            server.refuses = () => undefined;
            await ship(7, 10);
            assert.ok(job());
        });

        it("starts one if the backups that exist are of no use", async () => {
            await keep({ position: upTo(6) }, { history: "other" }, { verificationFailure: "damaged" });
            await ship(7, 9);
            assert.equal(started(), 1);
        });

        it("does not fill the store with backups that are all damaged", async () => {
            await keep({ verificationFailure: "damaged" }, { verificationFailure: "damaged" });
            await ship(7, 9);
            assert.equal(started(), 0);
        });

        it("starts none if a backup from after the gap exists", async () => {
            await keep({});
            await ship(7, 9);
            assert.deepEqual([started(), gaps.length], [0, 1]);
            assert.match(gaps[0], /The backup 0 is from after the gap\.$/);
        });

        for (const end of ["Complete", "Failed"]) {
            it(`replaces an earlier gap's Job, with its pods, once that is ${end}`, async () => {
                await ship(7, 9);
                await ship(11, 12);
                assert.equal(started(), 1);
                endJob(end);
                await ship(11, 13);
                const deletion = server.requests.find(({ method }) => method === "DELETE");
                assert.deepEqual(
                    [started(), job().status, deletion.path, deletion.body.propagationPolicy],
                    [2, undefined, "/apis/batch/v1/namespaces/db/jobs/m-backup-0", "Background"],
                );
            });
        }

        it("waits for an earlier Job that outlasts its deletion", async () => {
            await ship(7, 9);
            endJob();
            server.refuses = (method) => (method === "DELETE" ? 200 : undefined);
            await ship(11, 12);
            assert.equal(started(), 1);
        });

        it("adds no run for each further gap while nothing can be shipped", async () => {
            peers.stream = () => Promise.reject(new Error("reset"));
            for (const before of [7, 9, 11]) await assert.rejects(ship(before, before + 1), /reset/);
            const { runs } = JSON.parse(String(store.objects.get(headKey)));
            assert.deepEqual(
                runs.map(({ before }) => before),
                [upTo(2), upTo(11)],
            );
        });

        it("has its Job's refused pod found by the sidecars", async () => {
            await ship(7, 9);
            const events = [{ involvedObject: { kind: "Job", name: job().metadata.name }, metadata: {} }];
            const list = async (_, selector) => (selector === "reason=FailedCreate" ? events : []);
            assert.equal((await findRefusals({ list } as any, workloads)).length, 1);
        });

        async function keep(...changes: object[]) {
            for (const [id, change] of changes.entries()) {
                const manifest = aBackup(`${id}`, { history: historyOf(aRecord()), position: upTo(8), ...change });
                await store.put(`${backupFolderOf("db/m/mysql/", `${id}`)}manifest.json`, [
                    Buffer.from(JSON.stringify(manifest)),
                ]);
            }
        }
    });
});
