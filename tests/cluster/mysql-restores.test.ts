// What only a real mysqld can show of a restore, on the loopback.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openScriptSession } from "../../agent/adapters/mysql/script-session";
import { openSession } from "../../agent/adapters/mysql/session";
import type { Manifest } from "../../agent/backup/catalog";
import { DamageError } from "../../agent/backup/objects";
import { readArchive } from "../../agent/engines/mysql/backup/binlog-catalog";
import { copyTables } from "../../agent/engines/mysql/backup/copy-tables";
import { rangeOf, type Target } from "../../agent/engines/mysql/backup/ranges";
import { RelayLogs } from "../../agent/engines/mysql/backup/relay-logs";
import { carryForward, unpack } from "../../agent/engines/mysql/backup/restore";
import { keepOnly } from "../../agent/engines/mysql/backup/selection";
import { verifyBackup, verifyLogs } from "../../agent/engines/mysql/backup/verify";
import { withSession } from "../../agent/engines/mysql/port";
import { mysqlReleases } from "../../sandbox/tools/mysql";
import { startMysql } from "../chaos/loopback/mysql";
import { Servers } from "../chaos/loopback/servers";
import { Archived } from "./support/scratch-mysql";

const other = "3e11fa47-71ca-11e1-9e33-c80aa9429562";

for (const release of mysqlReleases) {
    describe(`a backup of MySQL ${release}`, () => {
        const servers = new Servers();
        let archive: Archived, backup: Manifest, beforeFourth: number;
        const insert = (id: number, before = "") =>
            archive.source.sql(`${before} INSERT INTO shop.t VALUES (${id}, 'a row')`);

        before(async () => {
            archive = await Archived.start(servers, release);
            await archive.source.sql("CREATE DATABASE shop; CREATE TABLE shop.t (id INT PRIMARY KEY, body TEXT)");
            await insert(1);
            backup = await archive.backUp();
            // A group hands out GTIDs in blocks, which leaves such holes.
            await insert(2, `SET gtid_next = '${other}:1000001';`);
            await archive.ship();
            await insert(3, `SET gtid_next = '${other}:a_long_tag_of_32_letters_at_most:70000';`);
            await sleep(5);
            beforeFourth = Date.now();
            await sleep(5);
            await insert(4, "SET gtid_next = 'AUTOMATIC:tag';");
            await archive.ship();
            await insert(5);
            await archive.ship();
        });
        after(() => servers.end());

        async function idsAt(target: Target, batchBytes?: number) {
            const { work, open } = await archive.job();
            const range = rangeOf(backup, await readArchive(archive.repository.store, ""));
            let ids: number[];
            await unpack(work, backup);
            await carryForward(work, open, new RelayLogs(work, range, target, batchBytes), async (session) => {
                ids = (await session.query<any>("SELECT id FROM shop.t")).map(({ id }) => id);
            });
            return ids;
        }

        it("is carried through holes and tagged GTIDs, a batch at a time", async () =>
            assert.deepEqual(await idsAt("latest", 1), [1, 2, 3, 4, 5]));

        it("is carried to the millisecond between two tagged GTIDs", async () =>
            assert.deepEqual(await idsAt({ time: beforeFourth }), [1, 2, 3]));

        it("is verified with the logs after it", async () => {
            const { work, open } = await archive.job();
            assert.equal(await verifyBackup(work, open, backup), "1 tables");
            assert.match(await verifyLogs(work, open, backup, 1), /^Replayed the 4 transactions after it/);
        });

        it("is not verified by logs that end before the present", async () => {
            const { work, open } = await archive.job();
            let now = Date.now() + 7_200_000;
            work.context.clock = { now: () => new Date(now), uptimeMs: () => now, sleep: async (ms) => (now += ms) };
            await assert.rejects(verifyLogs(work, open, backup, 30), /do not reach the present/);
        });

        it("is not called damaged where the scratch server cannot start", async () => {
            const { work, open } = await archive.job("innodb_page_size=8k");
            await assert.rejects(verifyBackup(work, open, backup), (error: Error) => {
                assert.match(error.message, /^\S*mysqld failed/);
                return !(error instanceof DamageError);
            });
        });

        it("is called damaged where a page is", async () => {
            const damaged = await archive.backUp((directory) => {
                const file = join(directory, "shop", "t.ibd");
                const bytes = readFileSync(file);
                writeFileSync(file, bytes.fill(0xff, 4 * 16_384 + 100, 4 * 16_384 + 200));
            });
            const { work, open } = await archive.job();
            await assert.rejects(verifyBackup(work, open, damaged), DamageError);
        });

        it("fails where the replay skips a transaction", async () => {
            // A replica passes over the events that carry its own server id.
            await insert(6, `SET GLOBAL server_id = ${2 ** 32 - 1};`).then(() => insert(7));
            await insert(8, "SET GLOBAL server_id = 1;").then(() => insert(9));
            await archive.ship();
            await assert.rejects(idsAt("latest"), /After the replay of the binary logs, the data lacks \S+:\d+/);
        });
    });
}

describe("a follower's backup", () => {
    const servers = new Servers();
    after(() => servers.end());

    it("is carried past statements for an account that was made later, outside the binary log", async () => {
        const archive = await Archived.start(servers, mysqlReleases[0]);
        await archive.source.sql("CREATE DATABASE shop; CREATE TABLE shop.t (id INT PRIMARY KEY); CREATE USER gone");
        const backup = await archive.backUp();
        await archive.source.sql("SET sql_log_bin = OFF; CREATE USER later; CREATE ROLE reader; DROP USER gone");
        await archive.source.sql(`
            GRANT PROCESS ON *.* TO later; GRANT SELECT ON shop.t TO later; GRANT reader TO later; SET DEFAULT ROLE reader TO later;
            ALTER USER later IDENTIFIED BY 'x'; REVOKE SELECT ON shop.t FROM later; REVOKE ALL, GRANT OPTION FROM later;
            DROP USER later; CREATE USER gone; INSERT INTO shop.t VALUES (1)`);
        await archive.ship();
        const { work, open } = await archive.job();
        const range = rangeOf(backup, await readArchive(archive.repository.store, ""));
        await unpack(work, backup);
        let rows: unknown;
        await carryForward(work, open, new RelayLogs(work, range, "latest"), async (session) => {
            rows = await session.query("SELECT id FROM shop.t");
        });
        assert.deepEqual(rows, [{ id: 1 }]);
    });
});

describe("a part of the data", () => {
    const servers = new Servers();
    let source: Awaited<ReturnType<typeof startMysql>>, target: typeof source;
    const column = async (server: typeof source, sql: string) =>
        ((await server.sql(sql)) as string[][]).map(([value]) => value);
    const keep = (part: object) =>
        withSession(
            () => openSession(source.login),
            (session) => keepOnly(session, part),
        );

    async function copy(into: string) {
        const [session, script, primary] = [
            openSession(source.login),
            await openScriptSession(source.login),
            openSession(target.login),
        ];
        return copyTables({ session, script }, primary, into, () => undefined).finally(() =>
            [session, script, primary].forEach((each) => each.close()),
        );
    }

    before(async () => {
        const options = ["--plugin-load-add=group_replication.so", "--innodb-flush-method=nosync"];
        source = await startMysql(servers, undefined, options);
        target = await startMysql(servers, undefined, [
            ...options,
            "--default-time-zone=+05:00",
            "--sql-generate-invisible-primary-key=ON",
        ]);
    });
    after(() => servers.end());
    beforeEach(() =>
        source.sql(`DROP DATABASE IF EXISTS shop; DROP DATABASE IF EXISTS crm; DROP DATABASE IF EXISTS logs;
            CREATE DATABASE shop; CREATE DATABASE crm; CREATE DATABASE logs; USE shop;
            CREATE TABLE customers (id INT PRIMARY KEY);
            CREATE TABLE orders (id INT PRIMARY KEY, customer INT, parent INT,
                CONSTRAINT buyer FOREIGN KEY (customer) REFERENCES customers (id), CONSTRAINT own FOREIGN KEY (parent) REFERENCES orders (id));
            CREATE VIEW buyers AS SELECT * FROM customers; CREATE PROCEDURE tidy() DELETE FROM customers;
            CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy();
            CREATE TABLE crm.orders (id INT PRIMARY KEY); CREATE VIEW crm.open AS SELECT * FROM crm.orders`),
    );

    it("is what databases and tables name, with no foreign key to the rest", async () => {
        assert.deepEqual(await keep({ databases: ["crm"], tables: ["shop.orders"] }), [
            "Left out the foreign keys buyer of shop.orders.",
        ]);
        const left = `SELECT CONCAT(TABLE_SCHEMA, '.', TABLE_NAME) FROM information_schema.TABLES WHERE TABLE_SCHEMA IN ('shop', 'crm')
            UNION ALL SELECT SCHEMA_NAME FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = 'logs'
            UNION ALL SELECT ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = 'shop'
            UNION ALL SELECT EVENT_NAME FROM information_schema.EVENTS
            UNION ALL SELECT CONSTRAINT_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS ORDER BY 1`;
        assert.deepEqual(await column(source, left), ["crm.open", "crm.orders", "own", "shop.orders"]);
    });

    it("is refused where a name is missing, with the names that exist", async () => {
        await assert.rejects(
            keep({ tables: ["shop.orders", "shop.Customers"] }),
            /restore\.tables has "shop\.Customers", .* It has shop\.customers, shop\.orders\. /,
        );
        await assert.rejects(
            keep({ databases: ["shops"] }),
            /restore\.databases has "shops", .* It has crm, logs, shop\. /,
        );
    });

    it("is not copied where two tables have one name", async () => {
        await keep({ databases: ["shop", "crm"], into: "both" });
        await assert.rejects(copy("both"), /several of the tables are named orders/);
    });

    it("is copied with a word of the JSON that text cannot carry", async () => {
        await source.sql(`CREATE TABLE logs.j (id INT PRIMARY KEY, j JSON); INSERT INTO logs.j VALUES
            (1, JSON_OBJECT('a', 12345678901234567.89)), (2, JSON_OBJECT('a', DATE '2020-01-01')), (3, JSON_OBJECT('a', 1.50)), (4, NULL)`);
        await keep({ databases: ["logs"], into: "json" });
        assert.match((await copy("json")).notes.join(), /^In the JSON of logs\.j\.j, .* \(rows: 2\)/);
    });

    it("fails, and does not hang, where the source's connection is lost midway", async () => {
        const script = await openScriptSession(source.login);
        const rows = script.rows("SELECT CONNECTION_ID(), REPEAT('x', 1e5) FROM information_schema.COLUMNS");
        await assert.rejects(async () => {
            let killed;
            for await (const [id] of rows) killed ??= await source.sql(`KILL ${id}`);
        }, /closed|lost|RESET/i);
    });

    it("is copied with every value as it was, and never over a table", async () => {
        const name = "Größe `1`; --";
        const table = (schema: string) => `\`${schema}\`.\`${name.replaceAll("`", "``")}\``;
        await source.sql(`SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';
            CREATE TABLE ${table("shop")} (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, f FLOAT, d DOUBLE, n DECIMAL(40, 20), z INT ZEROFILL,
                b BIT(64), e ENUM('2', '1'), s SET('2', '1'), y YEAR, day DATE, at TIMESTAMP(6) NULL, t TIME(3),
                l VARCHAR(9) CHARSET latin1, w TEXT CHARSET utf16, \`ü\` CHAR(4), raw MEDIUMBLOB, j JSON, p POINT, g GEOMETRY,
                hidden INT INVISIBLE, made DATETIME DEFAULT (NOW()), twice DOUBLE AS (f * 2) STORED, CHECK (z IS NULL OR z > 0));
            INSERT INTO ${table("shop")} (id, f, d, n, z, b, e, s, y, day, at, t, l, w, \`ü\`, raw, j, p, g, hidden, made) VALUES
                (0, 1234567.8, 0.1e0 + 0.2e0, -1.00000000000000000001, 10, ~0, '1', '1', 0, '2020-02-31', '2020-01-01 00:00:00.000001', '-838:00:00.5',
                    'é''\\\\', '😀', '', 0x00ff27, '{"a": [1.5, "é😀"]}', POINT(1, 2), ST_GeomFromText('POINT(10 20)', 4326), 7, '2001-01-01'),
                (18446744073709551615, 1e-30, -1.7976931348623157e308, 0, NULL, 0, 'no such', '', 2155, '0000-00-00', 0, 0, '', '', NULL, '', 'null', NULL, NULL, NULL, NULL);
            INSERT INTO ${table("shop")} (id, raw) VALUES (1, REPEAT('x', 3e6)), (2, REPEAT('y', 3e6));
            SET sql_generate_invisible_primary_key = ON; CREATE TABLE shop.keyless (n INT); INSERT INTO shop.keyless VALUES (5), (6); DELETE FROM shop.keyless WHERE n = 5`);
        await keep({ tables: [`shop.${name}`, "shop.keyless", "shop.orders"], into: "a.b" });
        assert.deepEqual(await copy("a.b"), { tables: [`a.b.${name}`, "a.b.keyless", "a.b.orders"], notes: [] });
        const checksum = async (server: typeof source, schema: string) =>
            ((await server.sql(`CHECKSUM TABLE ${table(schema)}, \`${schema}\`.keyless`)) as string[][]).map(
                ([, sum]) => sum,
            );
        assert.deepEqual(await checksum(target, "a.b"), await checksum(source, "shop"));
        assert.deepEqual(await column(target, "SHOW DATABASES LIKE '#%'"), []);
        await assert.rejects(copy("a.b"), /a\.b\.\S.* exists, and a restore never overwrites data/);
    });
});
