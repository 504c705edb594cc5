import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { Backups } from "../../sandbox/clients/backups";
import { waitFor } from "../../sandbox/support/wait";
import { Both, withBoth } from "./support/both";
import { assertHolds } from "./support/load";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("hibernation", "etcd and MySQL that hibernate", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const both = new Both(kubectl);
    const { mysql } = both;
    let args: any = { namespace, storage: { retain: false } };
    const own = {
        etcd: { version: "3.6", tls: { lifetimeSeconds: 60, clientLifetimeSeconds: 60 } },
        mysql: { tls: { lifetimeSeconds: 60 } },
    };
    const change = (more: object) => withBoth(project, (args = { ...args, ...more }), own);
    const claims = async () => (await kubectl.list<any>("pvc")).map(({ metadata }) => metadata);
    const suspended = async () => (await kubectl.list<any>("cronjobs")).map(({ spec }) => spec.suspend);
    const memberPods = () => kubectl.list("pods", "quorate/cluster");
    const timed = async (work: Promise<string>) => {
        const [began, output] = [Date.now(), await work];
        console.log(`      pulumi up took ${((Date.now() - began) / 1000).toFixed(1)} s`);
        return output;
    };
    let store: object;

    it("serve, with backups, and a preview warns that clients will lose service", async () => {
        const s3 = await startS3(s);
        store = await s3.argumentFor(kubectl);
        await change({ backup: { s3: store, schedule: "@yearly" } }).up();
        for (const { cluster } of both.each) await new Backups(kubectl, cluster).unasked();
        const preview = await change({ hibernate: true }).run("preview");
        assert.equal(
            preview.split("Diagnostics:")[1].match(/every member stops, and clients lose service/g)?.length,
            2,
            preview,
        );
    });

    it("stop under writers, and keep their volumes", async () => {
        const before = await claims();
        const writers = await Promise.all(both.each.map((cluster) => cluster.startWriter()));
        let output: string;
        try {
            await Promise.all(writers.map((writer) => writer.advances()));
            output = await timed(project.up());
        } finally {
            for (const [index, writer] of writers.entries())
                both.each[index].acknowledged = (await writer.stop()).acknowledged;
        }
        assert.doesNotMatch(output, /Hibernation went on|was not sound/);
        assert.deepEqual(await memberPods(), []);
        assert.deepEqual(
            (await claims()).map(({ uid }) => uid),
            before.map(({ uid }) => uid),
        );
        assert.deepEqual([await suspended(), await kubectl.list("deployments")], [[true, true], []]);
        for (const reason of ["ShippingFailed", "Fenced", "BackupFailed"])
            assert.deepEqual(await mysql.events(reason), []);
        await project.expectNoDiff();
    });

    it("refuse an upgrade meanwhile, and follow storage.retain", async () => {
        const upgrade = withBoth(project, args, { ...own, etcd: { ...own.etcd, version: "3.7" } });
        assert.match(await upgrade.refused("preview"), /version is "3.7". The cluster hibernates with 3.6/);
        assert.ok((await claims()).every(({ ownerReferences }) => ownerReferences?.length === 1));
        await change({ storage: { retain: true } }).up();
        assert.deepEqual(
            (await claims()).flatMap(({ ownerReferences = [] }) => ownerReferences),
            [],
        );
        assert.deepEqual(await memberPods(), []);
    });

    it("have shipped MySQL's last write", async () => {
        const restore = { s3: store, cluster: "shop", until: "latest" };
        const copy = s.project().component("MysqlCluster", "copy", {
            namespace,
            replicas: 1,
            restore,
            resources: { limits: { memory: "1Gi" } },
        });
        await copy.up();
        const rows = await mysql.on("copy-mysql-0", "SELECT id FROM shop.writes");
        assertHolds("the copy", rows.split("\n"), mysql.acknowledged);
        await copy.destroy();
    });

    it("wake with every write and no recovery, after their certificates have expired and the last leaders' volumes are lost", async () => {
        for (const secret of [
            "db-agent-tls",
            "db-peer-tls",
            "db-client-tls",
            "shop-mysql-agent-tls",
            "shop-mysql-server-tls",
        ]) {
            const expiry = Date.parse(new X509Certificate((await kubectl.secret(secret))["tls.crt"]).validTo);
            await waitFor(`${secret} to expire`, 70, async () => Date.now() > expiry);
        }
        await kubectl.run(["delete", "pvc", "data-db-0", "data-shop-mysql-0"]);
        await timed(change({ hibernate: undefined }).up());
        await both.underLoad(() => both.whole());
        for (const cluster of both.each) assert.deepEqual(await cluster.events("Recovering"), []);
        assert.doesNotMatch(
            await kubectl.run(["logs", "shop-mysql-1"]),
            /Starting XA crash recovery|not shutdown normally/,
        );
        assert.deepEqual(await suspended(), [false, false]);
        await mysql.logsShipped();
        await project.expectNoDiff();
    });
});
