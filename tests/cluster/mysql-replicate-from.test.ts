import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { IMAGES } from "../../sandbox";
import { Backups } from "../../sandbox/clients/backups";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { PlainMysqlServer } from "../../sandbox/clients/plain-mysql";
import { findPod, freezePod, killContainer, thawPod } from "../../sandbox/faults";
import { Writer } from "../../sandbox/load/writer";
import { waitFor } from "../../sandbox/support/wait";
import { assertRunning, disableEvent, eventNamed, runsTable } from "./support/events";
import { assertAllHold, assertFollows, executedOf, putSecret } from "./support/follower";
import { assertHolds } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

const withGtids = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"];

const withBack = { ...shop.users, back: { password: "back-password", globalPrivileges: ["REPLICATION SLAVE"] } };

const oldData = `
    CREATE DATABASE shop; ${runsTable}
    CREATE USER app IDENTIFIED BY 'old-password'; GRANT ALL ON shop.* TO app;
    CREATE USER report IDENTIFIED WITH mysql_native_password BY 'report-password'; GRANT SELECT ON shop.* TO report;
    CREATE USER mover IDENTIFIED BY 'mover-password'; GRANT SELECT, REPLICATION CLIENT ON *.* TO mover;
    CREATE TABLE shop.notes (body TEXT); INSERT INTO shop.notes VALUES ('Grüße 🙂');
    CREATE TABLE shop.legacy (id INT PRIMARY KEY) ENGINE = MyISAM;
    CREATE TRIGGER shop.shout BEFORE INSERT ON shop.notes FOR EACH ROW SET NEW.body = UPPER(NEW.body);
    ${eventNamed("tick", undefined, "DEFINER = app")}`;

scenario("mysql-replicate-from", "A move from a plain MySQL 8.0 that serves", (s) => {
    const [project, mysql] = [s.project(), new Mysql(s.kubectl, "shop")];
    const host = `old.${s.namespace}.svc`;
    const source = { host, credentialsSecretName: "old" };
    let backup: object;
    const program = (more: object = { replicateFrom: source }) =>
        project.component("MysqlCluster", "shop", { namespace: s.namespace, ...smallMysql, ...shop, backup, ...more });
    const promoting = { replicateFrom: { ...source, promote: true } };
    let [old, spare]: PlainMysqlServer[] = [];
    let client: MysqlClient;
    let writer: Writer;
    const acknowledged: number[] = [];
    const follows = () => assertFollows(mysql, () => old.executed());

    it("lists all that stands in the way in one message, changes nothing, and gives the SQL that mends it", async () => {
        old = await PlainMysqlServer.start(s.kubectl, "old-a", ["--server-id=1"], IMAGES.mysql80);
        await old.expose("old");
        await old.on(oldData);
        // As `kubectl create secret --from-file` makes it.
        await putSecret(s.kubectl, "old", { username: "mover\n", password: "mover-password\r\n" });
        backup = {
            s3: await (await startS3(s)).argumentFor(s.kubectl),
            verify: true,
            pointInTime: { intervalSeconds: 2 },
        };

        await old.on("SET GLOBAL event_scheduler = OFF");
        const position = await old.on("SHOW MASTER STATUS");
        const output = await program().failingUp();
        assert.equal(await old.on("SHOW MASTER STATUS"), position);
        for (const obstacle of [
            /gtid_mode is OFF/,
            /lacks privileges/,
            /notes is without a primary key/,
            /MyISAM/,
            /'report'/,
        ])
            assert.match(output, obstacle);

        const sql = new Set(output.match(/(?:SET PERSIST|GRANT|ALTER|FLUSH) [^;\n]*;/g));
        await old.on([...sql].join("\n").replace("'its password'", "'report-password'"));
        await old.on("SET GLOBAL event_scheduler = ON");
    });

    it("copies the source under a writer, and serves reads to the program's accounts and the source's", async () => {
        writer = await Writer.mysql({
            host,
            port: "3306",
            username: "app",
            password: "old-password",
            database: "shop",
        });
        s.atEnd(() => writer.stop());
        assert.match(await program().up(), /Bootstrapped the cluster from a dump of old\..*another version/);
        await follows();
        client = await MysqlClient.start(s.kubectl, "client", "shop-mysql-user-app");
        const readHost = `shop-mysql-replicas.${s.namespace}.svc`;
        assert.equal(await client.query("SELECT body FROM notes", { host: readHost }), "Grüße 🙂");
        const report = { username: "report", password: "report-password" };
        assert.equal(await client.query("SELECT COUNT(*) FROM shop.notes", report), "1");
        await assert.rejects(client.query("SELECT 1", { password: "old-password" }), /Access denied/);
        await project.expectNoDiff();
    });

    it("refuses writes, root's too, and runs no event", async () => {
        const { rootPassword } = await project.outputs<{ rootPassword: string }>();
        for (const login of [{}, { username: "root", password: rootPassword }])
            await assert.rejects(client.query("INSERT INTO shop.notes VALUES ('no')", login), /read-only/);
        const primary = await mysql.leader();
        assert.equal(await mysql.on(primary, "SELECT DISTINCT member FROM shop.runs"), "old-a");
        await mysql.says(primary, /^primary, read-only as it follows old\./);
        assert.equal(await mysql.metric(primary, "quorate_source_replicating"), 1);
    });

    it("keeps following through its own failover and switchover", async () => {
        const first = await mysql.leader();
        killContainer(await findPod(s.namespace, first), "mysql");
        const second = await mysql.leader(first);
        await mysql.whole();
        await follows();
        await mysql.delete(second);
        await mysql.leader(second);
        await mysql.whole();
        await follows();
        assert.equal((await mysql.events("HandedOver")).length, 1);
    });

    it("follows new accounts, a table without a key, and a transaction over the group's limit", async () => {
        await old.on(`
            CREATE USER late IDENTIFIED BY 'late-password'; GRANT SELECT ON shop.* TO late;
            CREATE DEFINER = late VIEW shop.inner_view AS SELECT body FROM shop.notes;
            CREATE DEFINER = late VIEW shop.outer_view AS SELECT * FROM shop.inner_view;
            ALTER USER app IDENTIFIED BY 'changed' RETAIN CURRENT PASSWORD;
            ${eventNamed("tock", undefined, "DEFINER = app")} ${eventNamed("never", "EVERY 1 SECOND DISABLE", "DEFINER = app")}
            CREATE TABLE shop.large (filling LONGBLOB);
            INSERT INTO shop.large SELECT REPEAT('x', 1000000) FROM information_schema.COLUMNS LIMIT 160;
            DROP TABLE shop.large`);
        await follows();
        const late = { username: "late", password: "late-password" };
        assert.equal(await client.query("SELECT * FROM shop.outer_view", late), "Grüße 🙂");
        assert.equal(await client.query("SELECT CURRENT_USER()"), "app@%");
    });

    it("makes a user that the program adds on every member, with no transaction", async () => {
        const users = { ...shop.users, added: { databases: ["shop"], password: "added-password" } };
        await program({ replicateFrom: source, users }).up();
        for (const member of await mysql.names()) {
            const login = { username: "added", password: "added-password", host: `${member}.mysql.${s.namespace}` };
            assert.equal(await client.query("SELECT COUNT(*) FROM shop.notes", login), "1");
        }
        await follows();
    });

    it("takes a backup that verifies with its logs", async () => {
        const backups = new Backups(s.kubectl, "shop-mysql");
        await backups.unasked();
        await backups.take();
        assert.match((await mysql.events("BackupVerified")).at(-1), /Replayed the [1-9]\d* transactions after it/);
    });

    it("keeps following through a restart of the source", async () => {
        await old.on("SHUTDOWN");
        await mysql.says(await mysql.leader(), /replication from old\.\S+ cannot/);
        await old.answers();
        await writer.advances();
        await follows();
    });

    it("tells of a source that hangs, and follows its successor while it still does", async () => {
        spare = await PlainMysqlServer.start(s.kubectl, "old-b", ["--server-id=2", ...withGtids], IMAGES.mysql80);
        await old.on("SET GLOBAL event_scheduler = OFF");
        const dump = [
            "mysqldump",
            "--no-defaults",
            "-S",
            "/tmp/socket",
            "-u",
            "root",
            "-A",
            "-R",
            "-E",
            "--single-transaction",
            "--flush-privileges",
        ];
        acknowledged.push(...(await writer.stop()).acknowledged);
        await spare.on(`SET GLOBAL event_scheduler = OFF; ${await s.kubectl.exec(old.name, dump)}`);
        await follows();

        const [frozen, primary] = [await findPod(s.namespace, old.name), await mysql.leader()];
        const earlier = (await mysql.events("ReplicationFailed")).length;
        await freezePod(frozen);
        s.atEnd(() => thawPod(frozen));
        await waitFor("a warning", 40, async () =>
            /cannot connect/.test((await mysql.events("ReplicationFailed")).slice(earlier).join()),
        );
        assert.equal(await mysql.metric(primary, "quorate_source_replicating"), 0);

        // As a change to the accounts leaves them if it is cut short.
        const [replica] = await mysql.followers();
        const drop =
            "SET sql_log_bin = OFF, GLOBAL super_read_only = OFF; DROP USER late; SET GLOBAL super_read_only = ON";
        await waitFor("an account to be dropped", 20, () => mysql.on(replica, drop).then(() => true));
        const record = JSON.parse((await s.kubectl.get<any>("configmap", "shop-mysql-state")).data.record);
        const marked = {
            ...record,
            serial: record.serial + 1,
            replication: { ...record.replication, accountsChanging: true },
        };
        await s.kubectl.run([
            "patch",
            "configmap",
            "shop-mysql-state",
            "-p",
            JSON.stringify({ data: { record: JSON.stringify(marked) } }),
        ]);
        assert.match(await program().failingUp(), /Replication from old\S+ cannot connect/);
        assert.equal(await mysql.on(replica, "SHOW GRANTS FOR late"), await mysql.on(primary, "SHOW GRANTS FOR late"));

        old = spare;
        await old.expose("old");
        await waitFor("the Service to follow", 20, () =>
            client.query("SELECT 1", { host, password: "changed", options: [] }).then(Boolean),
        );
        writer = await Writer.mysql({ host, port: "3306", username: "app", password: "changed", database: "shop" });
        await old.on(disableEvent("tick"));
        await follows();
        await mysql.says(primary, /read-only as it follows/);
    });

    it("refuses to lose replicateFrom in a preview, and to be promoted while the source takes writes", async () => {
        assert.match(
            await program({}).refused("preview"),
            /replicateFrom is left out, but the cluster has not been promoted/,
        );
        assert.match(await program(promoting).failingUp(), /not promoted, as the source old\.\S+ is not read-only/);
        assert.match(await program({}).refused("preview"), /has not been promoted/);
        await follows();
    });

    it("is promoted with every acknowledged write, and then runs the events that the source ran", async () => {
        const before = await mysql.incarnations();
        await old.on("SET PERSIST super_read_only = ON");
        await program({ ...promoting, triggers: { retry: "1" } }).up();
        acknowledged.push(...(await writer.stop()).acknowledged);
        await assertAllHold(mysql, acknowledged);
        assert.deepEqual(await mysql.incarnations(), before);
        // The trigger runs as the source's root@localhost.
        assert.equal(await client.query("INSERT INTO notes VALUES ('new'); SELECT MAX(body) FROM notes"), "NEW");
        await assertRunning(mysql, ["tock"]);
        const limit = "SELECT @@group_replication_transaction_size_limit";
        for (const member of await mysql.names()) assert.equal(await mysql.on(member, limit), "150000000");
    });

    it("lets the old server follow it by the manual's SQL", async () => {
        await program({ users: withBack }).up();
        const manual = readFileSync("docs/migrating-mysql.md", "utf8");
        const [, sql] = /```sql\n(CHANGE REPLICATION SOURCE[^`]*)```/.exec(manual)!;
        await old.on(sql.replace("NAMESPACE", s.namespace).replace("'PASSWORD'", "'back-password'"));
        writer = await mysql.startWriter();
        const first = await mysql.leader();
        await mysql.delete(first);
        await mysql.leader(first);
        await writer.advances();
        acknowledged.push(...(await writer.stop()).acknowledged);
        await mysql.whole();
        assert.equal(await old.on(`SELECT WAIT_FOR_EXECUTED_GTID_SET('${await executedOf(mysql)}', 60)`), "0");
        assertHolds(old.name, (await old.on("SELECT id FROM shop.writes")).split("\n"), acknowledged);
        await assertAllHold(mysql, acknowledged);
        await project.expectNoDiff();
    });

    it("goes back to the old server with no write lost", async () => {
        writer = await mysql.startWriter();
        await program({ users: withBack, replicateFrom: source }).up();
        acknowledged.push(...(await writer.stop()).acknowledged);
        await assert.rejects(client.query("INSERT INTO notes VALUES ('no')"), /read-only/);
        assert.equal(await old.on(`SELECT WAIT_FOR_EXECUTED_GTID_SET('${await executedOf(mysql)}', 60)`), "0");
        await old.on("STOP REPLICA; SET PERSIST super_read_only = OFF, PERSIST read_only = OFF");
        await old.on("INSERT INTO shop.notes VALUES ('back')");
        assertHolds(old.name, (await old.on("SELECT id FROM shop.writes")).split("\n"), acknowledged);
        await follows();
    });
});
