import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import { MysqlClient } from "../../sandbox/clients/mysql";
import type { S3Server } from "../../sandbox/clients/s3";
import { findPod, killContainer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { assertHolds, assertNoneFailed, underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { listBackups, startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("mysql-backup", "MySQL's backups and point-in-time recovery", (s) => {
    const source = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const backups = new Backups(s.kubectl, "shop-mysql");
    const common = { namespace: s.namespace, ...smallMysql, ...shop };
    let s3: S3Server;
    let store: object;
    let first: string;
    let beforeDrop: string;
    let dropGtid: string;
    let dump: string;

    it("takes a verified backup from a replica under live traffic, with no failed write", async () => {
        const backupOf = async () => {
            s3 = await startS3(s);
            store = await s3.argumentFor(s.kubectl);
            return { s3: store, verify: true, keep: 1, pointInTime: { intervalSeconds: 2 } };
        };
        await source.component("MysqlCluster", "shop", { ...common, backup: await backupOf() }).up();
        await backups.unasked();
        const tally = await underLoad(mysql, async () => (first = await backups.take()));
        assertNoneFailed(tally);
        assert.match(
            (await mysql.events("BackupTaken")).at(-1),
            new RegExp(`taken from (${(await mysql.followers()).join("|")}),`),
        );
        assert.match(
            (await mysql.events("BackupVerified")).at(-1),
            /read 1 tables\. Replayed the [1-9]\d+ transactions after it/,
        );
    });

    it("leaves the older backup whole when one is killed midway", async () => {
        const { lastBackup } = await backups.status();
        const job = await backups.request();
        await waitFor("the backup to begin", 60, async () =>
            /taking/.test(await s.kubectl.run(["logs", `job/${job}`])),
        );
        const [{ metadata }] = await s.kubectl.list<any>("pods", `job-name=${job}`);
        await s.kubectl.run(["patch", "job", job, "-p", '{"spec":{"backoffLimit":0}}']);
        killContainer(await findPod(s.namespace, metadata.name), "back-up");
        await assert.rejects(backups.outcome(job));
        await waitFor("the sidecar to notice", 90, async () => (await mysql.events("BackupFailed")).length > 0);
        assert.match((await mysql.events("BackupFailed")).join(), new RegExp(`${metadata.name} ended without a word`));
        assert.equal((await backups.status()).lastBackup, lastBackup);
        assert.deepEqual((await listBackups(s3)).match(/\d{8}T\S+/g), [first]);
    });

    it("ships its logs across a failover and a rotation of the log", async () => {
        await underLoad(mysql, async (writer) => {
            const old = await mysql.leader();
            await mysql.on(old, "FLUSH LOCAL BINARY LOGS");
            await mysql.logsShipped();
            killContainer(await findPod(s.namespace, old), "mysql");
            await mysql.leader(old);
            await writer.advances();
            await mysql.whole();
        });
        const primary = await mysql.leader();
        dump = await s.kubectl.exec(primary, ["mysqldump", "-u", "quorate_agent", "--single-transaction", "shop"]);
        await mysql.on(primary, "SET gtid_next = 'AUTOMATIC:tagged'; CREATE TABLE shop.early (n INT)");
        beforeDrop = new Date().toISOString();
        const before = (await mysql.on(primary, "SELECT @@gtid_executed")).replaceAll("\n", "");
        dropGtid = await mysql.on(
            primary,
            `DROP TABLE shop.writes; SELECT GTID_SUBTRACT(@@gtid_executed, '${before}')`,
        );
        await mysql.on(primary, "CREATE TABLE shop.late (n INT)");
        await mysql.logsShipped();
        assert.deepEqual(await mysql.events("LogGap"), []);
        assert.match(await listBackups(s3), /any time from \S+ to \S+, or a GTID/);
    });

    it("refuses a point outside the archive with the range that exists, then recovers a dropped table to the moment before", async () => {
        const project = s.project();
        const until = (until: string) =>
            project.component("MysqlCluster", "back", { ...common, restore: { s3: store, cluster: "shop", until } });
        assert.match(
            await until("2001-01-01T00:00:00Z").failingUp(),
            /outside the archive\. Give any time from 20\S+ to 20\S+/,
        );
        await until(beforeDrop).up();
        const back = new Mysql(s.kubectl, "back");
        for (const member of ["back-mysql-0", "back-mysql-2"]) {
            assertHolds(member, (await back.on(member, "SELECT id FROM shop.writes")).split("\n"), mysql.acknowledged);
        }
        const client = await MysqlClient.start(s.kubectl, "client", "back-mysql-user-app");
        assert.equal(await client.query("INSERT INTO early VALUES (1); SHOW TABLES"), "early\nwrites");
        await project.destroy();
    });

    it("recovers to just before a GTID, and to the end of the logs, also on the next major version", async () => {
        const restored = async (name: string, until: string, more = {}) => {
            const restore = { s3: store, cluster: `${s.namespace}/shop`, until };
            await s
                .project()
                .component("MysqlCluster", name, { ...common, replicas: 1, restore, ...more })
                .up();
            return new Mysql(s.kubectl, name).on(`${name}-mysql-0`, "SHOW TABLES IN shop");
        };
        const [byGtid, latest] = await Promise.all([
            restored("gtid", dropGtid),
            restored("latest", "latest", { version: "9.6" }),
        ]);
        assert.equal(byGtid, "early\nwrites");
        assert.equal(latest, "early\nlate");
    });

    it("prunes the logs with the backup that needed them", async () => {
        const [history] = await s3.store.list(`${s.namespace}/shop/mysql/binlogs/`);
        const logs = () => s3.store.list(`${s.namespace}/shop/mysql/binlogs/${history}/`);
        assert.ok((await logs()).length > 10);
        const second = await backups.take();
        assert.deepEqual((await listBackups(s3)).match(/\d{8}T\S+/g), [second]);
        assert.deepEqual(await logs(), ["head.json"]);
        await source.destroy();
    });

    it("moves in from its own mysqldump", async () => {
        await s3.store.put("plain.sql", [Buffer.from(dump)]);
        const restore = { s3: store, file: "plain.sql" };
        await s
            .project()
            .component("MysqlCluster", "plain", { ...common, replicas: 1, restore })
            .up();
        const rows = await new Mysql(s.kubectl, "plain").on("plain-mysql-0", "SELECT id FROM shop.writes");
        assertHolds("plain-mysql-0", rows.split("\n"), mysql.acknowledged);
    });
});
