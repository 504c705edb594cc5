import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import { MysqlClient } from "../../sandbox/clients/mysql";
import type { S3Server } from "../../sandbox/clients/s3";
import { addPassphrase } from "./support/encryption";
import { assertRunning, assertTimeZones, eventNamed, runsTable } from "./support/events";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";
import { buildCommit } from "./support/upgrade";

/** The last release that took filters, and had no time zones. */
const release = "e90198848adf4a1d0ab613b069dafaa453149f07";

const migrations = {
    1419: "CREATE TRIGGER stamp BEFORE UPDATE ON runs FOR EACH ROW SET NEW.who = ''",
    3161: "CREATE TEMPORARY TABLE staged (n INT) ENGINE=MEMORY",
};

scenario("mysql-release", "a MySQL cluster of an earlier release, with a filter, events and no time zones", (s) => {
    const earlier = s.project(null).directory;
    const project = s.project(earlier);
    const mysql = new Mysql(s.kubectl, "shop");
    const common = { namespace: s.namespace, ...smallMysql, ...shop };
    const deploy = (more: object) =>
        project.component("MysqlCluster", "shop", {
            ...common,
            backup: { ...store, pointInTime: { intervalSeconds: 2 } },
            ...more,
        });
    const filtered = { settings: { binlog_do_db: "shop" } };
    let s3: S3Server;
    let store: object;
    let dump: string;
    let client: MysqlClient;

    it("has writes that only its primary holds", async () => {
        await buildCommit(release, earlier);
        s3 = await startS3(s);
        store = { s3: await s3.argumentFor(s.kubectl), ...(await addPassphrase(s.kubectl)) };
        await deploy(filtered).up();
        const events =
            eventNamed("tick", undefined, "DEFINER = app") +
            eventNamed("paused", "EVERY 1 SECOND DISABLE", "DEFINER = app");
        await mysql.on(await mysql.leader(), `USE shop; ${runsTable} ${events}`);
        await mysql.on(
            await mysql.leader(),
            "CREATE DATABASE crm; USE crm; CREATE TABLE leads (n INT); INSERT INTO leads VALUES (7)",
        );
        await new Backups(s.kubectl, "shop-mysql").take();
        const [replica] = await mysql.followers();
        assert.equal(
            await mysql.on(replica, "SHOW DATABASES LIKE 'crm'; SELECT CONVERT_TZ(NOW(), 'UTC', 'CET')"),
            "NULL",
        );
    });

    it("refuses a declared user's trigger and temporary table", async () => {
        client = await MysqlClient.start(s.kubectl, "client", "shop-mysql-user-app");
        for (const [error, sql] of Object.entries(migrations))
            await assert.rejects(client.query(sql), new RegExp(`ERROR ${error}`));
    });

    it("is told how to get well, whether the program keeps the filter or drops it", async () => {
        project.use();
        assert.match(
            await deploy(filtered).refused("preview"),
            /settings\.binlog_do_db is "shop"\. .* with mysqldump from the primary/,
        );
        assert.match(
            await deploy({}).run("preview"),
            /binlog_do_db has kept writes from the replicas\. .* with mysqldump/,
        );
        const command =
            "mysqldump -u quorate_agent --single-transaction --set-gtid-purged=OFF --routines --events --databases crm";
        dump = await s.kubectl.exec(await mysql.leader(), command.split(" "));
    });

    it("then has those writes on every member, and time zones, and its events still run", async () => {
        assert.doesNotMatch(await deploy({ settings: { default_time_zone: "Europe/Berlin" } }).up(), /events stay off/);
        await mysql.on(await mysql.leader(), dump);
        await assertRunning(mysql, ["tick"]);
        for (const member of await mysql.names())
            assert.equal(await mysql.on(member, "SELECT n, @@time_zone FROM crm.leads"), "7\tEurope/Berlin");
        await assertTimeZones(mysql);
        for (const sql of Object.values(migrations)) await client.query(sql);
    });

    it("restores its older backup with time zones, and leaves that one's events off and says so", async () => {
        const back = new Mysql(s.kubectl, "back");
        const args = { ...common, replicas: 1, restore: { ...store, cluster: "shop" } };
        assert.match(
            await s.project().component("MysqlCluster", "back", args).up(),
            /These events stay off.*: shop\.(tick, shop\.paused|paused, shop\.tick)/,
        );
        assert.equal((await back.events("EventsLeftOff")).length, 1);
        await assertTimeZones(back);
        await back.on("back-mysql-0", "ALTER DEFINER = app EVENT shop.tick ENABLE");
        await assertRunning(back, ["tick"]);
    });

    it("carries its older backup forward through logs of both formats", async () => {
        const primary = await mysql.leader();
        await mysql.on(primary, "CREATE TABLE shop.upgraded (n INT); INSERT INTO shop.upgraded VALUES (8)");
        await mysql.logsShipped();
        const folder = `${s.namespace}/shop/mysql/`;
        const [[history], [backup]] = [
            await s3.store.list(`${folder}binlogs/`),
            await s3.store.list(`${folder}backups/`),
        ];
        const suffixes = (await s3.store.list(`${folder}binlogs/${history}/`)).flatMap(
            (name) => name.split(".zst.")[1] ?? [],
        );
        assert.deepEqual([...new Set(suffixes)], ["enc", "age"]);
        const restore = { ...store, cluster: "shop", backup, until: "latest", databases: ["shop"] };
        await s
            .project()
            .component("MysqlCluster", "mixed", { ...common, replicas: 1, restore })
            .up();
        assert.equal(await new Mysql(s.kubectl, "mixed").on("mixed-mysql-0", "SELECT n FROM shop.upgraded"), "8");
    });
});
