// One pair of clusters takes a step for each thing that users do to them, and needs nothing but the API server.
import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { Backups } from "../../sandbox/clients/backups";
import { MysqlClient } from "../../sandbox/clients/mysql";
import type { S3Server } from "../../sandbox/clients/s3";
import { waitFor } from "../../sandbox/support/wait";
import { Both, unhurried, withBoth } from "./support/both";
import { assertHolds, assertNoneFailed, rollsLeaderLast } from "./support/load";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("lifecycle", "etcd and MySQL from their creation to a restore", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const both = new Both(kubectl, unhurried);
    const { etcd, mysql } = both;
    let args: any = { namespace, tls: { lifetimeSeconds: 150 } };
    const change = (more: object) =>
        withBoth(project, (args = { ...args, ...more }), {
            mysql: { backup: { ...args.backup, pointInTime: { intervalSeconds: 10 } } },
        });
    let s3: S3Server;
    let started: Record<string, string>;
    let firstExpiries: number[];
    let backedUp: number[];

    it("are created, and take writes", async () => {
        s3 = await startS3(s);
        await change({ backup: { s3: await s3.argumentFor(kubectl), schedule: "@yearly" } }).up();
        started = await both.incarnations();
        firstExpiries = await Promise.all(
            both.each.map(async ({ cluster }) => {
                const { "tls.crt": certificate } = await kubectl.secret(`${cluster}-server-tls`);
                return Date.parse(new X509Certificate(certificate).validTo);
            }),
        );
        await both.underLoad(() => both.whole());
    });

    it("refuse smaller volumes in a preview", async () => {
        const output = await withBoth(project, { ...args, storage: { size: "1Gi" } }).refused("preview");
        assert.match(output, /EtcdCluster "db" has a mistake:\s+- storage\.size is "1Gi"\. .*cannot shrink/);
        assert.match(output, /MysqlCluster "shop" has a mistake:\s+- storage\.size is "1Gi"\. .*cannot shrink/);
    });

    it("are backed up under a writer, with no failed write", async () => {
        backedUp = etcd.acknowledged;
        const takeBoth = () => Promise.all(both.each.map(({ cluster }) => new Backups(kubectl, cluster).take()));
        (await both.underLoad(takeBoth)).forEach(assertNoneFailed);
    });

    it("renew their certificates, with no restart", async () => {
        for (const [index, cluster] of both.each.entries()) {
            const first = firstExpiries[index];
            for (const member of await cluster.names())
                await waitFor(`${member} to reload`, 150, async () => (await cluster.servedExpiry(member)) > first);
            const renewed = new X509Certificate((await kubectl.secret(`${cluster.cluster}-server-tls`))["tls.crt"]);
            assert.ok(Date.parse(renewed.validTo) > Date.now());
        }
        await both.underLoad(() => both.whole());
        assert.deepEqual(await both.incarnations(), started);
    });

    it("roll a change out to the leader last, with no failed write on etcd", async () => {
        const update = () => change({ tls: undefined, triggers: { restart: "1" } }).up();
        assertNoneFailed((await rollsLeaderLast(etcd, () => rollsLeaderLast(mysql, update))).tally);
        await both.assertAllRestarted(started);
    });

    for (const replicas of [5, 3]) {
        it(`scale to ${replicas} members under a writer`, async () => {
            const [onEtcd] = await both.underLoad(async () => {
                await change({ replicas }).up();
                await both.whole(replicas);
            });
            assertNoneFailed(onEtcd);
            const online =
                "SELECT COUNT(*) FROM performance_schema.replication_group_members WHERE MEMBER_STATE = 'ONLINE'";
            assert.equal(await mysql.on("shop-mysql-0", online), String(replicas));
        });
    }

    it("show no diff after all that", () => project.expectNoDiff());

    it("are restored elsewhere: etcd to its backup, and MySQL to its last write", async () => {
        await mysql.logsShipped();
        await project.destroy();
        const elsewhere = await s.addNamespace(`${namespace}-new`);
        const store = await s3.argumentFor(elsewhere);
        const from = (name: string, more = {}) => ({
            restore: { s3: store, cluster: `${namespace}/${name}`, ...more },
        });
        const own = { etcd: from("db"), mysql: from("shop", { until: "latest" }) };
        await withBoth(s.project(), { namespace: elsewhere.namespace, replicas: 1 }, own).up();

        const restored = new Both(elsewhere);
        assertHolds("the restored etcd", await restored.etcd.stored("db-0"), backedUp);
        assert.equal(await restored.etcd.client(["put", "a", "1"]), "OK");
        const client = await MysqlClient.start(elsewhere, "client", "shop-mysql-user-app");
        const rows = await client.query("INSERT INTO writes (id) VALUES (1); SELECT id FROM writes");
        assertHolds("the restored MySQL", rows.split("\n"), mysql.acknowledged);
    });
});
