import assert from "node:assert/strict";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("shared-namespace", "several MySQL clusters in one namespace", (s) => {
    const [first, second] = [s.project(), s.project()];
    const common = { namespace: s.namespace, replicas: 1, ...smallMysql, ...shop };
    const web = s.kubectl.in(`${s.namespace}-web`);
    const sharedService = async () => (await s.kubectl.get<any>("service", "mysql")).spec;

    it("come up from one stack and from another, and share the mysql Service", async () => {
        await s.addNamespace(web.namespace);
        first.write(({ quorate }, args) => {
            new quorate.MysqlCluster("one", args);
            new quorate.MysqlCluster("two", args);
        }, common);
        second.component("MysqlCluster", "three", {
            ...common,
            users: { app: { databases: ["shop"], secretNamespaces: [web.namespace] } },
        });
        await Promise.all([first.up(), second.up()]);
        const slices = await s.kubectl.list<any>("endpointslices", "kubernetes.io/service-name=mysql");
        const hosts = slices.flatMap(({ endpoints }) => endpoints.map(({ hostname }) => hostname));
        assert.deepEqual(hosts.sort(), ["one-mysql-0", "three-mysql-0", "two-mysql-0"]);
        await first.expectNoDiff();
    });

    it("serve an application in another namespace from its copy of the Secret", async () => {
        const { users, host } = await second.outputs<any>();
        const binding = await web.secret(users.app.secretName);
        assert.deepEqual(binding, await s.kubectl.secret(users.app.secretName));
        const { "ca.crt": ca, ...rest } = binding;
        assert.match(ca, /BEGIN CERTIFICATE/);
        assert.deepEqual(rest, {
            type: "mysql",
            host,
            port: "3306",
            username: "app",
            password: users.app.password,
            database: "shop",
            url: users.app.url,
            "mysql2-url": `${users.app.url}?ssl=${encodeURIComponent(JSON.stringify({ ca, verifyIdentity: true }))}`,
            "jdbc-url": `jdbc:mysql://${host}:3306/shop?sslMode=REQUIRED&user=app&password=${users.app.password}`,
        });
        const client = await MysqlClient.start(web, "app", users.app.secretName);
        assert.equal(
            await client.query("CREATE TABLE t (n INT); INSERT INTO t VALUES (7); SELECT @@hostname"),
            "three-mysql-0",
        );
    });

    it("stay whole when the stack that came first is destroyed", async () => {
        const before = await sharedService();
        await first.destroy();
        assert.deepEqual(await sharedService(), before);
        assert.deepEqual(await new Mysql(s.kubectl, "one").names(), []);
        const client = await MysqlClient.start(web, "app", "three-mysql-user-app");
        assert.equal(await client.query("SELECT n FROM t", { host: `three-mysql-0.mysql.${s.namespace}` }), "7");
        await second.expectNoDiff();
    });
});
