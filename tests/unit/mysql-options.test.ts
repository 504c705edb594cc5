import assert from "node:assert/strict";
import type { MysqlSpec } from "../../agent/contract/mysql";
import { initializeOptions, serverOptions, startupScript } from "../../agent/engines/mysql/config";
import { changedSettings, settingLiteral } from "../../agent/engines/mysql/settings";
import { bufferPoolBytes, settingsRule } from "../../components/engines/mysql/settings";
import { Problems } from "../../components/lib/validation/problems";
import { aSpec } from "./support/cluster";

const place = { namespace: "db", member: "m-1", groupName: "group", serverId: 7, dataDirectory: "/data" };
const render = (settings: Record<string, string> = {}): string => serverOptions(place, aSpec<MysqlSpec>(), settings);
const optionsIn = (file: string): Record<string, string> =>
    Object.fromEntries([...file.matchAll(/^(\w+)="(.*)"$/gm)].map(([, name, value]) => [name, value]));

describe("mysqld's option file", () => {
    it("starts a member read-only, closed and in no group, whatever was persisted", () => {
        const { super_read_only, offline_mode, group_replication_start_on_boot, persisted_globals_load } =
            optionsIn(render());
        assert.deepEqual(
            [super_read_only, offline_mode, group_replication_start_on_boot, persisted_globals_load],
            ["ON", "ON", "OFF", "OFF"],
        );
    });

    it("names the member by its host, with no cluster domain", () => {
        const { report_host, group_replication_local_address } = optionsIn(render());
        assert.deepEqual([report_host, group_replication_local_address], ["m-1.peers.db", "m-1.peers.db:3306"]);
    });

    it("loads the plugins before any setting of theirs", () => {
        assert.match(
            render({ clone_max_concurrency: "2" }),
            /^\[mysqld\]\nplugin_load_add=.*\nclone_max_concurrency="2"\n/,
        );
    });

    it("keeps a value with quotes, a hash and line breaks as one value", () => {
        const lines = render({ init_connect: 'a"b\\c # d\nskip_grant_tables\r\t' }).split("\n");
        assert.equal(lines[2], String.raw`init_connect="a\"b\\c # d\nskip_grant_tables\r\t"`);
    });

    it("sets nothing that a user may set too, so that no setting is silently overridden", () => {
        const own = optionsIn(render());
        assert.ok("gtid_mode" in own);
        assert.deepEqual(settingsRule(own, "settings", new Problems("test")), {});
    });
});

describe("MySQL's initialisation", () => {
    it("takes only the settings that shape the data directory", () => {
        const options = optionsIn(
            initializeOptions("/data", { lower_case_table_names: "1", max_connections: "9" }, true),
        );
        assert.deepEqual(
            [options.lower_case_table_names, options.max_connections, options.datadir],
            ["1", undefined, "/data"],
        );
    });

    it("does not touch a directory that holds data", () => {
        assert.equal(initializeOptions("/data", {}, false), "[mysqld]\nversion\n");
    });

    it("is finished at every start, so that a kill never leaves root without a password", () => {
        assert.match(startupScript("secret"), /^DROP USER IF EXISTS 'root'@'localhost';$/m);
    });

    it("makes no transaction of the member's own, and ends read-only", () => {
        const statements = startupScript("it's").trimEnd().split("\n");
        assert.deepEqual(
            [statements[0], statements.at(-1)],
            ["SET SESSION sql_log_bin = OFF;", "SET GLOBAL super_read_only = ON;"],
        );
        assert.match(statements.join(), /IDENTIFIED BY 'it\\'s' REQUIRE SSL/);
    });
});

describe("a live setting", () => {
    it("is given as SET wants it: numbers bare, sizes in bytes, and the rest as text", () => {
        const values = ["500", "-0.5", "16m", "9000000T", "ON", "1; DROP", "it's", "", undefined];
        assert.deepEqual(values.map(settingLiteral), [
            "500",
            "-0.5",
            "16777216",
            "9895604649984000000",
            "'ON'",
            "'1; DROP'",
            "'it\\'s'",
            "''",
            "DEFAULT",
        ]);
    });

    it("is pending when it was added, changed or removed", () => {
        const changed = changedSettings(
            { same: "1", changed: "1", removed: "1" },
            { same: "1", changed: "2", added: "1" },
        );
        assert.deepEqual(changed, ["changed", "removed", "added"]);
    });
});

describe("the default buffer pool", () => {
    it("is whole chunks, at least one, and leaves room for the rest of mysqld", () => {
        const mebibytes = [0, 768, 2048, 8192].map((memory) => bufferPoolBytes(memory * 2 ** 20) / 2 ** 20);
        assert.deepEqual(mebibytes, [128, 128, 896, 5120]);
    });
});
