import assert from "node:assert/strict";
import { withBoth } from "./support/both";
import { smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("bad-settings", "options that a server rejects", (s) => {
    const project = s.project();
    const change = (settings: object, extraFlags: object = {}) =>
        withBoth(project, { namespace: s.namespace, replicas: 1 }, { mysql: { settings }, etcd: { extraFlags } });
    // Without this flag, Pulumi may stop at the first of the two clusters that fails.
    const failure = (settings: object, extraFlags: object) =>
        change(settings, extraFlags).failingUp("--continue-on-error");

    it("are named at the first start", async () => {
        const output = await failure({ character_set_server: "none" }, { "log-level": "loud" });
        assert.match(output, /shop-mysql-0: Character set 'none' is not a compiled.*\s+If settings caused this/);
        assert.match(output, /db-0: unrecognized level: "loud"\s+If extraFlags caused this/);
    });

    it("are repaired by a corrected update", () => change({}).up());

    it("are named after a restart", async () => {
        const output = await failure({ tmpdir: "/none" }, { "auth-token": "none" });
        assert.match(output, /shop-mysql-0: Can't get stat of '\/none'.*\s+If settings caused this/);
        assert.match(output, /db-0: auth: invalid auth options\s+If extraFlags caused this/);
    });

    it("are repaired by a revert", () => change({}).up());

    it("are named if they are a time zone that does not exist, in a running cluster and in a new one", async () => {
        const settings = { default_time_zone: "Europe/Berln" };
        const named = /rejects settings\.default_time_zone: Unknown or incorrect time zone: 'Europe\/Berln'/;
        assert.match(await failure(settings, {}), named);
        const zoned = s.project();
        const args = { namespace: s.namespace, replicas: 1, ...smallMysql };
        assert.match(await zoned.component("MysqlCluster", "zoned", { ...args, settings }).failingUp(), named);
        await zoned.component("MysqlCluster", "zoned", args).up();
    });

    it("are named if they stop the initialisation, which leaves files behind", async () => {
        const settings = { innodb_data_file_path: "ibdata1:1M" };
        const args = { namespace: s.namespace, replicas: 1, headlessServiceName: "small", settings, ...smallMysql };
        assert.match(
            await s.project().component("MysqlCluster", "small", args).failingUp(),
            /small-mysql-0: Tablespace size must be at least 5 MB\s+If settings caused this/,
        );
    });
});
