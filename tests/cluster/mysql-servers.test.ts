// What the components and the agent assume of mysqld, against real servers on the loopback.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { localDisk } from "../../agent/adapters/disk";
import { type Account, syncAccounts } from "../../agent/engines/mysql/accounts";
import { alterEvent, readEvents } from "../../agent/engines/mysql/event-dictionary";
import { withSession } from "../../agent/engines/mysql/port";
import { loadTimeZones } from "../../agent/engines/mysql/time-zones";
import { checkUpgrade } from "../../agent/engines/mysql/upgrade-check";
import catalogs from "../../components/engines/mysql/servers.json";
import { bufferPoolBytes, memorySettings } from "../../components/engines/mysql/memory";
import { run } from "../../sandbox/support/run";
import { waitFor } from "../../sandbox/support/wait";
import { installedMysql } from "../../sandbox/tools/mysql";
import { startMysql } from "../chaos/loopback/mysql";
import { Servers } from "../chaos/loopback/servers";
import { readCatalogs } from "../support/mysql-catalog";
import { DumpServer, owner } from "./support/dump-server";
import { disableEvent } from "./support/events";

describe("real MySQL servers", () => {
    const servers = new Servers();
    let server: DumpServer;
    const sync = (...accounts: Account[]) =>
        withSession(server.open, (session) =>
            syncAccounts(session, { databases: ["shop"], accounts, rotation: { owner: "" } }),
        );
    const upgrade = (from: string, to: string) =>
        withSession(server.open, (session) => checkUpgrade(session, from, to));
    before(async () => (server = await DumpServer.start(servers, undefined, ["--mysql-native-password=ON"])));
    after(() => servers.end());

    it("have the options and privileges of the catalog", async () => assert.deepEqual(await readCatalogs(), catalogs));

    it("keep the default buffer pool's size, and round another up as the preview says", async () => {
        const defaults = memorySettings(7 * 2 ** 30);
        const pools = [];
        for (const settings of [
            defaults,
            { ...defaults, innodb_buffer_pool_size: "1100M", innodb_buffer_pool_instances: "8" },
        ]) {
            const options = ["size", "instances"].map(
                (end) => `--innodb_buffer_pool_${end}=${settings[`innodb_buffer_pool_${end}`]}`,
            );
            const [[bytes]] = (await (
                await startMysql(servers, undefined, options)
            ).sql("SELECT @@innodb_buffer_pool_size")) as number[][];
            assert.equal(bufferPoolBytes(settings), bytes);
            pools.push(bytes);
        }
        assert.deepEqual(pools, [Number(defaults.innodb_buffer_pool_size), 2 ** 31]);
    });

    it("revoke only the global privileges and the limit that the program gave", async () => {
        const app = owner("app", "shop");
        const held = `SELECT GROUP_CONCAT(PRIVILEGE_TYPE ORDER BY 1), MAX(max_user_connections), MAX(plugin)
            FROM information_schema.USER_PRIVILEGES, mysql.user WHERE User = 'app' AND GRANTEE LIKE '_app_@%'`;
        await sync(app);
        await server.as("root", "GRANT RELOAD ON *.* TO app; ALTER USER app WITH MAX_USER_CONNECTIONS 9");
        await sync({ ...app, globalPrivileges: ["SELECT", "BACKUP_ADMIN"] });
        assert.equal(await server.as("root", held), "BACKUP_ADMIN,RELOAD,SELECT\t9\tcaching_sha2_password");
        await sync({ ...app, maxConnections: 3, authenticationPlugin: "sha256_password" });
        assert.equal(await server.as("root", held), "RELOAD\t3\tsha256_password");
        await sync(app);
        assert.equal(await server.as("root", held), "RELOAD\t0\tcaching_sha2_password");
        assert.equal(await server.as("app", "CREATE VIEW shop.v AS SELECT 1; SELECT * FROM shop.v"), "1");
    });

    it("lock a removed user for as long as a view runs as it", async () => {
        assert.deepEqual(await sync(), ["app"]);
        await assert.rejects(server.as("app", "SELECT 1"), /Account is locked/);
        assert.equal(await server.as("root", "SELECT * FROM shop.v"), "1");
        await sync(owner("app", "shop"));
        await server.as("app", "DROP VIEW shop.v");
        assert.deepEqual(await sync(), []);
        assert.equal(await server.as("root", "SELECT COUNT(*) FROM mysql.user WHERE User = 'app'"), "0");
    });

    it("let the agent enable an event, and change nothing else of it", async () => {
        const create =
            "CREATE DEFINER = gone@`10.%` EVENT shop.`täglich` ON SCHEDULE EVERY 1 DAY DISABLE ON REPLICA DO DO 'é'";
        await server.as(
            "root",
            `SET timestamp = UNIX_TIMESTAMP() - 60, sql_mode = ANSI_QUOTES, time_zone = '+02:00'; ${create}`,
        );
        await withSession(server.open, async (session) => {
            const described = async () => ({ ...(await session.query("SELECT * FROM information_schema.EVENTS"))[0] });
            const [event] = await readEvents(session);
            await alterEvent(session, { ...event, characterSet: "latin1", collation: "latin1_german1_ci" });
            const before = await described();
            assert.equal(before.COLLATION_CONNECTION, "latin1_german1_ci");
            await alterEvent(session, { ...(await readEvents(session))[0], status: "ENABLED" });
            assert.deepEqual(await described(), { ...before, STATUS: "ENABLED" });
            assert.deepEqual([before.DEFINER, (await readEvents(session))[0].altered], ["gone@10.%", event.altered]);
        });
    });

    it("run a one-time event once it is enabled, although its time passed while there was no primary", async () => {
        await server.as(
            "root",
            `DROP EVENT shop.täglich; CREATE TABLE shop.ran (n INT); SET timestamp = UNIX_TIMESTAMP() - 60;
            CREATE EVENT shop.once ON SCHEDULE AT NOW() + INTERVAL 30 SECOND DISABLE ON REPLICA DO INSERT INTO shop.ran VALUES (1)`,
        );
        await withSession(server.open, async (session) => {
            await alterEvent(session, { ...(await readEvents(session))[0], status: "ENABLED" });
            await session.query("SET GLOBAL event_scheduler = ON");
            await waitFor("the event to end", 20, async () => (await readEvents(session)).length === 0);
        });
        assert.equal(await server.as("root", "SELECT n FROM shop.ran"), "1");
    });

    it("undo the DISABLE of an event that falls due while it commits, and keep a second one", async () => {
        const slow = await DumpServer.start(servers, undefined, ["--log-bin", "--event-scheduler=ON"]);
        await slow.as("root", "CREATE DATABASE shop; SET GLOBAL binlog_group_commit_sync_delay = 1000000");
        const statusAfter = (sql: string) =>
            slow.as(
                "root",
                `CREATE EVENT shop.due ON SCHEDULE EVERY 1 SECOND DO DO 1; DO SLEEP(0.5); ${sql} DO SLEEP(1);
                SELECT STATUS FROM information_schema.EVENTS; DROP EVENT shop.due`,
            );
        assert.equal(await statusAfter("ALTER EVENT shop.due DISABLE;"), "ENABLED");
        assert.equal(await statusAfter(disableEvent("due")), "DISABLED");
    });

    it("get from the agent the time zones that the stock image's script gives, or none", async () => {
        const file = join(servers.folder, "zones.sql");
        const stock = await run([join(await installedMysql(), "mysql_tzinfo_to_sql"), "/usr/share/zoneinfo"]);
        const load = (sql: string) => {
            writeFileSync(file, sql);
            return withSession(server.open, (session) => loadTimeZones(session, localDisk, file));
        };
        const rules = `USE mysql; SELECT COUNT(DISTINCT Name), COUNT(*),
                SUM(CRC32(CONCAT_WS(',', Name, Use_leap_seconds, Transition_time, \`Offset\`, Is_DST, Abbreviation)))
            FROM time_zone_name JOIN time_zone USING (Time_zone_id) JOIN time_zone_transition_type USING (Time_zone_id)
            LEFT JOIN time_zone_transition USING (Time_zone_id, Transition_type_id)`;
        await assert.rejects(load(stock.slice(0, stock.length / 2)), /wrote no time zones/);
        await assert.rejects(load(stock.replace(/INSERT INTO time_zone_transition [^;]*;\n/g, "")), /no usable zones/);
        assert.equal(await server.as("root", rules), "0\t0\t");
        await load(stock);
        const loaded = await server.as("root", rules);
        assert.ok(parseInt(loaded) > 500, loaded);
        assert.equal(await server.as("root", `USE mysql; ${stock} ${rules}`), loaded);
    });

    it("show each thing that a later version cannot open, and nothing that only looks like it", async () => {
        await server.as(
            "root",
            "CREATE TABLE shop.fine (`md5` TEXT, a TEXT AS (SHA2(`md5`, 256)), b TEXT AS (CONCAT('sha', `md5`)))",
        );
        await upgrade("8.4", "9.6");
        await server.as(
            "root",
            `CREATE TABLE shop.t (s CHAR(9), g TEXT AS (UNHEX(MD5(s))), d TEXT DEFAULT (SHA('x')), KEY k ((SHA1(s))), CONSTRAINT c CHECK (MD5(s) != ''))`,
        );
        await upgrade("8.4", "9.5");
        await assert.rejects(upgrade("9.5", "9.6"), /removed: shop\.t\.g, shop\.t\.d, shop\.t\.k, shop\.c\./);
        await sync({ ...owner("old"), authenticationPlugin: "mysql_native_password" });
        await assert.rejects(upgrade("8.4", "9.0"), /removed: old@%\./);
    });
});
