import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { findPod, killContainer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { placeOrder } from "./support/django";
import { assertRunning, assertTimeZones, disableEvent, eventNamed, runsTable } from "./support/events";
import { Mysql, smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("mysql-apps", "a real application on MySQL", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const users = {
        app: { databases: ["shop"] },
        cdc: { globalPrivileges: ["replication slave", "REPLICATION CLIENT"], maxConnections: 1, password: "cdc" },
        legacy: { databases: ["shop"], readOnly: true, authenticationPlugin: "mysql_native_password", password: "old" },
    };
    const initSql = {
        statements: ["CREATE TABLE seeds (n SERIAL, word TEXT)"],
        configMapName: "seeds",
        secretName: "seeds",
    };
    const settings = {
        default_time_zone: "Europe/Berlin",
        slow_query_log: true,
        long_query_time: 0.5,
        sync_binlog: 100,
    };
    const common = { namespace: s.namespace, ...smallMysql, databases: ["shop"], users, initSql, settings };
    const shop = (more: object = {}) => project.component("MysqlCluster", "shop", { ...common, backup, ...more });
    const order = async (label: string, name = "shop") =>
        placeOrder(await s.kubectl.secret(`${name}-mysql-user-app`), label);
    const seeds = "SELECT GROUP_CONCAT(word ORDER BY n) FROM shop.seeds";
    let backup: { s3: object; pointInTime: object };
    let client: MysqlClient;

    it("names the line of initSql that fails, and after a correction runs all of it once", async () => {
        backup = { s3: await (await startS3(s)).argumentFor(s.kubectl), pointInTime: { intervalSeconds: 2 } };
        const seed = (word: string) => `INSERT INTO seeds (word) VALUES ('${word}');\r\n`;
        const give = (kind: string, content: object) =>
            s.kubectl.apply({ apiVersion: "v1", kind, metadata: { name: "seeds" }, ...content });
        await give("Secret", { stringData: { "a.sql": seed("secret") } });
        await give("ConfigMap", {
            data: { "1.sql": seed("one"), "2.sql": `${seed("two")}INSERT INTO nowhere VALUES (1);` },
        });
        assert.match(
            await shop().failingUp(),
            /not created\. Line 2 of 2\.sql in the ConfigMap seeds: Table 'shop\.nowhere' doesn't/,
        );

        await give("ConfigMap", {
            data: { "1.sql": seed("one"), "2.sql": `${seed("two")}CREATE VIEW words AS SELECT word FROM seeds;` },
        });
        const output = await shop().up();
        assert.match(output, /settings\.sync_binlog is "100"\. A power cut can then lose/);
        assert.match(output, /adapted as it loaded:\s+- Made app@% the definer: shop\.words\./);
        client = await MysqlClient.start(s.kubectl, "client", "shop-mysql-user-app");
        assert.equal(await client.query(seeds), "one,two,secret");
    });

    it("runs Django's migrations and queries as a declared user, in the named time zone", async () => {
        assert.equal(await order("first"), "FIRST");
        await assertTimeZones(mysql);
        for (const member of await mysql.names()) {
            const engine = "SELECT ENGINE FROM information_schema.TABLES WHERE TABLE_NAME = 'plugin_data'";
            assert.equal(await mysql.on(member, `SELECT @@time_zone; ${engine}`), "Europe/Berlin\nInnoDB");
        }
    });

    it("has the manual's remedy for a primary key that comes later", async () => {
        await assert.rejects(
            client.query("CREATE TABLE late (id INT); ALTER TABLE late ADD PRIMARY KEY (id)"),
            /ERROR 1068/,
        );
        await client.query(
            "ALTER TABLE late DROP PRIMARY KEY, DROP COLUMN my_row_id, ADD PRIMARY KEY (id); INSERT INTO late VALUES (1)",
        );
    });

    it("gives users global privileges, a connection limit and an old plugin", async () => {
        const cdc = { username: "cdc", password: "cdc" };
        assert.match(await client.query("SHOW BINARY LOG STATUS", cdc), /^binlog\./);
        await assert.rejects(client.query("SHOW BINARY LOG STATUS"), /Access denied/);
        const held = client.query("DO SLEEP(5)", cdc);
        const sleeps = "SELECT COUNT(*) FROM performance_schema.processlist WHERE USER = 'cdc' AND INFO IS NOT NULL";
        await waitFor("the first connection", 20, async () => (await mysql.on(await mysql.leader(), sleeps)) === "1");
        await assert.rejects(client.query("SELECT 1", cdc), /max_user_connections/);
        await held;
        assert.match(
            await client.query("SHOW CREATE USER CURRENT_USER()", { username: "legacy", password: "old" }),
            /mysql_native_password/,
        );
    });

    it("shows a slow query in kubectl logs", async () => {
        const log = async () => s.kubectl.run(["logs", await mysql.leader(), "-c", "agent"]);
        await waitFor("the slow query", 10, async () => /^slow: DO SLEEP\(5\);$/m.test(await log()));
    });

    it("moves the enabled events with the primary, and leaves a daily one until its time", async () => {
        await client.query(
            runsTable +
                ["tick", "paused", "doomed"].map((name) => eventNamed(name)).join("") +
                eventNamed("daily", "EVERY 1 DAY"),
        );
        await client.query(`${disableEvent("paused")} DO SLEEP(2)`);
        await assertRunning(mysql, ["doomed", "tick"]);
        await new Backups(s.kubectl, "shop-mysql").take();
        const old = await mysql.leader();
        await mysql.delete(old);
        await mysql.leader(old);
        await assertRunning(mysql, ["doomed", "tick"]);
        assert.equal(await client.query("SELECT COUNT(*) FROM runs WHERE event = 'daily'"), "1");
        assert.equal(await order("switched"), "FIRST SWITCHED");
        await mysql.whole();
    });

    it("honours what was done to an event in the moment before a crash", async () => {
        const old = await mysql.leader();
        const pod = await findPod(s.namespace, old);
        await client.query(
            `CREATE TABLE after_backup (n INT) ENGINE=MyISAM; ${disableEvent("doomed")} ${eventNamed("young")}`,
        );
        killContainer(pod, "mysql");
        await mysql.leader(old);
        await assertRunning(mysql, ["tick", "young"]);
        await mysql.whole();
        await assertTimeZones(mysql);
        assert.deepEqual(await mysql.events("EventsLeftOff"), []);
    });

    it("restores all of that to a point in time, and does not run initSql again", async () => {
        await mysql.logsShipped();
        const restore = { s3: backup.s3, cluster: "shop", until: "latest" };
        const copy = s.project().component("MysqlCluster", "back", { ...common, replicas: 1, restore });
        await copy.up();
        const back = new Mysql(s.kubectl, "back");
        assert.equal(await order("restored", "back"), "FIRST SWITCHED RESTORED");
        await assertRunning(back, ["tick", "young"]);
        assert.equal(
            await back.on("back-mysql-0", `INSERT INTO shop.after_backup VALUES (1); ${seeds}`),
            "one,two,secret",
        );
        await copy.destroy();
    });

    it("refuses an upgrade that could not open the data, and restarts no member", async () => {
        await client.query("CREATE TABLE hashed (s TEXT, h CHAR(32) AS (MD5(s)))");
        const before = await mysql.incarnations();
        const modern = { ...users, legacy: { ...users.legacy, authenticationPlugin: undefined } };
        const output = await shop({ version: "9.6", users: modern }).failingUp();
        assert.match(output, /mysql_native_password, which 9\.0 has removed: legacy@%/);
        assert.match(output, /MD5\(\) or SHA1\(\), which 9\.6 has removed: shop\.hashed\.h/);
        assert.deepEqual(await mysql.incarnations(), before);
    });

    it("changes the zone and the users with no restart, and keeps a removed user whose objects still run", async () => {
        const before = await mysql.incarnations();
        const changed = {
            cdc: { password: "cdc" },
            legacy: { ...users.legacy, authenticationPlugin: "caching_sha2_password" },
        };
        const more = {
            default_time_zone: "Asia/Tokyo",
            mysql_native_password: true,
            sql_generate_invisible_primary_key: false,
        };
        assert.match(
            await shop({ users: changed, settings: { ...settings, ...more } }).up(),
            /The user app is locked and not dropped/,
        );
        assert.deepEqual(await mysql.incarnations(), before);
        await assert.rejects(client.query("SELECT 1"), /Account is locked/);
        await assert.rejects(
            client.query("SHOW BINARY LOG STATUS", { username: "cdc", password: "cdc" }),
            /Access denied/,
        );
        assert.equal(
            await client.query("SELECT COUNT(*), @@time_zone FROM shop.words", { username: "legacy", password: "old" }),
            "3\tAsia/Tokyo",
        );
        await assertRunning(mysql, ["tick", "young"]);
        await mysql.on(
            await mysql.leader(),
            "CREATE TABLE shop.later (id INT); ALTER TABLE shop.later ADD PRIMARY KEY (id)",
        );
        await project.expectNoDiff();
    });
});
