import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { dumpFrom57 } from "../support/dump-from-5.7";
import { dumpsOfEachKind, phpMyAdminDump, twoItems } from "../support/dumps";
import { assertRunning, assertTimeZones, eventNamed, runsTable } from "./support/events";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("mysql-move-in", "MySQL clusters that begin with a dump", (s) => {
    const common = { namespace: s.namespace, ...smallMysql, ...shop };
    let store: object;

    it("move in from a gzipped one of 5.7, but not from a truncated one", async () => {
        const s3 = await startS3(s);
        store = await s3.argumentFor(s.kubectl);
        const withEvent = `${dumpsOfEachKind["one with a foreign key to part of a key"]}SET time_zone = 'Asia/Tokyo';
            ${runsTable}${eventNamed("tick", undefined, "DEFINER = gone@localhost")}CREATE VIEW titles AS SELECT title FROM items;`;
        await s3.store.put("old.sql.gz", [gzipSync(dumpFrom57)]);
        await s3.store.put("cut.sql", [dumpFrom57.subarray(0, dumpFrom57.indexOf("DELIMITER"))]);
        await s3.store.put("several.sql", [
            Buffer.from(`\ufeff${phpMyAdminDump}${withEvent}`.replaceAll("\n", "\r\n")),
        ]);

        const project = s.project();
        const from = (file: string) =>
            project.component("MysqlCluster", "old", { ...common, replicas: 1, restore: { s3: store, file } });
        assert.match(await from("cut.sql").failingUp(), /Nothing was restored\. The dump is truncated/);
        assert.match(await from("old.sql.gz").up(), /- Converted to InnoDB: shop\.legacy\./);
        const client = await MysqlClient.start(s.kubectl, "client", "old-mysql-user-app");
        assert.equal(
            await client.query(
                "INSERT INTO keyless VALUES ('b', NULL); INSERT INTO legacy VALUES (2); SELECT * FROM summary",
            ),
            "A,ÿ,B\tFF000A\t2",
        );
        await project.destroy();
    });

    it("take restore.database, and keep the dump's keys, views and events working after a switchover", async () => {
        const users = { app: { databases: ["shop", "blog"] } };
        const restore = { s3: store, file: "several.sql", database: "blog" };
        await s
            .project()
            .component("MysqlCluster", "shop", { ...common, users, restore })
            .up();
        const mysql = new Mysql(s.kubectl, "shop");
        assert.deepEqual(await mysql.events("Adapted"), [
            "Made app@% the definer in place of gone@localhost: shop.tick.",
            "Made app@% the definer: shop.titles.",
        ]);
        const old = await mysql.leader();
        await mysql.delete(old);
        await mysql.leader(old);
        await assertRunning(mysql, ["tick"]);
        const client = await MysqlClient.start(s.kubectl, "client", "shop-mysql-user-app");
        assert.equal(await client.query("SELECT * FROM blog.items"), twoItems);
        await assert.rejects(client.query("INSERT INTO items VALUES (3, 'rug')"), /foreign key constraint fails/);
        assert.equal(
            await client.query(
                "DELETE FROM items WHERE id = 2; SELECT * FROM titles; DROP VIEW titles; DROP EVENT tick",
            ),
            "kettle",
        );
        await mysql.whole();
        await assertTimeZones(mysql);
    });
});
