import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import { MysqlClient } from "../../sandbox/clients/mysql";
import type { S3Server } from "../../sandbox/clients/s3";
import { addPassphrase } from "./support/encryption";
import { assertNoneFailed, underLoad } from "./support/load";
import { Mysql, smallMysql } from "./support/mysql";
import { listBackups, startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("complete", "MySQL's archive through an accident, a recovery and an upgrade", (s) => {
    const [project, mysql, backups] = [s.project(), new Mysql(s.kubectl, "shop"), new Backups(s.kubectl, "shop-mysql")];
    const common = { namespace: s.namespace, ...smallMysql, databases: ["shop"] };
    const users = { app: { databases: ["shop", "recovered"] } };
    const sql = async (statements: string) => mysql.on(await mysql.leader(), statements);
    const deploy = (more: object = {}) =>
        project.component("MysqlCluster", "shop", {
            ...{ ...common, users, databases: ["shop", "recovered"] },
            backup: { ...store, keep: 1, pointInTime: { intervalSeconds: 2 } },
            ...more,
        });
    const copy = (restore: object) =>
        copies.component("MysqlCluster", "copy", {
            ...common,
            replicas: 1,
            restore: { ...store, cluster: "shop", ...restore },
        });
    const copies = s.project();
    const listed = async () => (await listBackups(s3)).match(/\d{8}T\S+ {2}\d+\.\d+/g);
    let s3: S3Server, store: object, first: string, second: string;

    it("begins with a backup that nobody asked for", async () => {
        s3 = await startS3(s);
        store = { s3: await s3.argumentFor(s.kubectl), ...(await addPassphrase(s.kubectl)) };
        await deploy().up();
        first = await backups.unasked();
        assert.deepEqual(await listed(), [`${first}  8.4`]);
    });

    it("puts a dropped table back into the running cluster, as of a time, with no failed write", async () => {
        await sql(`USE shop; CREATE TABLE customers (id INT PRIMARY KEY); INSERT INTO customers VALUES (1);
            CREATE TABLE orders (id INT PRIMARY KEY, customer INT, note TEXT, FOREIGN KEY (customer) REFERENCES customers (id));
            SET cte_max_recursion_depth = 30000;
            INSERT INTO orders WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
            SELECT i, 1, HEX(RANDOM_BYTES(200)) FROM n`);
        const checksum = (await sql("CHECKSUM TABLE shop.orders")).split("\t")[1];
        const until = new Date().toISOString();
        await sql("DELETE FROM shop.orders WHERE id > 5; DROP TABLE shop.orders");
        await mysql.logsShipped();

        const before = await mysql.incarnations();
        const restore = { ...store, until, tables: ["shop.orders"], into: "recovered" };
        let output: string;
        assertNoneFailed(await underLoad(mysql, async () => (output = await deploy({ restore }).up())));
        assert.ok(
            output.includes(
                `Restored recovered.orders from the backup ${first} of ${s.namespace}/shop, with its logs up to ${until}.`,
            ),
            output,
        );
        assert.match(output, /Left out the foreign keys orders_ibfk_1 of shop\.orders/);
        await mysql.verify(mysql.acknowledged);
        for (const member of await mysql.names())
            assert.equal(await mysql.on(member, "CHECKSUM TABLE recovered.orders"), `recovered.orders\t${checksum}`);
        assert.deepEqual(await mysql.incarnations(), before);
        await project.expectNoDiff();

        const client = await MysqlClient.start(s.kubectl, "client", "shop-mysql-user-app");
        await client.query("RENAME TABLE recovered.orders TO shop.orders; CREATE TABLE recovered.customers (n INT)");
        await deploy({ restore, triggers: { retry: "1" } }).up();
        assert.equal(await sql("SHOW TABLES IN recovered"), "customers");
        assert.match(
            await deploy({ restore: { ...restore, tables: ["shop.customers"] } }).failingUp(),
            /Nothing was restored\. restore\.into is "recovered", but recovered\.customers exists/,
        );
    });

    it("takes a backup after a recovery, which prunes nothing", async () => {
        await mysql.loseVolumes(...(await mysql.followers()));
        await deploy({ triggers: { recover: "1" } }).up();
        assert.equal((await mysql.events("Recovering")).length, 1);
        // With restore gone from the program, the same one would act again.
        assert.doesNotMatch((await backups.status()).record, /restoredInto/);
        second = await backups.unasked(2);
        await sql("INSERT INTO shop.customers VALUES (2)");
        await mysql.logsShipped();
        assert.deepEqual(await listed(), [`${first}  8.4`, `${second}  8.4`]);
    });

    it('refuses "latest" from a backup that does not lead into the later logs, and gives the points that exist', async () => {
        assert.match(
            await copy({ backup: first, until: "latest" }).failingUp(),
            /Nothing was restored\. restore\.until is "latest", but the store has binary logs up to \S+, from after a gap, a recovery or a restore, which restore\.backup does not lead into\. Give any time from \S+ to /,
        );
    });

    it("restores the row from after the recovery, and only the tables that are asked for", async () => {
        assert.match(
            await copy({ until: "latest", tables: ["shop.customer"] }).failingUp(),
            /Nothing was restored\. restore\.tables has "shop\.customer", .* It has shop\.customers, shop\.orders, shop\.writes\./,
        );
        const output = await copy({ until: "latest", tables: ["shop.customers"] }).up();
        assert.match(output, new RegExp(`from the backup ${second} of \\S+, with its logs up to 20`));
        const held = await new Mysql(s.kubectl, "copy").on(
            "copy-mysql-0",
            "SHOW TABLES IN shop; SHOW DATABASES LIKE 'rec%'; SELECT id FROM shop.customers",
        );
        assert.equal(held, "customers\n1\n2");
        await copies.destroy();
    });

    it("takes a backup of the old version before an upgrade, which prunes nothing", async () => {
        assert.match(
            await deploy({ triggers: { recover: "1" }, version: "9.6" }).up(),
            /the backup from before the upgrade/,
        );
        assert.equal(await sql("SELECT @@version"), "9.6.0");
        assert.deepEqual(
            (await listed()).map((line) => line.split("  ")[1]),
            ["8.4", "8.4", "8.4"],
        );
    });
});
