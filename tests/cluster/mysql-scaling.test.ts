import assert from "node:assert/strict";
import { underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("mysql-scaling", "MySQL resized by pulumi up under live traffic", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const common = { namespace: s.namespace, ...smallMysql, ...shop, headlessServiceName: "shop-members" };

    async function resize(replicas: number, more = {}) {
        const before = await mysql.incarnations();
        await underLoad(mysql, async () => {
            await project.component("MysqlCluster", "shop", { ...common, replicas, ...more }).up();
            await mysql.whole(replicas, 40);
        });
        const online =
            "SELECT COUNT(*), SUM(MEMBER_STATE = 'ONLINE') FROM performance_schema.replication_group_members";
        assert.equal(await mysql.on("shop-mysql-0", online), `${replicas}\t${replicas}`);
        assert.equal((await mysql.incarnations())["shop-mysql-0"], before["shop-mysql-0"]);
        assert.deepEqual(await mysql.events("Fenced"), []);
    }

    it("starts with one member, and a headless Service of its own", async () => {
        await project.component("MysqlCluster", "shop", { ...common, replicas: 1 }).up();
        assert.equal(
            await mysql.on("shop-mysql-0", "SELECT @@report_host"),
            `shop-mysql-0.shop-members.${s.namespace}`,
        );
        await assert.rejects(s.kubectl.get("service", "mysql"), /NotFound/);
    });

    it("stops that member with no commit under way, for which mysqld would wait 50 s", async () => {
        const writers = [];
        await underLoad(mysql, async () => {
            while (writers.length < 2) writers.push(await mysql.startWriter({ pauseMs: 0 }));
            const log = s.kubectl.run(["logs", "--follow", "shop-mysql-0", "--container=mysql"]);
            await mysql.delete("shop-mysql-0");
            assert.match(await log, /Shutdown complete/);
            assert.doesNotMatch(await log, /before_commit/);
            await mysql.whole(1);
        }).finally(() => Promise.all(writers.map((writer) => writer.stop())));
    });

    it("grows to 3", () => resize(3));

    it("grows to 5, with the last member as the primary", async () => {
        await resize(5, { preferredPrimary: 4 });
        assert.equal(await mysql.leader(), "shop-mysql-4");
    });

    it("shrinks to 3, although the primary is among those leaving", () => resize(3, { preferredPrimary: 2 }));

    it("shrinks to 1, likewise", async () => {
        await resize(1);
        await project.expectNoDiff();
    });
});
