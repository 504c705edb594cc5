import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import type { S3Server } from "../../sandbox/clients/s3";
import { findPod, freezePod, thawPod } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { listBackups, startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("log-gap", "binary logs that are purged before they are shipped", (s) => {
    const [project, mysql, backups] = [s.project(), new Mysql(s.kubectl, "shop"), new Backups(s.kubectl, "shop-mysql")];
    const common = { namespace: s.namespace, replicas: 1, ...smallMysql, ...shop };
    const job = "shop-mysql-backup-0";
    const sql = (statements: string) => mysql.on("shop-mysql-0", statements);
    let s3: S3Server;

    async function purgeUnshipped(table: string) {
        const names = (await s.kubectl.list<any>("pods")).map(({ metadata }) => metadata.name);
        const name = names.find((each) => each.includes("binlogs"));
        const shipper = await findPod(s.namespace, name);
        await freezePod(shipper);
        try {
            const status = await sql(`CREATE TABLE shop.${table} (n INT); FLUSH BINARY LOGS; SHOW BINARY LOG STATUS`);
            await sql(`PURGE BINARY LOGS TO '${status.split("\t")[0]}'`);
        } finally {
            thawPod(shipper);
        }
    }

    async function assertArchivedAll() {
        await mysql.logsShipped();
        assert.equal((await backups.status()).logsArchived, await sql("SELECT @@gtid_executed"));
    }

    it("publishes what the archive holds, and takes its first backup unasked", async () => {
        s3 = await startS3(s);
        const backup = { s3: await s3.argumentFor(s.kubectl), pointInTime: { intervalSeconds: 2 } };
        await project.component("MysqlCluster", "shop", { ...common, backup }).up();
        await assertArchivedAll();
        await backups.unasked();
        assert.deepEqual(await mysql.events("LogGap"), []);
    });

    it("takes one backup for each gap, from which PITR works again", async () => {
        for (const count of [1, 2]) {
            await purgeUnshipped(`gap${count}`);
            await backups.unasked(count + 1);
            await sql(`INSERT INTO shop.gap${count} VALUES (1)`);
            await assertArchivedAll();
            assert.equal((await listBackups(s3)).match(/any time from/g).length, count + 1);
            const gaps = await mysql.events("LogGap");
            assert.equal(gaps.filter((message) => message.endsWith(`Started a backup, job/${job}.`)).length, count);
        }
        await project.expectNoDiff();
    });

    it("removes that Job, and the shipper's name, with the backups", async () => {
        await project.component("MysqlCluster", "shop", common).up();
        assert.equal((await backups.status()).logShipper, undefined);
        const left = async () => (await s.kubectl.list<any>("jobs,pods")).map(({ metadata }) => metadata.name);
        await waitFor("the Job to go", 30, async () => !(await left()).some((name) => name.startsWith(job)));
    });
});
