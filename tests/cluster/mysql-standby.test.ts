import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { cutNetwork, findPod, killContainer, restoreNetwork } from "../../sandbox/faults";
import { Writer } from "../../sandbox/load/writer";
import { waitFor } from "../../sandbox/support/wait";
import { assertRunning, eventNamed, runsTable } from "./support/events";
import { assertAllHold, assertFollows, executedOf, sourcePrivileges } from "./support/follower";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("mysql-standby", "Two MysqlClusters of which one follows the other", (s) => {
    const users = { ...shop.users, standby: { globalPrivileges: [...sourcePrivileges, "BACKUP_ADMIN"] } };
    const from = (name: string, more: object = {}) => {
        const secret = `${name}-mysql-user-standby`;
        const host = `${name}-mysql-master.${s.namespace}.svc`;
        return { replicateFrom: { host, credentialsSecretName: secret, caSecretName: secret, ...more } };
    };
    const clusterNamed = (name: string, own: () => object = () => ({})) => {
        const project = s.project();
        const common = { namespace: s.namespace, ...smallMysql, ...shop, users };
        const program = (more: object = {}) =>
            project.component("MysqlCluster", name, { ...common, ...own(), ...more });
        return Object.assign(new Mysql(s.kubectl, name), { project, program });
    };
    let s3: object;
    const east = clusterNamed("east", () => ({ backup: { s3, pointInTime: { enabled: false } } }));
    const west = clusterNamed("west");
    const acknowledged: number[] = [];
    const assertFollowing = (follower: Mysql, source: Mysql) => assertFollows(follower, () => executedOf(source));

    /** A writer goes on at the old primary until it is refused, and another begins at the new one. */
    async function swap(old: typeof east, oldName: string, next: typeof east, nextName: string) {
        const [first, restarts] = [await old.startWriter(), await next.incarnations()];
        const password = `set-at-${oldName}`;
        await old.on(await old.leader(), `ALTER USER by_hand IDENTIFIED BY '${password}'`);
        assert.match(await old.program(from(nextName)).up(), /the cluster stops taking writes, and follows/);
        await next.program(from(oldName, { promote: true })).up();
        const second = await next.startWriter();
        for (const writer of [first, second]) acknowledged.push(...(await writer.stop()).acknowledged);
        await assertAllHold(next, acknowledged);
        await assertFollowing(old, next);
        await assertAllHold(old, acknowledged);
        assert.deepEqual(await next.incarnations(), restarts);
        await assertRunning(next, ["tick"]);
        for (const name of [oldName, nextName]) {
            const client = await MysqlClient.start(s.kubectl, "client", `${name}-mysql-user-app`);
            assert.equal(await client.query("SELECT CURRENT_USER()", { username: "by_hand", password }), "by_hand@%");
        }
    }

    it("clones another Quorate cluster, and leaves no transaction of its own", async () => {
        s3 = await (await startS3(s)).argumentFor(s.kubectl);
        await east.program().up();
        await east.on(
            await east.leader(),
            "CREATE USER by_hand;" + runsTable + eventNamed("tick", undefined, "DEFINER = app"),
        );
        const writer = await east.startWriter();
        const initSql = { statements: ["CREATE TABLE shop.never (id INT PRIMARY KEY)"] };
        assert.match(await west.program(from("east", { promote: true })).failingUp(), /holds no data yet/);
        assert.match(await west.program({ ...from("east"), initSql }).up(), /from a clone of east-mysql-master/);
        acknowledged.push(...(await writer.stop()).acknowledged);
        await assertFollowing(west, east);
        await assertAllHold(west, acknowledged);
        const client = await MysqlClient.start(s.kubectl, "client", "west-mysql-user-app");
        assert.equal(await client.query("SHOW TABLES"), "runs\nwrites");
    });

    it("keeps following through a failover of the source and a change to its accounts", async () => {
        const [writer, first] = [await east.startWriter(), await east.leader()];
        killContainer(await findPod(s.namespace, first), "mysql");
        await east.leader(first);
        await writer.advances();
        acknowledged.push(...(await writer.stop()).acknowledged);
        await east.program({ triggers: { rotatePasswords: { app: "1" } } }).up();
        await assertFollowing(west, east);
        await assertAllHold(west, acknowledged);
        const client = await MysqlClient.start(s.kubectl, "client", "west-mysql-user-app");
        assert.equal(await client.query("SELECT CURRENT_USER()"), "app@%");
    });

    it("is not promoted while its source is no follower", async () => {
        assert.match(
            await west.program(from("east", { promote: true })).failingUp(),
            /is a Quorate cluster that is no follower/,
        );
    });

    it("swaps roles with no write lost", () => swap(east, "east", west, "west"));

    it("swaps back with no write lost", async () => {
        await swap(west, "west", east, "east");
        await east.program().up();
        for (const { project } of [east, west]) await project.expectNoDiff();
    });

    it("begins from the source's backup with its GTID set, behind network policies", async () => {
        await new Backups(s.kubectl, "east-mysql").take();
        const writer = await east.startWriter();
        const third = clusterNamed("third");
        const more = { replicas: 1, networkPolicy: {}, restore: { s3, cluster: "east" } };
        assert.match(
            await third.program({ ...from("east"), ...more }).up(),
            /Bootstrapped the cluster from the backup/,
        );
        acknowledged.push(...(await writer.stop()).acknowledged);
        await assertFollowing(third, east);
        await assertAllHold(third, acknowledged);
        await third.project.destroy();
    });

    it("is promoted by force while the source is cut off and a member is down, and says what may be lost", async () => {
        const [primary, [down]] = [await west.leader(), await west.followers()];
        await assertFollowing(west, east);
        const cut = await Promise.all((await west.names()).map((name) => findPod(s.namespace, name)));
        const sources = await Promise.all((await east.names()).map((name) => findPod(s.namespace, name)));
        for (const pod of sources) await cutNetwork(pod, { keepControlPlane: true });
        const lift = () => Promise.all([...sources, ...cut].map(restoreNetwork));
        s.atEnd(lift);
        await west.says(primary, /replication from east\S+ cannot connect/);
        const promoting = from("east", { promote: true });
        assert.match(await west.program(promoting).failingUp(), /does not answer.*triggers\.forcePromotion/);

        const absent = cut.find(({ name }) => name === down)!;
        await cutNetwork(absent);
        await west.says(primary, /^primary/);
        const update = await west.program({ ...promoting, triggers: { forcePromotion: "1" } }).startUp();
        await waitFor(
            "the promotion",
            90,
            async () => (await west.on(await west.leader(), "SELECT @@read_only")) === "0",
        );
        const writer = await Writer.mysql(await s.kubectl.secret("west-mysql-user-app"));
        acknowledged.push(...(await writer.stop()).acknowledged);
        await restoreNetwork(absent);
        const { ok, output } = await update.result;
        assert.ok(ok, output);
        assert.match(output, /Promoted the cluster by force.*after 20\S+, when it last answered, may be lost/);
        await assertAllHold(west, acknowledged);
        await assertRunning(west, ["tick"]);
        await lift();
    });

    it("refuses to follow while it holds transactions that the source will never have, and stays writable", async () => {
        await east.whole();
        const [client] = [await MysqlClient.start(s.kubectl, "client", "east-mysql-user-app")];
        await waitFor("east to take a write", 60, () =>
            client.query("INSERT INTO writes (id) VALUES (1)").then(() => true),
        );
        assert.match(
            await east.program(from("west")).failingUp(),
            /is left as it was\. It holds \d+ transactions that the source lacks/,
        );
        await client.query("INSERT INTO writes (id) VALUES (2)");
        await east.program().up();
    });
});
