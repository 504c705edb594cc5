// The update Job's checks and copies, against real servers on the loopback.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { createConnection } from "mysql2/promise";
import { openScriptSession } from "../../agent/adapters/mysql/script-session";
import { openSession } from "../../agent/adapters/mysql/session";
import { mysqlBackup } from "../../agent/engines/mysql/backup";
import { withServer } from "../../agent/engines/mysql/backup/scratch-server";
import { compact, countOf } from "../../agent/engines/mysql/gtids";
import { withSources } from "../../agent/engines/mysql/replication/job/first-data";
import { run } from "../../sandbox/support/run";
import { installedMysql } from "../../sandbox/tools/mysql";
import { startMysql } from "../chaos/loopback/mysql";
import { freePort, loopback, Servers } from "../chaos/loopback/servers";
import { sourcePrivileges } from "./support/follower";
import { loopbackJob } from "./support/scratch-mysql";

type Source = Awaited<ReturnType<typeof startMysql>>;

const usual = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--event-scheduler=OFF"];
const password = 'it\'s "#a\\b" $x';

const data = `
    CREATE DATABASE shop CHARACTER SET utf8mb4; CREATE DATABASE \`-odd name\`; USE shop;
    CREATE TABLE items (id SERIAL PRIMARY KEY, title TEXT, photo BLOB, at TIMESTAMP(6), doc JSON, twice BIGINT AS (LENGTH(title) * 2));
    INSERT INTO items (title, photo, at, doc) VALUES ('Grüße 🙂 \\\\ ;', 0x00FF0A0D1A27, '2020-01-02 03:04:05.678901', '{"a": [1]}');
    CREATE TABLE \`-odd name\`.\`a\`\`b\` (id INT PRIMARY KEY);
    CREATE TABLE counted (id SERIAL PRIMARY KEY);
    CREATE ROLE reader; GRANT SELECT ON shop.* TO reader;
    CREATE USER report IDENTIFIED BY 'report-password' DEFAULT ROLE reader COMMENT 'for Ann';
    CREATE USER owner ACCOUNT LOCK; GRANT SELECT (title), INSERT ON shop.items TO owner;
    CREATE USER app IDENTIFIED BY 'old', app@'127.0.0.%' IDENTIFIED BY 'old'; GRANT ALL ON *.* TO app;
    CREATE USER rdsadmin@localhost IDENTIFIED WITH sha256_password BY 'x';
    CREATE DEFINER = owner VIEW titles AS SELECT title FROM items;
    CREATE VIEW shouted AS SELECT UPPER(title) AS title FROM titles;
    CREATE PROCEDURE Twice() SELECT twice FROM items; GRANT EXECUTE ON PROCEDURE Twice TO report`;

describe("the sources that a follower begins with", () => {
    let servers: Servers;
    beforeEach(() => (servers = new Servers()));
    afterEach(() => servers.end());

    async function startSource(release: string, privileges: string[], options: string[] = []) {
        const source = await startMysql(servers, release, [...usual, ...options]);
        await source.sql(data);
        await source.sql(
            `CREATE USER mover IDENTIFIED BY ${JSON.stringify(password)}; GRANT ${privileges} ON *.* TO mover`,
        );
        return source;
    }

    async function jobFor(
        { login: { port } }: Source,
        { release = "8.4.2", ca = "", secret = password, settings = {} } = {},
    ) {
        const { work, login } = await loopbackJob(servers, release);
        const secrets = {
            old: { username: "mover", password: secret },
            ca: { "ca.crt": ca },
            passwords: { "passwords.json": JSON.stringify({ root: "root-password", users: { app: "app-password" } }) },
        };
        const find = async (_: string, name: string) => ({
            data: Object.fromEntries(
                Object.entries(secrets[name]).map(([key, text]) => [
                    key,
                    Buffer.from(text as string).toString("base64"),
                ]),
            ),
        });
        const logged: string[] = [];
        Object.assign(work.context, {
            api: { find, get: find },
            statefulSet: async () => ({}),
            log: (line) => logged.push(line),
        });
        Object.assign(work.spec, {
            ...{ settings, databases: ["later"], triggers: {}, passwordsSecretName: "passwords" },
            storage: { size: "1Gi", bytes: 2 ** 30 },
            users: { app: { databases: ["shop"], privileges: ["SELECT"] } },
            replicateFrom: {
                source: { host: loopback, port, credentialsSecretName: "old", caSecretName: ca ? "ca" : undefined },
            },
        });
        const [open, script] = [(other = login) => openSession(other), () => openScriptSession(login)];
        const engine = withSources(mysqlBackup(open, script), open, script);
        /** Runs `check` on the data that the Job has made. */
        const inspect = (
            check: (as: (sql: string, user?: string, password?: string) => Promise<string>) => Promise<void>,
        ) =>
            withServer(work, open, () =>
                check(async (sql, user = login.user, password = "") => {
                    const options = { rowsAsArray: true, charset: "utf8mb4", ssl: { rejectUnauthorized: false } };
                    const connection = await createConnection({ ...login, user, password, ...options });
                    const [rows] = await connection.query<any>(sql).finally(() => connection.end());
                    return (Array.isArray(rows[0]?.[0]) ? rows[0] : rows).map((row) => row.join("\t")).join("\n");
                }),
            );
        return { copy: () => engine.initialize!(work), engine, work, inspect, logged };
    }

    const executedOf = async (source: Source) => compact((await source.sql("SELECT @@gtid_executed"))[0][0]);

    async function assertCopied(source: Source, { inspect }: Awaited<ReturnType<typeof jobFor>>) {
        const row = "SELECT CONCAT_WS('|', HEX(title), HEX(photo), at, doc, twice) FROM shop.items";
        const [executed, [[stored]]] = [await executedOf(source), (await source.sql(row)) as any];
        await inspect(async (as) => {
            assert.equal(compact(await as("SELECT @@gtid_executed")), executed);
            assert.equal(await as(row), String(stored));
            assert.equal(await as("SHOW TABLES FROM `-odd name`"), "a`b");
            assert.equal(await as("SHOW DATABASES LIKE 'later'"), "");
            assert.equal(await as("SELECT COUNT(*) FROM shop.shouted", "report", "report-password"), "1");
            assert.match(await as("CALL shop.Twice()", "report", "report-password"), /^\d+$/);
            assert.match(
                await as(
                    "SELECT CAST(ATTRIBUTE AS CHAR) FROM information_schema.USER_ATTRIBUTES WHERE USER = 'report'",
                ),
                /for Ann/,
            );
            assert.equal(
                await as("SHOW GRANTS", "app", "app-password"),
                "GRANT USAGE ON *.* TO `app`@`%`\nGRANT SELECT ON `shop`.* TO `app`@`%`",
            );
            const others =
                "SELECT CONCAT(User, '@', Host, ' ', account_locked) FROM mysql.user WHERE User IN ('root', 'rdsadmin') ORDER BY 1";
            assert.equal(await as(others), "root@% N\nroot@localhost Y");
        });
    }

    for (const [release, own] of [
        ["8.0.33", "8.4.2"],
        ["8.4.2", "8.4.2"],
        ["8.4.2", "9.6.0"],
    ]) {
        it(`dumps ${release} for ${own} with an account that has no SUPER or RELOAD, and changes nothing there`, async () => {
            const source = await startSource(release, sourcePrivileges);
            const [before, job] = [await executedOf(source), await jobFor(source, { release: own })];
            const { origin, passedOver } = await job.copy();
            assert.match(origin!, /^a dump of /);
            assert.deepEqual(passedOver, []);
            assert.equal(await executedOf(source), before);
            await assertCopied(source, job);
        });
    }

    it("clones a stock 8.4 through its CA, and refuses another CA", async () => {
        const x = [
            "--mysqlx=ON",
            `--mysqlx-bind-address=${loopback}`,
            `--mysqlx-port=${await freePort()}`,
            "--mysqlx-socket=x.sock",
        ];
        const source = await startSource("8.4.2", [...sourcePrivileges, "BACKUP_ADMIN"], x);
        await source.sql("INSTALL PLUGIN clone SONAME 'mysql_clone.so'");
        const job = await jobFor(source, {
            ca: readFileSync(join(source.directory, "ca.pem"), "utf8").replaceAll("\n", "\r\n"),
        });
        assert.match((await job.copy()).origin!, /^a clone of /);
        await assertCopied(source, job);
        const wrong = readFileSync(join(source.directory, "client-cert.pem"), "utf8");
        await assert.rejects(
            (await jobFor(source, { ca: wrong })).copy(),
            /Cannot connect.*Check replicateFrom\.caSecretName/,
        );
        await assert.rejects(
            (await jobFor(source, { secret: `${password} ` })).copy(),
            /Access denied.*ends with white space/,
        );
    });

    it("dumps a source whose clone fails, and that offers no TLS", async () => {
        const options = ["--plugin-load-add=mysql_clone.so", "--innodb-page-size=16384", "--tls-version="];
        const source = await startSource("8.4.2", [...sourcePrivileges, "BACKUP_ADMIN"], options);
        const job = await jobFor(source, { settings: { innodb_page_size: "8192" } });
        assert.match((await job.copy()).origin!, /^a dump of .*as its clone failed: .*innodb_page_size/);
        await assertCopied(source, job);
    });

    for (const [lock, more] of [
        ["LOCK TABLES", []],
        ["FLUSH TABLES WITH READ LOCK", ["RELOAD", "PROCESS"]],
    ] as const) {
        it(`gets a dump that matches its GTID set under writers that never pause, by ${lock}`, async () => {
            const privileges = [
                ...sourcePrivileges.filter((each) => more.length === 0 || each !== "LOCK TABLES"),
                ...more,
            ];
            const source = await startSource("8.0.33", privileges);
            const [before, job] = [countOf(await executedOf(source)), await jobFor(source)];
            let stopped = false;
            const writers = Array.from({ length: 6 }, async () => {
                const connection = await createConnection(source.login);
                for (let count = 0; !stopped && count < 200_000; count++)
                    await connection.query("INSERT INTO shop.counted VALUES ()");
                await connection.end();
            });
            // The load needs no writers.
            const begin = job.work.progress.transfer.bind(job.work.progress);
            job.work.progress.transfer = (...args) => ((stopped = true), begin(...args));
            await job.copy().finally(() => (stopped = true));
            await Promise.all(writers);
            assert.match(job.logged.join("\n"), /a transaction was committed meanwhile/);
            await job.inspect(async (as) => {
                const rows = Number(await as("SELECT COUNT(*) FROM shop.counted"));
                assert.ok(rows > 0);
                assert.equal(rows, countOf(await as("SELECT @@gtid_executed")) - before);
            });
        });
    }

    it("keeps the GTID set of a file, and refuses one that has none, or that the source's logs do not reach", async () => {
        const source = await startSource("8.0.33", sourcePrivileges.slice(0, -1));
        const mysqldump = join(await installedMysql("8.0.33"), "mysqldump");
        const dump = (gtids: string) =>
            run([
                mysqldump,
                "--no-defaults",
                "-h",
                loopback,
                "-P",
                `${source.login.port}`,
                "-u",
                "root",
                "-A",
                "-R",
                "--hex-blob",
                "--single-transaction",
                `--set-gtid-purged=${gtids}`,
            ]);
        const restore = async (text: string) => {
            const job = await jobFor(source);
            await job.engine.importFile(job.work, Readable.from([Buffer.from(text)]), { file: "old.sql" } as any);
            return job;
        };
        const file = await dump("ON");
        await assertCopied(source, await restore(`\ufeff${file.replaceAll("\n", "\r\n")}`));
        await assert.rejects(restore(await dump("OFF")), /old\.sql has no GTID set.*--set-gtid-purged=ON/);
        await assert.rejects(
            restore(file.replace(/(GTID_PURGED.*')[0-9a-f]{8}/, "$1ffffffff")),
            /has transactions that \S+ lacks \(ffffffff/,
        );
        await source.sql("DO 1; INSERT INTO shop.counted VALUES (); FLUSH BINARY LOGS");
        await source.sql(`PURGE BINARY LOGS TO '${((await source.sql("SHOW MASTER STATUS")) as any)[0][0]}'`);
        await assert.rejects(restore(file), /has purged transactions that the data lacks/);
    });

    it("lists every obstacle at once, with SQL that mends each", async () => {
        const source = await startMysql(servers, "8.4.2", [
            "--binlog-format=MIXED",
            "--binlog-expire-logs-seconds=60",
            "--mysql-native-password=ON",
        ]);
        await source.sql(`
            CREATE USER mover IDENTIFIED BY ${JSON.stringify(password)}; GRANT SELECT ON *.* TO mover;
            CREATE USER \`o'ld\` IDENTIFIED WITH mysql_native_password BY 'x', app IDENTIFIED WITH mysql_native_password BY 'x';
            CREATE DATABASE shop; CREATE TABLE shop.\`no key\` (a INT) ENGINE = MyISAM;
            CREATE TABLE shop.counter (a INT AUTO_INCREMENT, KEY (a)); CREATE TABLE shop.fine (a INT NOT NULL UNIQUE)`);
        const job = await jobFor(source);
        const message: string = await job.copy().then(
            () => assert.fail("it passed"),
            (error) => error.message,
        );
        assert.equal(message.match(/^- /gm)!.length, 6, message);
        assert.doesNotMatch(message, /fine|'app'/);
        for (const line of message.match(/^ {4}.*/gm)!) await source.sql(line);
        assert.match((await job.copy()).origin!, /^a dump/);
    });
});
