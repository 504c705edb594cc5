import assert from "node:assert/strict";
import type { MysqlSpec } from "../../agent/contract/mysql";
import { MysqlCluster, type MysqlClusterArgs } from "../../components";
import { checkSettings } from "../../components/engines/mysql/check-settings";
import { bufferPoolWarning, memorySettings } from "../../components/engines/mysql/memory";
import { specIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { later, runProgram } from "./support/program";

const settingsOf = async (args: MysqlClusterArgs) =>
    specIn<MysqlSpec>(await runProgram(() => new MysqlCluster("shop", args)), "shop-mysql").settings;

describe("MySQL's settings", () => {
    describe("are refused", () => {
        const filter = /not replicated.*mysqldump from the primary/;
        refuses(MysqlCluster, [
            [{ settings: { binlog_do_db: "shop" } }, 'settings.binlog_do_db is "shop". ', filter],
            [{ settings: { "loose-binlog-ignore-db": "a" } }, 'settings.loose_binlog_ignore_db is "a". ', filter],
            [
                { settings: { enable_replicate_wild_do_table: "a.%" } },
                "settings.enable_replicate_wild_do_table is",
                filter,
            ],
            [
                { settings: { loose_slave_skip_errors: "all" } },
                "settings.loose_slave_skip_errors is",
                /differ in silence/,
            ],
            [{ settings: { skip_log_slave_updates: true } }, "settings.skip_log_slave_updates is", /need it on/],
            [
                { settings: { default_storage_engine: "MyISAM" } },
                "settings.default_storage_engine is",
                /only to InnoDB/,
            ],
            [
                { settings: { default_authentication_plugin: "x" } },
                "settings.default_authentication_plugin is",
                /authenticationPlugin/,
            ],
            [{ settings: { query_cache_size: 0 } }, "settings.query_cache_size is", /no query cache/],
            [{ settings: { expire_logs_days: 7 } }, "settings.expire_logs_days is", /binlog_expire_logs_seconds/],
            [
                { version: "9.7", settings: { innodb_log_file_size: "1G" } },
                "settings.innodb_log_file_size is",
                /9\.7 no longer.*redo_log_capacity/,
            ],
        ]);

        it("also when the value is an Output", () =>
            assert.rejects(
                runProgram(() => new MysqlCluster("shop", { settings: { binlog_do_db: later("shop") } })),
                /binlog_do_db is "shop"/,
            ));
    });

    it("warn of a name that the version lacks, and of what weakens durability", () => {
        const warned = {
            max_conections: /Did you mean max_connections\?$/,
            "validate_password.policy": /a later patch or a plugin adds it\.$/,
            constructor: /no such option/,
            loose_expire_logs_days: /binlog_expire_logs_seconds/,
            loose_innodb_flush_log_at_trx_commit: /lose acknowledged writes/,
            sync_binlog: /lose acknowledged writes/,
            skip_innodb_doublewrite: /lose acknowledged writes/,
        };
        for (const [name, advice] of Object.entries(warned)) {
            const [finding] = checkSettings({ [name]: "2" }, "8.4");
            assert.equal(finding.refused, false, name);
            assert.match(finding.advice, advice);
        }
    });

    it("say nothing of harmless ones, nor of Quorate's own in any version", async () => {
        const harmless = {
            sync_binlog: "1",
            log_slave_updates: "ON",
            default_storage_engine: "innodb",
            skip_show_database: "ON",
        };
        assert.deepEqual(checkSettings({ ...harmless, innodb_log_file_size: "1G" }, "9.2"), []);
        for (const version of ["8.4", "9.6"])
            assert.deepEqual(checkSettings(await settingsOf({ version }), version), []);
    });

    it("replace a default under any spelling", async () => {
        const settings = await settingsOf({
            settings: { loose_sql_mode: "", skip_log_bin_trust_function_creators: true },
        });
        assert.deepEqual([settings.sql_mode, settings.log_bin_trust_function_creators], [undefined, undefined]);
    });

    it("warn of a buffer pool that does not fit the limit once it is rounded up", () => {
        const defaults = memorySettings(2 * 2 ** 30);
        const pool = { ...defaults, innodb_buffer_pool_size: "1100M" };
        assert.equal(bufferPoolWarning(pool, "2Gi"), undefined);
        assert.match(
            bufferPoolWarning({ ...pool, innodb_buffer_pool_instances: "8" }, "2Gi"),
            /pool of 2048 MiB.* is 2Gi/,
        );
        assert.equal(bufferPoolWarning({ innodb_buffer_pool_size: "64G" }, undefined), undefined);
    });

    it("load mysql_native_password only for a user who needs it", async () => {
        const users = { old: { authenticationPlugin: "mysql_native_password" } };
        assert.equal((await settingsOf({ users })).mysql_native_password, "ON");
        assert.equal((await settingsOf({ users: { app: {} } })).mysql_native_password, undefined);
    });
});

describe("MySQL's users", () =>
    refuses(MysqlCluster, [
        [
            { users: { cdc: { globalPrivileges: ["replication slav"] } } },
            'users.cdc.globalPrivileges[0] is "REPLICATION SLAV"',
            /REPLICATION SLAVE\?/,
        ],
        [
            { users: { cdc: { globalPrivileges: ["SELECT ON *.* TO x; --"] } } },
            "users.cdc.globalPrivileges[0] is",
            /Use one of/,
        ],
        [{ users: { cdc: { maxConnections: 0 } } }, "users.cdc.maxConnections is 0", /from 1/],
        [
            { version: "9.6", users: { a: { authenticationPlugin: "mysql_native_password" } } },
            "users.a.authenticationPlugin is",
            /before the upgrade/,
        ],
    ]));
