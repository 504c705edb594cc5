import assert from "node:assert/strict";
import type { MysqlSpec } from "../../agent/contract/mysql";
import {
    defaultOptions,
    runsEvents,
    initializeOptions,
    serverOptions,
    startupScript,
} from "../../agent/engines/mysql/config";
import { changedSettings, settingLiteral } from "../../agent/engines/mysql/settings";
import { memorySettings } from "../../components/engines/mysql/memory";
import { settingsRule } from "../../components/engines/mysql/settings";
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

    it("has an administrative port that Linux gives to no outgoing connection", () => {
        assert.ok(Number(optionsIn(render()).admin_port) < 32768);
    });

    it("loads the plugins before any setting of theirs", () => {
        assert.match(
            render({ clone_max_concurrency: "2" }),
            /^\[mysqld\]\nplugin_load_add=[^]*\nclone_max_concurrency="2"\n/,
        );
    });

    it("keeps a value with quotes, a hash and line breaks as one value", () => {
        const lines = render({ init_connect: 'a"b\\c # d\nskip_grant_tables\r\t' }).split("\n");
        assert.equal(
            lines.find((line) => line.startsWith("init_connect")),
            String.raw`init_connect="a\"b\\c # d\nskip_grant_tables\r\t"`,
        );
    });

    it("sets nothing that a user may set too, so that no setting is silently overridden", () => {
        // The sidecar honours the scheduler's setting, as the next test shows.
        const own = { ...optionsIn(render()), event_scheduler: undefined };
        assert.ok("gtid_mode" in own);
        const settable = settingsRule(own, "settings", new Problems("test")) as Record<string, string>;
        assert.deepEqual(settable, defaultOptions(aSpec<MysqlSpec>()));
        for (const name of Object.keys(settable)) assert.equal(optionsIn(render({ [name]: "mine" }))[name], "mine");
    });

    it("leaves the event scheduler and the time zone to the sidecar, under any spelling", () => {
        const given = { loose_event_scheduler: "ON", loose_default_time_zone: "Asia/Tokyo" };
        assert.equal(render(given), render());
        assert.equal(optionsIn(render()).event_scheduler, "OFF");
        const settings = [
            {},
            given,
            { event_scheduler: "off" },
            { event_scheduler: "DISABLED" },
            { skip_event_scheduler: "ON" },
        ];
        assert.deepEqual(settings.map(runsEvents), [true, true, false, false, false]);
    });
});

describe("MySQL's initialisation", () => {
    it("takes only the settings that shape the data directory", () => {
        const options = optionsIn(initializeOptions("/data", { lower_case_table_names: "1", max_connections: "9" }));
        assert.deepEqual(
            [options.lower_case_table_names, options.max_connections, options.datadir],
            ["1", undefined, "/data"],
        );
    });

    it("is finished at every start, so that a kill never leaves root without a password", () => {
        assert.match(
            startupScript("secret", "other"),
            /quorateCopy' IS NOT NULL\), 'DO 0', 'DROP USER IF EXISTS root@localhost'\);\nPREPARE (\w+) FROM @root;\nEXECUTE \1;/,
        );
    });

    it("makes no transaction of the member's own, and ends read-only", () => {
        const statements = startupScript("it's", "other").trimEnd().split("\n");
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
    const poolFor = (mebibytes: number) => {
        const { innodb_buffer_pool_size: size, innodb_buffer_pool_instances: count } = memorySettings(
            mebibytes * 2 ** 20,
        );
        return { size: Number(size) / 2 ** 20, count: Number(count) };
    };

    it("is at least one chunk, and leaves room for the rest of mysqld", () => {
        assert.deepEqual(
            [0, 768, 1024, 2048, 8192].map((memory) => poolFor(memory).size),
            [128, 128, 128, 768, 4864],
        );
    });

    it("is a size that mysqld does not round up", () => {
        for (let memory = 1024; memory < 2 ** 18; memory += 1000) {
            const { size, count } = poolFor(memory);
            assert.equal(size % (128 * count), 0, `${size} MiB in ${count} instances`);
        }
    });
});
