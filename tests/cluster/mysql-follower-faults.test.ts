import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { PlainMysqlServer } from "../../sandbox/clients/plain-mysql";
import { findPod, killContainer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { assertFollows, executedOf, putSecret, sourcePrivileges } from "./support/follower";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

const options = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"];
const setUp = `CREATE USER mover IDENTIFIED BY 'first'; GRANT ${sourcePrivileges} ON *.* TO mover; CREATE DATABASE shop;`;

scenario("mysql-follower-faults", "A follower whose source goes wrong", (s) => {
    const [project, mysql, member] = [s.project(), new Mysql(s.kubectl, "shop"), "shop-mysql-0"];
    let retry = 0;
    const program = (more: object = {}, triggers: object = {}) =>
        project.component("MysqlCluster", "shop", {
            ...{ namespace: s.namespace, replicas: 1, maxLagSeconds: 2, ...smallMysql, ...shop },
            replicateFrom: { host: `old.${s.namespace}.svc`, credentialsSecretName: "old", ...more },
            triggers: { retry: String(retry++), ...triggers },
        });
    let old: PlainMysqlServer;
    const follows = async () => {
        await old.on("INSERT INTO shop.items VALUES ()");
        await assertFollows(mysql, () => old.executed());
    };

    it("names a Secret that is missing, and follows once it is there", async () => {
        old = await PlainMysqlServer.start(s.kubectl, "old", options);
        await old.expose("old");
        await old.on(`${setUp} CREATE TABLE shop.items (id SERIAL PRIMARY KEY)`);
        assert.match(
            await program().failingUp(),
            /replicateFrom\.credentialsSecretName is "old", but no such Secret exists/,
        );
        await putSecret(s.kubectl, "old", { username: "mover", password: "first" });
        await program().up();
        await follows();
    });

    it("takes up a changed password with no update, and goes on after its sidecar is killed", async () => {
        await old.on("ALTER USER mover IDENTIFIED BY 'second'");
        await mysql.says(member, /Access denied/);
        await putSecret(s.kubectl, "old", { username: "mover", password: "second" });
        await waitFor("a new channel", 30, async () => (await mysql.events("ReplicationStarted")).length === 2);
        await follows();
        killContainer(await findPod(s.namespace, member), "agent");
        await waitFor("another channel", 60, async () => (await mysql.events("ReplicationStarted")).length === 3);
        await follows();
    });

    it("starts no channel before its group after a complete outage", async () => {
        killContainer(await findPod(s.namespace, member), "mysql");
        await old.on("INSERT INTO shop.items VALUES ()");
        await waitFor("the group to start again", 90, async () => (await mysql.events("GroupStarted")).length === 2);
        await follows();
        const log = await s.kubectl.run(["logs", member, "-c", "mysql"]);
        assert.ok(log.indexOf("working as primary member") < log.indexOf("channel 'quorate_source': connected"), log);
    });

    it("tells of the lag behind a reader's lock", async () => {
        const reader = mysql.on(member, "LOCK TABLES shop.items READ; DO SLEEP(12)");
        await waitFor("the lock", 10, async () =>
            /1$/.test(
                await mysql.on(
                    member,
                    "SELECT COUNT(*) FROM performance_schema.processlist WHERE INFO LIKE 'DO SLEEP%'",
                ),
            ),
        );
        await old.on("INSERT INTO shop.items VALUES ()");
        await mysql.says(member, /is over 2 s behind/);
        assert.ok((await mysql.metric(member, "quorate_source_lag_seconds"))! > 2);
        await reader;
        await follows();
    });

    it("tells of a transaction that it cannot apply, and goes on once the data is mended", async () => {
        const unlogged = (sql: string) =>
            mysql.on(
                member,
                `SET sql_log_bin = OFF, GLOBAL super_read_only = OFF; ${sql}; SET GLOBAL super_read_only = ON`,
            );
        await waitFor("a stray row", 20, () => unlogged("INSERT INTO shop.items VALUES (1000)").then(() => true));
        await old.on("INSERT INTO shop.items VALUES (1000)");
        assert.match(await program().failingUp(), /cannot apply a transaction.*Duplicate entry '1000'/);
        assert.match((await mysql.events("ReplicationFailed")).join(), /Duplicate entry/);
        await waitFor("its removal", 20, () => unlogged("DELETE FROM shop.items WHERE id = 1000").then(() => true));
        await follows();
    });

    it("does not follow another server under the same name, nor one that it is given", async () => {
        const other = await PlainMysqlServer.start(s.kubectl, "other", options);
        await other.on(`${setUp.replace("first", "second")} CREATE DATABASE foreign_data`);
        const host = await other.expose("other");
        assert.match(await program({ host }).failingUp(), /cannot follow other\S+ and is left as it was/);
        await follows();
        await other.expose("old");
        await old.on("SHUTDOWN");
        await mysql.says(member, /has none of this cluster's transactions/);
        assert.equal(await mysql.on(member, "SHOW DATABASES LIKE 'foreign%'"), "");
        await old.answers();
        await old.expose("old");
        await follows();
    });

    it("is not promoted while an account with SUPER writes, nor without a table that was never logged", async () => {
        await old.on("SET GLOBAL read_only = ON; CREATE EVENT shop.busy ON SCHEDULE EVERY 1 SECOND DO BEGIN END");
        await old.on(`DELIMITER //
            ALTER EVENT shop.busy DO BEGIN INSERT INTO shop.items VALUES (); DO SLEEP(0.5); INSERT INTO shop.items VALUES (); END//`);
        assert.match(await program({ promote: true }).failingUp(), /still takes writes, since read_only does not hold/);
        await old.on("DROP EVENT shop.busy; SET sql_log_bin = OFF; CREATE TABLE shop.unlogged (id INT PRIMARY KEY)");
        assert.match(await program({ promote: true }).failingUp(), /lacks tables of \S+ shop\.unlogged/);
        await old.on("SET sql_log_bin = OFF; DROP TABLE shop.unlogged");
    });

    it("is not promoted after the source has written without GTIDs, unless by force", async () => {
        const mode = (...modes: string[]) => old.on(modes.map((each) => `SET GLOBAL gtid_mode = ${each};`).join(""));
        await mode("ON_PERMISSIVE", "OFF_PERMISSIVE");
        await old.on("INSERT INTO shop.items VALUES ()");
        await mysql.says(member, /has missed whatever the source wrote while it logged no GTIDs/);
        await mode("ON_PERMISSIVE", "ON");
        await old.on("SET GLOBAL super_read_only = ON");
        assert.equal(await mysql.metric(member, "quorate_source_replicating"), 0);
        assert.match(await program({ promote: true }).failingUp(), /may have writes that the cluster lacks/);
        assert.match(await program({}, { forcePromotion: "1" }).failingUp(), /replicateFrom\.promote is not true/);
        assert.match(await program({ promote: true }, { forcePromotion: "1" }).up(), /by force.*has missed whatever/);
        assert.equal(await mysql.on(member, "SELECT @@read_only"), "0");
        assert.equal(await mysql.metric(member, "quorate_source_replicating"), undefined);
    });

    it("stops for a source that has gone back, and gives out the same GTIDs again", async () => {
        await old.on("SET GLOBAL super_read_only = OFF, GLOBAL read_only = OFF");
        const replicateFrom = { host: `old.${s.namespace}.svc`, credentialsSecretName: "old" };
        const second = new Mysql(s.kubectl, "second");
        await s
            .project()
            .component("MysqlCluster", "second", { namespace: s.namespace, replicas: 1, ...smallMysql, replicateFrom })
            .up();
        const [before, insert] = [await old.executed(), "INSERT INTO shop.items VALUES ();"];
        await old.on(insert);
        await assertFollows(second, () => old.executed());
        const had = await executedOf(second);
        await old.on(`RESET BINARY LOGS AND GTIDS; SET GLOBAL gtid_purged = '${before}'`);
        await second.says("second-mysql-0", /would use their GTIDs again/);
        await old.on(insert.repeat(3));
        await sleep(5000);
        assert.equal(await executedOf(second), had);
    });
});
