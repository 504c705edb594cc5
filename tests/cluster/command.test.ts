// Each command runs with just the Role that the manual gives it.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { run } from "../../sandbox/support/run";
import { waitFor } from "../../sandbox/support/wait";
import { Both, unhurried } from "./support/both";
import { ownVolumes, Quorate } from "./support/command";
import { assertNoneFailed, underLoad } from "./support/load";
import { smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

scenario("command", "the quorate command on clusters that are well", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const both = new Both(kubectl, unhurried);
    const { etcd, mysql } = both;
    const quorate = new Quorate(s);
    const password = `it's "a" \\pass #word`;
    const claimOf = async (member: string) => (await kubectl.get<any>("pvc", `data-${member}`)).metadata.uid;

    it("lists the clusters, and finds each healthy", async () => {
        const s3 = await (await startS3(s)).argumentFor(kubectl);
        const backup = { s3, schedule: "0 3 * * *" };
        const common = { namespace, ...ownVolumes() };
        const roles = { reader: { read: ["/public/"] } };
        await project
            .write(
                ({ quorate }, { etcd, mysql, plain, vault }) => {
                    new quorate.EtcdCluster("db", etcd);
                    new quorate.MysqlCluster("shop", mysql);
                    new quorate.EtcdCluster("keys", plain);
                    new quorate.VaultEtcd("vault-keys", vault);
                },
                {
                    etcd: {
                        ...common,
                        backup,
                        auth: { roles, users: { reader: { roles: ["reader"] } } },
                        networkPolicy: { clients: [{ cidr: "0.0.0.0/0" }] },
                    },
                    mysql: {
                        ...common,
                        ...smallMysql,
                        backup: { ...backup, pointInTime: { intervalSeconds: 10 } },
                        databases: ["shop"],
                        users: { app: { databases: ["shop"], password } },
                        preferredPrimary: 0,
                        settings: { slow_query_log: true, long_query_time: 1 },
                        annotations: { "example.com/note": "annotated-secret" },
                    },
                    plain: {
                        ...common,
                        replicas: 1,
                        tls: { requireClientCertificate: false },
                        auth: { roles, users: { reader: { roles: ["reader"], password } } },
                    },
                    vault: { ...common, replicas: 1, name: "keys" },
                } as any,
            )
            .up();
        await waitFor("the window for PITR", 120, async () =>
            Boolean((await quorate.status("shop")).backups.pointInTime.from),
        );
        const status = await quorate.becomes("shop", "healthy");
        assert.deepEqual(
            status.members.map(({ role, lag }) => [role, lag]),
            [
                ["primary", undefined],
                ["replica", { seconds: 0 }],
                ["replica", { seconds: 0 }],
            ],
        );
        assert.ok(
            status.members.every(({ node, disk }) => node && disk.usedBytes > 0 && disk.sizeBytes > disk.usedBytes),
        );
        assert.ok(status.certificates.some(({ secret }) => secret === "shop-mysql-server-tls"));
        assert.deepEqual([status.code, status.unread], [0, []]);
        const { members } = await quorate.becomes("db", "healthy");
        assert.equal(members.find(({ role }) => role === "leader").name, await etcd.leader());

        const listing = await quorate.run("list");
        console.log(listing);
        assert.match(listing, /^db +etcd +3\.7\.\d+ +healthy +3\/3 +\d+[sm] ago$/m);
        assert.match(listing, /^statefulset\/keys-etcd +etcd .* none$/m);
        const everywhere = await quorate.attempt(["list", "-A"], { role: "admin" });
        assert.match(everywhere.stdout, new RegExp(`^${namespace} +shop +mysql +8\\.4\\.\\d+ +healthy`, "m"));
        await quorate.refuses(["status", "keys"], /several clusters.*statefulset\/keys, statefulset\/keys-etcd/);
        await quorate.refuses(["status", "shpo"], /no such cluster\. Give one of: .*shop/);
    });

    it("names a right that is missing, and changes nothing", async () => {
        const before = await both.incarnations();
        await quorate.refuses(
            ["replace", "shop", "0", "--yes"],
            /you cannot get persistentvolumeclaims, nor delete persistentvolumeclaims/,
            "restart",
        );
        await quorate.refuses(["shell", "db", "--", "get", "a"], /right is missing: .*"pods\/exec"/, "status");
        await quorate.refuses(["logs", "db"], /right is missing: .*"pods\/log"/, "status");
        await quorate.refuses(["list", "-A"], /cannot list resource "statefulsets".*cluster scope/);
        const { code, stdout } = await quorate.attempt(["status", "shop"], { role: "logs" });
        assert.match(stdout, /HEALTHY: 3 of 3[^]*Not shown +lag, disk use .*pods\/portforward/);
        assert.deepEqual([code, await both.incarnations()], [0, before]);
    });

    it("switches over under a writer, and returns when a new connection reaches the new primary", async () => {
        const client = await MysqlClient.start(kubectl, "client", "shop-mysql-user-app");
        await underLoad(mysql, async () => {
            const { stdout, stderr } = await quorate.attempt(["switchover", "shop", "--to", "2"]);
            assert.equal(await client.query("SELECT @@hostname, @@read_only"), "shop-mysql-2\t0");
            assert.equal(stdout, "shop-mysql-2 is the primary.\n");
            assert.match(stderr, /preferredPrimary names shop-mysql-0, so the next pulumi up .* will undo this/);
        });
        const before = await etcd.leader();
        assertNoneFailed(
            await underLoad(etcd, async () =>
                assert.equal(await quorate.run("switchover", "db"), `${await etcd.leader(before)} is the leader.`),
            ),
        );
        await quorate.refuses(["switchover", "db", "--to", "7"], /--to is "7"\. Give one of .*db-0, db-1, db-2/);
        await quorate.refuses(["switchover", "statefulset/keys"], /there is no other member/);
    });

    it("takes a backup, prints its id alone, and lists it", async () => {
        for (const name of ["shop", "db"]) {
            const { code, stdout, stderr } = await quorate.attempt(["backup", name]);
            assert.deepEqual([code, /^\d{8}T\d{6}Z-\w+\n$/.test(stdout)], [0, true], stdout + stderr);
            assert.match(stderr, /taking \S+ from/);
            assert.match(await quorate.run("backups", name), new RegExp(`^${stdout.trim()}  `, "m"));
        }
        await quorate.refuses(["backup", "statefulset/keys"], /has no store for backups/);
        await kubectl.run(["create", "quota", "none", "--hard=pods=1"]);
        await waitFor("the quota", 30, async () => Boolean((await kubectl.get<any>("quota", "none")).status.used));
        await quorate.refuses(["backup", "db"], /Kubernetes refuses its pod: exceeded quota/);
        await kubectl.run(["delete", "quota", "none"]);
        await quorate.run("backup", "db");
    });

    it("gives a MySQL shell that takes a large pipe, and leaves no secret in the pod", async () => {
        const sql = (statement: string, ...flags: string[]) =>
            quorate.run("shell", "shop", ...flags, "--", "-Ne", statement);
        assert.equal(await sql("SELECT CURRENT_USER(), @@hostname"), "root@%\tshop-mysql-2");
        assert.equal(await sql("SELECT CURRENT_USER(), DATABASE(), HEX('é')", "--user", "app"), "app@%\tshop\tC3A9");
        assert.match(
            await sql("SELECT CURRENT_USER(), @@hostname", "-u", "quorate_agent", "--member", "1"),
            /^quorate_agent@.*shop-mysql-1$/,
        );
        const rows = Array.from({ length: 300 }, () => randomBytes(50_000).toString("hex"));
        const inserts = rows.map((row, id) => `INSERT INTO blobs VALUES (${id}, '${row}');`);
        const input = [
            "CREATE TABLE blobs (id INT PRIMARY KEY, body MEDIUMTEXT);",
            ...inserts,
            "SELECT body FROM blobs ORDER BY id",
        ].join("\n");
        const { stdout, stderr } = await quorate.attempt(["shell", "shop", "--user", "app", "--", "-N"], { input });
        const sum = (text: string) => createHash("sha256").update(text).digest("hex");
        assert.deepEqual([stderr, sum(stdout)], ["", sum(`${rows.join("\n")}\n`)]);
        await quorate.refuses(["shell", "shop", "--", "-e", "SELEKT"], /ERROR 1064/);
        await quorate.refuses(["shell", "shop", "--user", "nobody"], /--user is "nobody"\. Give one of: root, app/);

        const session = await quorate.start(["shell", "shop", "--user", "app", "--", "--unbuffered"]);
        session.child.stdin.write("SELECT 'in';\n");
        await session.prints(/in/);
        const inPod = (script: string) => kubectl.exec("shop-mysql-2", ["sh", "-c", script]);
        const commandLines = await inPod("cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ");
        assert.match(commandLines, /--defaults-extra-file/);
        assert.doesNotMatch(commandLines, /#word/);
        session.child.kill("SIGKILL");
        await waitFor(
            "the login's file to go",
            10,
            async () => !(await inPod("ls /var/run/mysqld")).includes("shell-"),
        );
    });

    it("gives etcdctl, logged in by certificate or by password", async () => {
        for (const name of ["db", "statefulset/keys"]) {
            const lines = `put /public/a "two words"\n\n# a comment\netcdctl put /private/b 2\nget\nput /never 3\n`;
            const piped = await quorate.attempt(["shell", name], { input: lines });
            assert.deepEqual([piped.stdout, piped.code === 0], ["OK\nOK\n", false], piped.stderr);
            assert.equal(
                (await quorate.attempt(["shell", name, "--", "put", "/public/c"], { input: "from a pipe" })).stdout,
                "OK\n",
            );
            const read = ["shell", name, "--user", "reader", "--", "get", "--print-value-only"];
            assert.equal(await quorate.run(...read, "--prefix", "/public/"), "two words\nfrom a pipe");
            await quorate.refuses([...read, "/private/b"], /permission denied/);
        }
        for (const pod of [await etcd.leader(), "keys-0"])
            assert.doesNotMatch(await kubectl.run(["exec", pod, "-c", "agent", "--", "ls", "/run/quorate"]), /shell-/);
        assert.equal(await quorate.run("shell", "statefulset/keys-etcd", "--", "put", "a", "1"), "OK");
    });

    it("gives both a prompt in a terminal", async () => {
        for (const [name, prompt, line, answer] of [
            ["shop", /mysql> /, "SELECT HEX('é');", /\| C3A9 +\|/],
            ["statefulset/keys", /etcdctl> /, "get /public/a", /two words[^]*etcdctl> /],
        ] as const) {
            const { child, prints, result } = await quorate.start(["shell", name], { terminal: true });
            await prints(prompt);
            child.stdin.write(`${line}\r`);
            await prints(answer);
            child.stdin.write("exit\r");
            assert.equal((await result).code, 0);
        }
    });

    it("restarts the leaders under writers, while their logs are followed", async () => {
        const [before, leader] = [await both.incarnations(), await etcd.leader()];
        const following = await quorate.start(["logs", "shop", "-f", "--tail", "0"]);
        const [onEtcd] = await both.underLoad(() =>
            Promise.all([quorate.run("restart", "db", leader), quorate.run("restart", "shop", "2")]),
        );
        assertNoneFailed(onEtcd);
        const changed = Object.entries(await both.incarnations()).filter(([member, now]) => now !== before[member]);
        assert.deepEqual(
            changed.map(([member]) => member),
            [leader, "shop-mysql-2"],
        );
        await following.prints(
            /\[shop-mysql-2\/mysql\] .*Shutdown complete[^]*\[shop-mysql-2\/prepare\] .*starting \(resume\)/,
        );
        following.child.kill();
        assert.match(
            await quorate.run("logs", "db", "--jobs", "-c", "update"),
            /^\[db-update-\w+\/update\] .*matches its spec/m,
        );
        await quorate.refuses(["restart", "statefulset/keys", "0"], /it is the only member that votes/);
    });

    it("replaces a member only when told to, and never two at once", async () => {
        const before = await Promise.all(["db-1", "shop-mysql-1"].map(claimOf));
        await quorate.refuses(["replace", "shop", "1"], /deletes the claim data-shop-mysql-1.*add --yes/);
        const declined = await quorate.start(["replace", "shop", "1"], { terminal: true });
        await declined.prints(/type shop-mysql-1/);
        declined.child.stdin.write("y\r");
        assert.deepEqual([(await declined.result).code, await claimOf("shop-mysql-1")], [1, before[1]]);

        await both.underLoad(async () => {
            const asked = await quorate.start(["replace", "shop", "1"], { terminal: true });
            await asked.prints(/type shop-mysql-1/);
            asked.child.stdin.write("shop-mysql-1\r");
            await asked.prints(/stopping/);
            await quorate.refuses(
                ["replace", "shop", "2", "--yes"],
                /no majority without it: shop-mysql-1 is not known to be sound/,
            );
            await quorate.run("replace", "db", "1", "--yes");
            const { code, stdout } = await asked.result;
            assert.equal(code, 0, stdout);
        });
        for (const member of ["db-1", "shop-mysql-1"]) assert.ok(!before.includes(await claimOf(member)), member);
    });

    it("writes a report that has no secret", async () => {
        await quorate.run("shell", "shop", "--", "-e", "SELECT SLEEP(1.2), 'queried-secret'");
        await waitFor("the slow query", 30, async () =>
            (await quorate.run("logs", "shop", "-c", "agent")).includes("queried-secret"),
        );
        const file = quorate.path(await quorate.run("report", "shop"));
        const [names, content] = [await run(["tar", "-tf", file]), await run(["tar", "-xOf", file])];
        for (const name of [
            "status.json",
            "objects/events.json",
            "metrics/shop-mysql-0.txt",
            "logs/shop-mysql-2/mysql.log",
        ])
            assert.ok(names.includes(name), `${name} is not in ${names}`);
        assert.doesNotMatch(names, /missing\.txt/);
        const passwords = JSON.parse((await kubectl.secret("shop-mysql-passwords"))["passwords.json"]);
        const secrets = [
            passwords.root,
            passwords.replication,
            "#word",
            "queried-secret",
            "annotated-secret",
            "PRIVATE KEY",
        ];
        assert.deepEqual(
            secrets.filter((secret) => content.includes(secret)),
            [],
        );
    });

    it("leaves no diff, and both healthy", async () => {
        await project.expectNoDiff();
        for (const name of ["db", "shop"]) assert.deepEqual((await quorate.status(name)).problems, []);
    });
});
