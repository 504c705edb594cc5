import assert from "node:assert/strict";
import { IMAGES } from "../../sandbox";
import { rollsLeaderLast, underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("mysql-upgrade", "MySQL upgraded by pulumi up under live traffic", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const at = (more: object) =>
        project.component("MysqlCluster", "shop", { namespace: s.namespace, ...smallMysql, ...shop, ...more });

    async function rollsPrimaryLast(more: object) {
        await rollsLeaderLast(mysql, () => at(more).up());
        assert.equal((await mysql.events("GroupStarted")).length, 1);
    }

    it("starts on 8.4", async () => {
        await at({ version: "8.4.2", image: IMAGES.mysql84 }).up();
        assert.match(await mysql.on("shop-mysql-0", "SELECT @@version"), /^8\.4\./);
    });

    it("takes the pinned version's label and more memory, with a larger buffer pool", async () => {
        await rollsPrimaryLast({ resources: { requests: { cpu: "50m" }, limits: { memory: "2Gi" } } });
        for (const pod of await mysql.pods()) {
            assert.equal(pod.metadata.labels["app.kubernetes.io/version"], "8.4.10");
            assert.equal(await mysql.on(pod.metadata.name, "SELECT @@innodb_buffer_pool_size"), String(768 * 2 ** 20));
        }
    });

    it("upgrades to 9.6", async () => {
        await rollsPrimaryLast({ version: "9.6" });
        for (const member of await mysql.names()) assert.equal(await mysql.on(member, "SELECT @@version"), "9.6.0");
    });

    it("clones a member on 9.6", () =>
        underLoad(mysql, async () => {
            await mysql.loseVolumes(await mysql.leader());
            await mysql.whole();
        }));

    it("refuses a downgrade before any member is touched", async () => {
        const before = await mysql.incarnations();
        assert.match(await at({ version: "8.4" }).failingUp(), /version is "8\.4"\. The cluster runs 9\.6/);
        assert.deepEqual(await mysql.incarnations(), before);
    });
});
