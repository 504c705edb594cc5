import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Backups } from "../../sandbox/clients/backups";
import type { S3Server } from "../../sandbox/clients/s3";
import { cutNetwork, findPod, restoreNetwork } from "../../sandbox/faults";
import { NodeProgram } from "../../sandbox/node/program";
import { repository } from "../../sandbox/paths";
import { waitFor } from "../../sandbox/support/wait";
import { addPassphrase } from "./support/encryption";
import { Etcd } from "./support/etcd";
import { listBackups, startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

const outageMs = 120_000;

scenario("outages", "backups and restores that meet a lasting fault", (s) => {
    const [project, etcd, backups] = [s.project(), new Etcd(s.kubectl, "kv"), new Backups(s.kubectl, "kv")];
    const common = { namespace: s.namespace, replicas: 1 };
    const deploy = (more: object = {}) =>
        project.component("EtcdCluster", "kv", { ...common, backup: { ...store, ...more } });
    const says = (job: string, words: RegExp) =>
        waitFor(`${job} to say ${words}`, 90, async () => words.test(await s.kubectl.run(["logs", `job/${job}`])));
    const fill = async () => {
        const config = { endpoint: etcd.endpoint, tls: await etcd.clientTls(), megabytes: 400 };
        await new NodeProgram(join(repository, "bench/programs/fill-etcd.ts"), config).line();
    };
    let s3: S3Server, store: object, id: string;

    /** Drops the store's packets while `work` lasts. */
    async function withoutStore(work: () => Promise<unknown>) {
        const pod = await findPod(`${s.namespace}-s3`, "s3");
        await cutNetwork(pod);
        await work().finally(() => restoreNetwork(pod));
    }

    it("backs up while the store is away for two minutes, and defragments only once the snapshot has been read", async () => {
        s3 = await startS3(s);
        store = { s3: await s3.argumentFor(s.kubectl), ...(await addPassphrase(s.kubectl)) };
        await deploy().up();
        await backups.unasked();
        await fill();
        // The disruption Lease holds the defragmentation off until the snapshot has begun.
        const hold = () => {
            const spec = { holderIdentity: "test", renewTime: new Date().toISOString().replace("Z", "000Z") };
            return s.kubectl.run(["patch", "lease", "kv-disruption", "--type=merge", "-p", JSON.stringify({ spec })]);
        };
        await hold();
        const renewals = setInterval(() => void hold(), 3000);
        s.atEnd(() => clearInterval(renewals));
        await etcd.on("kv-0", "del", "", "--prefix");
        await etcd.on("kv-0", "compact", String((await etcd.status("kv-0")).header.revision), "--physical");
        await etcd.on("kv-0", "put", "/backed", "up");
        await etcd.says("kv-0", /waiting for its turn to defragment/);
        const job = await backups.request();
        await says(job, /uploading the backup/);
        await withoutStore(async () => {
            clearInterval(renewals);
            await sleep(outageMs);
            await etcd.on("kv-0", "put", "/still", "serves");
            assert.deepEqual(await etcd.events("Defragmented"), []);
        });
        const log = await backups.outcome(job);
        assert.match(log, /waiting for the store/);
        id = /Stored (\S+),/.exec(log)[1];
        await waitFor("the defragmentation", 60, async () => (await etcd.events("Defragmented")).length > 0);
        assert.deepEqual(await etcd.events("BackupFailed"), []);
    });

    it("restores while the store is away for longer than timeoutSeconds, and shows its progress", async () => {
        const copy = s.project();
        copy.component("EtcdCluster", "copy", { ...common, timeoutSeconds: 90, restore: { ...store, cluster: "kv" } });
        const update = await copy.startUp();
        await says("copy-update", /downloading the backup/);
        await withoutStore(() => sleep(outageMs));
        const { ok, output } = await update.result;
        assert.ok(ok, output);
        assert.match(output, new RegExp(`the backup ${id} of`));
        assert.match(output, /waiting for the store/);
        assert.equal(await new Etcd(s.kubectl, "copy").client(["get", "/", "--prefix"]), "/backed\nup");
        await copy.expectNoDiff();
        await copy.destroy();
    });

    it("tells of a backup whose pod is evicted", () =>
        withoutStore(async () => {
            const job = await backups.request();
            await waitFor("the backup to begin", 60, async () =>
                Boolean((await s.kubectl.get<any>("lease", "kv-backup")).spec.holderIdentity),
            );
            await s.kubectl.run(["delete", "job", job]);
            await waitFor("the Event", 20, async () => (await etcd.events("BackupFailed")).length > 0);
            assert.match(
                (await etcd.events("BackupFailed")).join("\n"),
                /^The backup's pod \S+ was terminated\. [^\n]*$/,
            );
        }));

    it("does not take a backup for damaged that it lacked the room to check, and restores it", async () => {
        await deploy({ verify: true, resources: { limits: { memory: "512Mi", "ephemeral-storage": "300Mi" } } }).up();
        await fill();
        await assert.rejects(
            backups.take(),
            /is stored, but could not be checked: The backup needs \d+ MiB of scratch space, .* Set backup\.scratchClassName/,
        );
        const [, unchecked] = /(\S+) .* could not be checked\n/.exec(await listBackups(s3));
        const output = await s
            .project()
            .component("EtcdCluster", "second", { ...common, restore: { ...store, cluster: "kv" } })
            .up();
        assert.match(
            output,
            new RegExp(`from the backup ${unchecked} of [^]*${unchecked} is not verified: The backup needs`),
        );
    });

    it("names scratchClassName when no node has room for a restore", async () => {
        const restore = { ...store, cluster: "kv", resources: { requests: { "ephemeral-storage": "100Ti" } } };
        assert.match(
            await s
                .project()
                .component("EtcdCluster", "third", { ...common, timeoutSeconds: 30, restore })
                .failingUp(),
            /did not start within timeoutSeconds\. .* set restore\.scratchClassName/,
        );
    });
});
