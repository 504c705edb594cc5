import assert from "node:assert/strict";
import { IMAGES } from "../../sandbox";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { waitFor } from "../../sandbox/support/wait";
import { assertNoneFailed, underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("mysql-accounts", "MySQL's databases, users and certificates", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const odd = { user: "o'b\"r`ien $é", database: "sh`op's $ü_1", password: "p'a\"s`s\\w $(x) ${y} ünï#;%" };
    let args: any = { namespace: s.namespace, ...smallMysql, ...shop, tls: { lifetimeSeconds: 90 } };
    let client: MysqlClient;
    let started: Record<string, string>;

    /** The cluster, and a Deployment that consumes its outputs. */
    async function change(more: object) {
        project.write(
            ({ quorate, k8s }, { args, image }) => {
                const { host, rootPassword, users } = new quorate.MysqlCluster("shop", args, { protect: true });
                const env = [
                    { name: "HOST", value: host },
                    { name: "URL", value: users.app.url },
                    { name: "PASSWORD", valueFrom: { secretKeyRef: { name: users.app.secretName, key: "password" } } },
                ];
                const labels = { app: "web" };
                const template = { metadata: { labels }, spec: { containers: [{ name: "web", image, env }] } };
                new k8s.apps.v1.Deployment("web", {
                    metadata: { name: "web", namespace: args.namespace },
                    spec: { replicas: 0, selector: { matchLabels: labels }, template },
                });
                return { rootPassword, users };
            },
            { args: (args = { ...args, ...more }), image: IMAGES.node },
        );
        await project.up();
        return project.outputs<any>();
    }

    it("creates users with odd names and passwords, each with its own privileges", async () => {
        const { users } = await change({
            databases: ["shop", odd.database, "sh`op's $üX1"],
            users: {
                ...shop.users,
                [odd.user]: { databases: [odd.database], password: odd.password },
                reader: { databases: ["shop"], readOnly: true },
                clerk: { databases: ["shop"], privileges: ["insert"] },
            },
        });
        started = await mysql.incarnations();
        client = await MysqlClient.start(s.kubectl, "client", users.app.secretName);
        await client.query("CREATE TABLE keyless (n INT); INSERT INTO keyless VALUES (1), (1)");
        const as = (username: string, sql: string) =>
            client.query(sql, { username, password: users[username].password });

        const oddClient = await MysqlClient.start(s.kubectl, "odd", users[odd.user].secretName);
        assert.equal(
            await oddClient.query("CREATE TABLE t (n INT); SELECT CURRENT_USER(), DATABASE()"),
            `${odd.user}@%\t${odd.database}`,
        );
        assert.doesNotMatch(await oddClient.query("SHOW DATABASES"), /üX1|shop/);
        assert.equal(decodeURIComponent(new URL(users[odd.user].url).password), odd.password);
        assert.equal(await as("reader", "SELECT COUNT(*) FROM shop.keyless"), "2");
        await assert.rejects(as("reader", "INSERT INTO shop.keyless VALUES (2)"), /INSERT command denied/);
        await as("clerk", "INSERT INTO shop.keyless VALUES (2)");
        await assert.rejects(as("clerk", "SELECT * FROM shop.keyless"), /SELECT command denied/);
    });

    it("changes and revokes privileges, drops only its own users, and never drops a database", async () => {
        const primary = await mysql.leader();
        await mysql.on(primary, "CREATE USER by_hand IDENTIFIED BY 'x'");
        const { users } = await change({
            databases: ["shop"],
            users: { ...shop.users, clerk: { databases: ["shop"], readOnly: true } },
        });
        const clerk = { username: "clerk", password: users.clerk.password };
        assert.equal(await client.query("SELECT COUNT(*) FROM shop.keyless", clerk), "3");
        await assert.rejects(client.query("INSERT INTO shop.keyless VALUES (2)", clerk), /INSERT command denied/);
        assert.equal(
            await mysql.on(primary, "SELECT GROUP_CONCAT(User ORDER BY User) FROM mysql.user WHERE Host = '%'"),
            "app,by_hand,clerk,quorate_replication,root",
        );
        assert.ok((await mysql.on(primary, "SHOW DATABASES")).split("\n").includes(odd.database));
    });

    it("rotates passwords, root's too, keeping the old until it is retired and replacing no Deployment", async () => {
        const { uid } = (await s.kubectl.get<any>("deployment", "web")).metadata;
        const loginsOf = ({ rootPassword, users }) => [
            { username: "root", password: rootPassword },
            { username: "app", password: users.app.password },
        ];
        const old = loginsOf(await project.outputs());
        const rotatePasswords = { root: "1", app: "1" };
        let renewed;
        const tally = await underLoad(mysql, async () => {
            renewed = loginsOf(await change({ triggers: { rotatePasswords } }));
            // A second run must not push the old password out.
            await change({ triggers: { rotatePasswords, retry: "1" } });
        });
        assertNoneFailed(tally);
        assert.equal(new Set([...old, ...renewed].map(({ password }) => password)).size, 4);
        for (const login of [...old, ...renewed]) assert.equal(await client.query("SELECT 1", login), "1");
        assert.equal((await s.kubectl.secret("shop-mysql-user-app")).password, renewed[1].password);

        await change({ triggers: { rotatePasswords, retirePasswords: "1" } });
        for (const login of old) await assert.rejects(client.query("SELECT 1", login), /Access denied/);
        for (const login of renewed) assert.equal(await client.query("SELECT 1", login), "1");
        const deployment = await s.kubectl.get<any>("deployment", "web");
        assert.equal(deployment.metadata.uid, uid);
        assert.ok(deployment.spec.template.spec.containers[0].env[1].value.includes(renewed[1].password));
    });

    it("renews and reloads its certificate, and has restarted nothing so far", async () => {
        client = await MysqlClient.start(s.kubectl, "client", "shop-mysql-user-app");
        const first = await mysql.servedExpiry("shop-mysql-0");
        for (const member of await mysql.names())
            await waitFor(`${member} to reload`, 90, async () => (await mysql.servedExpiry(member)) > first);
        assert.ok(Date.now() < first);
        assert.equal(await client.query("SELECT 1"), "1");
        assert.deepEqual(await mysql.incarnations(), started);
    });

    it("rotates and retires its CA with no restart, and a member can still rejoin", async () => {
        const { triggers } = args;
        const oldCa = (await s.kubectl.secret("shop-mysql-user-app"))["ca.crt"];
        await s.kubectl.apply({
            apiVersion: "v1",
            kind: "Secret",
            metadata: { name: "stale" },
            stringData: await s.kubectl.secret("shop-mysql-user-app"),
        });
        const stale = await MysqlClient.start(s.kubectl, "stale", "stale");
        await change({ tls: undefined, triggers: { ...triggers, rotateCa: "1" } });
        assert.equal(await stale.query("SELECT 1"), "1");

        await change({ triggers: { ...triggers, rotateCa: "1", retireCa: "1" } });
        assert.ok(!(await s.kubectl.secret("shop-mysql-user-app"))["ca.crt"].includes(oldCa));
        await assert.rejects(stale.query("SELECT 1"), /certificate verify failed/);
        assert.deepEqual(await mysql.incarnations(), started);
        await underLoad(mysql, async () => {
            await mysql.delete((await mysql.followers())[0]);
            await mysql.whole();
        });
    });
});
