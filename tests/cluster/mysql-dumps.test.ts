// The agent's loader against real servers on the loopback. `mysql-move-in` runs it in a cluster.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { mysqlReleases } from "../../sandbox/tools/mysql";
import { Servers } from "../chaos/loopback/servers";
import { dumpFrom57 } from "../support/dump-from-5.7";
import { dumpsOfEachKind, mariadbDump, phpMyAdminDump, twoItems } from "../support/dumps";
import { DumpServer, owner } from "./support/dump-server";

const table = "CREATE TABLE t (id INT PRIMARY KEY, v TEXT);\n";
const definers = `SELECT GROUP_CONCAT(name, ' ', definer ORDER BY name SEPARATOR ', ') FROM (
    SELECT TABLE_NAME AS name, DEFINER AS definer FROM information_schema.VIEWS WHERE TABLE_SCHEMA != 'sys'
    UNION SELECT ROUTINE_NAME, DEFINER FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA != 'sys'
    UNION SELECT TRIGGER_NAME, DEFINER FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA != 'sys'
    UNION SELECT EVENT_NAME, DEFINER FROM information_schema.EVENTS) AS objects`;

for (const release of mysqlReleases) {
    describe(`SQL that is loaded into MySQL ${release}`, () => {
        const servers = new Servers();
        let server: DumpServer;
        const app = (sql: string) => server.as("app", `USE shop; ${sql}`);
        before(async () => (server = await DumpServer.start(servers, release)));
        after(() => servers.end());

        for (const [kind, dump] of Object.entries(dumpsOfEachKind)) {
            it(`gives the declared user the rows of ${kind}, and lets it drop all`, async () => {
                await server.load(dump);
                assert.equal(await app("SELECT id, title FROM items"), twoItems);
                await app("DROP PROCEDURE IF EXISTS count_items");
                const isView = (await app("SHOW FULL TABLES LIKE 'items'")).endsWith("VIEW");
                await app(`DROP ${isView ? "VIEW" : "TABLE"} items`);
            });
        }

        it("gives the same rows however the file was saved", async () => {
            const text = `${table}DELIMITER //\nINSERT INTO t VALUES (1, 'two\nlines: é')//\n`;
            const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
            const utf16 = Buffer.from(windows, "utf16le");
            for (const saved of [
                text,
                windows,
                text.replaceAll("\n", "\r"),
                utf16,
                gzipSync(utf16),
                Buffer.from(utf16).swap16(),
            ]) {
                await server.load(saved);
                assert.equal(await app("SELECT v FROM t"), "two\nlines: é");
            }
        });

        it("keeps every byte of a row, in any character set, whatever it looks like", async () => {
            const lookalike =
                "x;\nUSE mysql;\n-- Dump completed\r\nDELIMITER $$\n/* COLLATE utf8mb4_uca1400_ai_ci DEFINER=a@b ?";
            const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
            const escaped = bytes.toString("latin1").replace(/['\\]/g, "\\$&");
            const dump = `CREATE TABLE t (id INT PRIMARY KEY, v TEXT, b BLOB);
INSERT INTO t VALUES (1, '${lookalike}', '${escaped}');
SET NAMES latin1; INSERT INTO t VALUES (2, '\xe9', NULL);
SET NAMES sjis; INSERT INTO t VALUES (3, '\x95\x5c', NULL);
SET sql_mode = 'NO_BACKSLASH_ESCAPES'; INSERT INTO t VALUES (4, 'C:\\', NULL);\n`;
            await server.load(Buffer.from(dump, "latin1"));
            assert.equal(
                await app("SELECT GROUP_CONCAT(v ORDER BY id SEPARATOR '|') FROM t"),
                `${lookalike}|é|表|C:\\`,
            );
            assert.equal(await app("SELECT LOWER(HEX(b)) FROM t WHERE id = 1"), bytes.toString("hex"));
        });

        it("refuses text in another character set than it says, also where mysqld would only warn", async () => {
            for (const mode of ["", "STRICT_ALL_TABLES"]) {
                const dump = Buffer.from(
                    `SET sql_mode = '${mode}';\n${table}INSERT INTO t VALUES (1, 'caf\xe9 noir');\n`,
                    "latin1",
                );
                await assert.rejects(server.load(dump), /Line 3 of dump\.sql: .*SET NAMES latin1/);
            }
        });

        it("puts a file that names no database into restore.database or the only one, and otherwise asks", async () => {
            const two = { databases: ["shop", "größe"], accounts: [owner("app", "shop", "größe")] };
            await assert.rejects(server.load(phpMyAdminDump, two), /Line 14 of dump\.sql: .* Set restore\.database/);
            for (const dump of [
                phpMyAdminDump,
                dumpsOfEachKind["MariaDB's, with the earlier form of its first line"],
            ]) {
                await server.load(dump, { ...two, database: "größe" });
                assert.equal(await server.as("app", "SELECT * FROM größe.items"), twoItems);
            }
        });

        it("lets the file's own database win, with its character set, and says where that surprises", async () => {
            await server.load(`CREATE DATABASE IF NOT EXISTS shop CHARACTER SET latin1;\n${table}`);
            assert.match(await app("SHOW CREATE TABLE t"), /CHARSET=latin1/);
            assert.deepEqual(await server.load(`CREATE DATABASE old; USE old; ${table}`, { database: "shop" }), [
                "No user of the program has these databases: old.",
                "Nothing went into restore.database, as the SQL names its own: shop.",
            ]);
        });

        it("loads 5.7's dump of all databases without the old server's accounts", async () => {
            assert.deepEqual(await server.load(dumpFrom57), [
                "Left out changes to the server's own schemas: mysql.",
                "Removed SQL modes that MySQL lacks: NO_AUTO_CREATE_USER.",
                "Left out what belongs in settings, or to the old server: SET @@GLOBAL.GTID_PURGED.",
                "Added a primary key: shop.keyless.",
                "Converted to InnoDB: shop.legacy.",
                "Made app@% the definer in place of root@localhost: shop.shout, shop.summary.",
            ]);
            assert.equal(
                await app("INSERT INTO keyless VALUES ('b', NULL); SELECT * FROM summary"),
                "A,ÿ,B\tFF000A\t1",
            );
        });

        it("makes every table an InnoDB one with a key, and changes no value", async () => {
            await server.load(`SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';
                CREATE TABLE counted (n INT AUTO_INCREMENT, KEY (n)) TYPE=MyISAM ROW_FORMAT=FIXED;
                CREATE TABLE cache (n INT, d DATE DEFAULT '0000-00-00') ENGINE=MEMORY;
                CREATE TABLE history (n INT NOT NULL) ENGINE=MyISAM PARTITION BY HASH (n) PARTITIONS 2;
                INSERT INTO counted VALUES (0), (7); INSERT INTO cache VALUES (1, DEFAULT), (1, '2020-02-31'); INSERT INTO history VALUES (2), (2);`);
            const all =
                "SELECT n FROM counted UNION ALL SELECT n FROM cache UNION ALL SELECT n FROM history ORDER BY 1";
            assert.equal(await app(all), "0\n1\n1\n2\n2\n7");
            assert.equal(await app("SELECT d FROM cache ORDER BY d"), "0000-00-00\n2020-02-31");
            const fitted = `SELECT DISTINCT ENGINE, TABLE_NAME FROM information_schema.TABLES JOIN information_schema.STATISTICS
                USING (TABLE_SCHEMA, TABLE_NAME) WHERE TABLE_SCHEMA = 'shop' AND INDEX_NAME = 'PRIMARY' ORDER BY 2`;
            assert.equal(await app(fitted), "InnoDB\tcache\nInnoDB\tcounted\nInnoDB\thistory");
        });

        it("loads MariaDB's types, defaults, options, constraint names and generated values", async () => {
            const notes = await server.load(
                mariadbDump(`CREATE TABLE a (id int NOT NULL, u uuid DEFAULT uuid(), ip inet6, t text DEFAULT 'it''s', d date DEFAULT curdate(),
  at timestamp(3) NULL DEFAULT current_timestamp(3), twice int GENERATED ALWAYS AS (id * 2) VIRTUAL, hidden int INVISIBLE,
  s varchar(5) CHARACTER SET utf8mb3 COLLATE utf8mb3_uca1400_ai_ci COMMENT 'COLLATE uca1400_ai_ci',
  PRIMARY KEY (id), KEY k (d) IGNORED, CONSTRAINT \`CONSTRAINT_1\` CHECK (id > 0)) ENGINE=InnoDB \`PAGE_COMPRESSED\`='1';
LOCK TABLES a WRITE;
INSERT INTO a (id, ip, twice, hidden) VALUES (1, '::1', 2, 5);
UNLOCK TABLES;
CREATE TABLE b (id int PRIMARY KEY, next int AS (id + 1) PERSISTENT, CONSTRAINT \`CONSTRAINT_1\` CHECK (id < 9)) ENGINE=Aria PAGE_CHECKSUM=1 TRANSACTIONAL=1;
INSERT INTO b VALUES (1, 2), (2, 3);`),
            );
            assert.equal(
                await app("SELECT LENGTH(u), ip, t, d IS NULL, twice, hidden FROM a"),
                "36\t::1\tit's\t0\t2\t5",
            );
            assert.equal(await app("SELECT * FROM b"), "1\t2\n2\t3");
            assert.match(await app("SHOW CREATE TABLE a"), /utf8mb3_unicode_520_ci .*COMMENT 'COLLATE uca1400_ai_ci'/);
            await assert.rejects(app("INSERT INTO b (id) VALUES (9)"), /Check constraint/);
            assert.ok(notes.includes("Made the default an expression: a.u, a.t, a.d."), notes.join("\n"));
        });

        it("refuses by name and line what has no equivalent", async () => {
            const refused = {
                "DROP SEQUENCE IF EXISTS `order_no`": /order_no is a sequence/,
                "CREATE TABLE h (a int) WITH SYSTEM VERSIONING": /h has system versioning/,
                "CREATE TABLE far (a int) ENGINE=FEDERATED": /far is a FEDERATED table/,
                "CREATE TABLE e (a int) `ENCRYPTED`=YES": /e is encrypted by its server/,
                "CREATE TABLE c (a text COLLATE utf8mb4_uca1400_ai_cs)": /Unknown collation: 'utf8mb4_uca1400_ai_cs'/,
                "SET sql_mode = 'EMPTY_STRING_IS_NULL'": /EMPTY_STRING_IS_NULL/,
                "DROP\u00a0TABLE t": /the invisible character U\+00A0/,
                "source other.sql": /a command of the mysql program/,
                "USE elsewhere": /Unknown database 'elsewhere'.* Add it to databases/,
            };
            for (const [statement, reason] of Object.entries(refused))
                await assert.rejects(
                    server.load(`${table}\n${statement};\n`),
                    new RegExp(`Line 3 of dump.sql: .*${reason.source}`),
                );
        });

        it("refuses a file that is cut off, between two statements too", async () => {
            const cuts = [
                dumpFrom57.subarray(0, dumpFrom57.indexOf("DROP TABLE IF EXISTS `keyless`")),
                dumpFrom57.subarray(0, dumpFrom57.indexOf("`raw` blob")),
                phpMyAdminDump.slice(0, phpMyAdminDump.indexOf("ALTER TABLE")),
                `${table}INSERT INTO t VALUES (1, 'ket`,
                gzipSync(phpMyAdminDump).subarray(0, -4),
            ];
            for (const cut of cuts) await assert.rejects(server.load(cut), /is truncated/);
        });

        describe("with views, routines, triggers and events", () => {
            const by = "DEFINER=`admin`@`%`";
            const objects = `${table}CREATE DATABASE audit; CREATE TABLE audit.log (v TEXT); CREATE DATABASE vault; CREATE TABLE vault.pins (n INT);
CREATE ${by} TRIGGER second BEFORE INSERT ON t FOR EACH ROW SET NEW.v = CONCAT(NEW.v, '2');
CREATE ${by} TRIGGER first BEFORE INSERT ON t FOR EACH ROW PRECEDES second SET NEW.v = CONCAT(NEW.v, '1');
CREATE ${by} TRIGGER logs AFTER INSERT ON t FOR EACH ROW INSERT INTO audit.log VALUES (NEW.v);
INSERT INTO t VALUES (1, 'a');
CREATE ${by} VIEW z_inner AS SELECT * FROM t WHERE id > 0 WITH CHECK OPTION;
CREATE DEFINER=\`\`@\`\` VIEW a_outer AS SELECT v FROM z_inner;
SET NAMES latin1, sql_mode = 'TRADITIONAL,ANSI_QUOTES';
DELIMITER ;;
CREATE ${by} FUNCTION "gr\xfc\xdf"() RETURNS TEXT COMMENT '\xe4' BEGIN /* kept; */ RETURN (SELECT CONCAT('\xe9', MAX("v")) FROM a_outer); END;;
CREATE ${by} PROCEDURE stage() BEGIN CREATE TEMPORARY TABLE s (n INT) ENGINE=MEMORY; END;;
CREATE ${by} EVENT "t\xe4glich" ON SCHEDULE EVERY 1 DAY DO DELETE FROM t WHERE v = '\xe9';;
CREATE EVENT paused ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM t;;\n`;
            const accounts = [
                owner("wide", "shop", "vault"),
                owner("app", "shop"),
                { ...owner("reader"), grants: { shop: ["SELECT"] } },
            ];
            before(() => server.load(Buffer.from(objects, "latin1"), { accounts }));

            it("keeps each working, with its order, text, character set and status", async () => {
                assert.equal(await app("INSERT INTO z_inner VALUES (2, 'b'); SELECT grüß()"), "éb12");
                assert.equal(await server.as("reader", "SELECT * FROM shop.a_outer"), "a12\nb12");
                assert.equal(await server.as("root", "SELECT v FROM audit.log"), "a12\nb12");
                await assert.rejects(app("INSERT INTO z_inner VALUES (0, '')"), /CHECK OPTION failed/);
                assert.match(await app("SHOW CREATE FUNCTION grüß"), /\/\* kept; \*\//);
                assert.equal(
                    await app("SELECT ROUTINE_COMMENT FROM information_schema.ROUTINES WHERE ROUTINE_NAME = 'grüß'"),
                    "ä",
                );
                assert.doesNotMatch(await app("SHOW CREATE PROCEDURE stage"), /NO_ENGINE_SUBSTITUTION/);
                const events =
                    "SELECT EVENT_NAME, STATUS, CHARACTER_SET_CLIENT FROM information_schema.EVENTS ORDER BY 1";
                assert.equal(await app(events), "paused\tDISABLED\tlatin1\ntäglich\tENABLED\tlatin1");
            });

            it("runs each as the narrowest declared user, or else as a locked account with only its databases", async () => {
                const [, locked] = /logs (quorate_definer_\w+)@localhost/.exec(await server.as("root", definers))!;
                const expected = [
                    "a_outer",
                    "first",
                    "grüß",
                    "logs",
                    "paused",
                    "second",
                    "stage",
                    "täglich",
                    "z_inner",
                ];
                assert.equal(
                    await server.as("root", definers),
                    expected.map((name) => `${name} ${name === "logs" ? `${locked}@localhost` : "app@%"}`).join(", "),
                );
                const grants = await server.as("root", `SHOW GRANTS FOR ${locked}@localhost`);
                assert.deepEqual(grants.match(/USAGE|ON \S+/g), ["USAGE", "ON *.*", "ON `audit`.*", "ON `shop`.*"]);
                const others = "SELECT User, account_locked FROM mysql.user WHERE User NOT LIKE 'mysql.%' ORDER BY 1";
                assert.equal(await server.as("root", others), `app\tN\n${locked}\tY\nreader\tN\nroot\tN\nwide\tN`);
            });

            it("lets the declared user change and drop each", async () => {
                await app(`ALTER VIEW a_outer AS SELECT 1; ALTER FUNCTION grüß COMMENT 'x'; ALTER EVENT paused ENABLE;
                    DROP VIEW a_outer, z_inner; DROP FUNCTION grüß; DROP PROCEDURE stage; DROP EVENT paused; DROP EVENT täglich;
                    DROP TRIGGER first; DROP TRIGGER second; DROP TRIGGER logs`);
                assert.equal(await server.as("root", definers), "");
            });
        });

        it("runs each of several statements between two delimiters, also after one that it leaves out", async () => {
            await server.load(`DELIMITER $$
                SET GLOBAL event_scheduler = ON; USE shop; ${table} SET @global = 5;; DROP EVENT IF EXISTS e;
                INSERT INTO t VALUES (@global, ';');
                CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO BEGIN DO 1; DO 2; END$$`);
            assert.equal(await app("SELECT id, v, EVENT_NAME FROM t, information_schema.EVENTS"), "5\t;\te");
        });

        it("keeps the database's collation under which a routine was made, and an event's zone and schedule", async () => {
            await server.load(`${table}CREATE FUNCTION echo(word TEXT) RETURNS TEXT RETURN word;
                SET time_zone = '+09:00', sql_mode = TRADITIONAL;
                CREATE EVENT e ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01 03:00' DO CREATE TEMPORARY TABLE s (n INT) ENGINE=MEMORY;
                ALTER DATABASE shop CHARACTER SET latin1;`);
            assert.equal(await app("SELECT echo('日本'), @@character_set_database"), "日本\tlatin1");
            const event = "SELECT TIME_ZONE, STARTS, SQL_MODE LIKE '%SUBSTITUTION%' FROM information_schema.EVENTS";
            assert.equal(await app(event), "+09:00\t2037-01-01 03:00:00\t0");
        });

        it("gives a declared user none of a dump's grants, and runs nothing as a dump's own account", async () => {
            await server.load(`CREATE USER app, web@localhost; GRANT ALL ON *.* TO app; ${table}
                CREATE DEFINER = web@localhost TRIGGER stamps BEFORE INSERT ON t FOR EACH ROW SET NEW.v = CURRENT_USER();`);
            assert.equal(await app("INSERT INTO t VALUES (1, ''); SELECT v FROM t"), "app@%");
            assert.match(await app("SHOW GRANTS"), /^GRANT USAGE ON \*\.\* /);
        });

        it("opens to an object the server's own tables that it names, and no database that a table is named like", async () => {
            await server.load(`CREATE DATABASE t; ${table}CREATE VIEW plain AS SELECT v FROM t;
                CREATE PROCEDURE end_query(n INT) CALL mysql.rds_kill(n);
                CREATE FUNCTION size() RETURNS TEXT RETURN CONCAT(sys.format_bytes(2048), (SELECT COUNT(*) FROM mysql.servers));`);
            assert.equal(await app("SELECT size()"), "2.00 KiB0");
            assert.match(await server.as("root", definers), /^end_query app@%, plain app@%, size quorate_definer_/);
        });

        it("lets initSql grant to a declared user and make accounts, and shows no password in an error", async () => {
            const initSql = { argument: "initSql" as const };
            await server.load("CREATE USER cdc IDENTIFIED BY 'secret'; GRANT PROCESS ON *.* TO app, cdc", initSql);
            assert.match(await server.as("cdc", "SHOW GRANTS"), /PROCESS/);
            assert.match(await server.as("app", "SHOW GRANTS"), /PROCESS/);
            const old = "GRANT ALL ON shop.* TO x IDENTIFIED BY 'hunter2';";
            await assert.rejects(server.load(old, initSql), {
                message: "Line 1 of dump.sql: MySQL cannot parse it, from: IDENTIFIED BY ... (error 1064).",
            });
            assert.match((await server.load(table + old)).join(), /^Left out statements for accounts/);
        });
    });
}
