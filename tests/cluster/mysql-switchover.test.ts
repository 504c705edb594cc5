import assert from "node:assert/strict";
import { findPod, killContainer } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { resumesInTime } from "./support/lasting";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { holdIdle, loginAs } from "./support/mysql-connections";
import { scenario } from "./support/scenario";

scenario("mysql-switchover", "MySQL's change of primary, with clients in the way", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const rootPassword = "a-password-for-root";
    const args = { namespace: s.namespace, ...smallMysql, ...shop, rootPassword, settings: { max_connections: 20 } };
    const readLock = "FLUSH TABLES WITH READ LOCK";

    async function metric(member: string, name: string) {
        const path = `/api/v1/namespaces/${s.namespace}/pods/${member}:9125/proxy/metrics`;
        return Number(new RegExp(`^${name} (\\S+)$`, "m").exec(await s.kubectl.run(["get", "--raw", path]))?.[1]);
    }

    const fallsBehind = (member: string, seconds: number) =>
        waitFor(
            `${member} to fall behind`,
            30,
            async () => (await metric(member, "quorate_replication_lag_seconds")) >= seconds,
        );

    it("starts", async () => {
        await project.component("MysqlCluster", "shop", args).up();
        await mysql.on(await mysql.leader(), "CREATE TABLE shop.other (id INT PRIMARY KEY)");
    });

    it("gives the administrative port to the agent's login in a pod, and to no other", async () => {
        const { password } = await s.kubectl.secret("shop-mysql-user-app");
        const connection = async (...login: string[]) =>
            (await s.kubectl.exec("shop-mysql-0", ["mysql", ...login, "-e", "status"])).match(
                /(?:TCP port|UNIX socket):\s*(\S+)/,
            )[1];
        for (const login of ["-u quorate_agent", "-uquorate_agent", "--user=quorate_agent", "--user quorate_agent"])
            assert.equal(await connection(...login.split(" ")), "9783", login);
        const app = ["-u", "app", `-p${password}`];
        assert.equal(await connection(...app), "/var/run/mysqld/mysqld.sock");
        assert.equal(await connection(...app, "-h", "shop-mysql-master"), "3306");
    });

    it("passes over a replica that holds a read lock, in a switchover and in an election", async () => {
        const [stuck, other] = await mysql.followers();
        const first = await mysql.leader();
        await resumesInTime(mysql, async (writer) => {
            const lock = await holdIdle(mysql, stuck, readLock);
            await mysql.delete(first);
            assert.equal(await mysql.leader(first), other);
            await writer.advances();
            await mysql.whole();
            // By their ids alone, either replica could win.
            await fallsBehind(stuck, 3);
            const weightOf = async (member: string) =>
                Number(await mysql.on(member, "SELECT @@group_replication_member_weight"));
            // A member that has rejoined weighs nothing until the record shows that it has caught up.
            await waitFor(`${first} to be fit to lead`, 10, async () => (await weightOf(first)) > 0);
            const weights = await Promise.all([stuck, first].map(weightOf));
            assert.ok(weights[0] < weights[1], String(weights));
            killContainer(await findPod(s.namespace, other), "mysql");
            assert.equal(await mysql.leader(other), first);
            await writer.advances();
            assert.ok(await lock.isOpen());
            await lock.end();
            await mysql.whole();
        });
    });

    it("ends the lock of a replica that is elected for want of a better", async () => {
        const [primary, replicas] = [await mysql.leader(), await mysql.followers()];
        await resumesInTime(mysql, async (writer) => {
            const locks = await Promise.all(replicas.map((member) => holdIdle(mysql, member, readLock)));
            killContainer(await findPod(s.namespace, primary), "mysql");
            const elected = replicas.indexOf(await mysql.leader(primary));
            await writer.advances();
            assert.deepEqual([await locks[elected].isOpen(), await locks[1 - elected].isOpen()], [false, true]);
            await locks[1 - elected].end();
            await mysql.whole();
        });
        assert.match((await mysql.events("LocksEnded")).join(), /ended 1 connections/);
    });

    it("ends an idle connection's LOCK TABLES when the primary's pod is deleted", async () => {
        const primary = await mysql.leader();
        await resumesInTime(mysql, async (writer) => {
            await holdIdle(mysql, primary, "LOCK TABLES shop.other WRITE");
            await mysql.delete(primary);
            await mysql.leader(primary);
            await writer.advances();
            await mysql.whole();
        });
    });

    it("is measured, administered and switched over with every connection taken by root", async () => {
        const primary = await mysql.leader();
        const root = await loginAs(mysql, primary, "root", rootPassword);
        await resumesInTime(mysql, async (writer) => {
            const fill = `for each in $(seq 25); do (sleep 300 | mysql ${root}) </dev/null >/dev/null 2>&1 & done`;
            await s.kubectl.exec(primary, ["sh", "-c", fill]);
            const login = () =>
                s.kubectl.exec(primary, ["mysql", root, "-e", "SELECT 1"]).catch(({ message }) => message);
            await waitFor("root to be refused", 30, async () => /1040/.test(await login()));
            // The agent's own connections count too, and must leave no place free when they end.
            await mysql.on(primary, "SET GLOBAL max_connections = 5");
            const ofAgent =
                "SELECT CONCAT('KILL ', ID, ';') FROM performance_schema.processlist WHERE USER = 'quorate_agent' AND COMMAND = 'Sleep'";
            await s.kubectl.exec(
                primary,
                ["mysql", "-u", "quorate_agent", "--force"],
                await mysql.on(primary, ofAgent),
            );
            await waitFor("the metrics", 30, async () => (await metric(primary, "mysql_up")) === 1);
            assert.equal(await mysql.leader(), primary);
            assert.match(await login(), /1040/);
            const switchovers = (await mysql.events("HandedOver")).length;
            await mysql.delete(primary);
            assert.equal((await mysql.events("HandedOver")).length, switchovers + 1);
            await writer.advances();
            await mysql.whole();
        });
    });

    it("pauses an update while no replica could take over, says why, and then ends the primary's locks", async () => {
        const [primary, replicas] = [await mysql.leader(), await mysql.followers()];
        const progress = async () => (await s.kubectl.get<any>("configmap", "shop-mysql-state")).data.progress;
        await resumesInTime(mysql, async (writer) => {
            const { password } = await s.kubectl.secret("shop-mysql-user-app");
            await holdIdle(
                mysql,
                primary,
                "LOCK TABLES shop.other WRITE",
                await loginAs(mysql, primary, "app", password),
            );
            // The change waits for the reader, and so stands for one that takes long.
            await holdIdle(mysql, primary, "CREATE TABLE shop.third (id INT PRIMARY KEY)");
            const reader = await holdIdle(mysql, primary, "BEGIN; DO (SELECT COUNT(*) FROM shop.third)");
            const change = mysql.on(primary, "ALTER TABLE shop.third ADD COLUMN note TEXT");
            const update = project.component("MysqlCluster", "shop", { ...args, triggers: { restart: "1" } }).up();
            await waitFor("the update to pause", 240, async () =>
                /leadership .*, as it is running a schema change/.test(await progress()),
            );

            const locks = await Promise.all(replicas.map((member) => holdIdle(mysql, member, readLock)));
            await Promise.all(replicas.map((member) => fallsBehind(member, 7)));
            await reader.end();
            await change;
            await waitFor("the update to pause again", 30, async () =>
                /behind, and .* is over 5 s behind/.test(await progress()),
            );
            await writer.advances();
            assert.equal(await mysql.leader(), primary);
            await locks[1].end();
            await update;
            assert.equal(await mysql.leader(), replicas[1]);
            await locks[0].end();
        });
    });
});
