import assert from "node:assert/strict";
import { privateCa } from "../unit/support/private-ca";
import { documented, runDriver } from "./support/drivers";
import { smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

const query = JSON.stringify("SELECT CONCAT(CURRENT_USER(), ' ', DATABASE()) AS who");
const inNode = (value: string) => (lines: string) =>
    `${lines}\n(async () => console.log(${value}))().then(() => process.exit(), (error) => { console.error(error); process.exit(1); });`;

/** Each prints the query's result. */
const programs: Record<string, (lines: string) => string> = {
    mysql2: inNode(`(await db.query(${query}))[0][0].who`),
    Knex: inNode(`(await db.raw(${query}))[0][0].who`),
    Sequelize: inNode(`(await db.query(${query}, { logging: false }))[0][0].who`),
    TypeORM: inNode(`(await (await db.initialize()).query(${query}))[0].who`),
    Prisma: inNode(`(await (await adapter.connect()).queryRaw({ sql: ${query}, args: [], argTypes: [] })).rows[0][0]`),
    JDBC: (lines) => `class Main { public static void main(String[] args) throws Exception { ${lines}
        var rows = db.createStatement().executeQuery(${query}); rows.next(); System.out.write(rows.getString(1).getBytes("UTF-8")); System.out.flush(); } }`,
    Go: (lines) => `package main
        import ("crypto/tls"; "crypto/x509"; "database/sql"; "fmt"; "os"; "github.com/go-sql-driver/mysql")
        func main() { ${lines} var who string; if err := db.QueryRow(${query}).Scan(&who); err != nil { panic(err) }; fmt.Print(who) }`,
    Django: (lines) => `import os, django.conf, django.db\n${lines}django.conf.settings.configure(DATABASES=DATABASES)
cursor = django.db.connection.cursor(); cursor.execute(${query}); print(cursor.fetchone()[0])`,
    SQLAlchemy: (lines) => `import os, sqlalchemy\n${lines}print(db.connect().exec_driver_sql(${query}).scalar())`,
    PHP: (lines) => `<?php\n${lines}echo $db->query(${query})->fetchColumn();`,
    Rails: (lines) => `require "active_record"\n${lines}puts ActiveRecord::Base.connection.select_value(${query})`,
};

scenario("mysql-drivers", "the manual's lines for each MySQL driver", (s) => {
    let secret: Record<string, string>;

    it("start from the Secret of a user whose password needs escaping", async () => {
        const users = { app: { databases: ["shop"], password: "p@ss w/rd:+&=?#%41'\"" } };
        const args = { namespace: s.namespace, ...smallMysql, replicas: 1, databases: ["shop"], users };
        await s.project().component("MysqlCluster", "shop", args).up();
        secret = await s.kubectl.secret("shop-mysql-user-app");
        assert.deepEqual([...documented.keys()], Object.keys(programs));
    });

    for (const [driver, around] of Object.entries(programs)) {
        it(`connect ${driver}`, async () => {
            assert.equal(await runDriver(driver, secret, around), "app@% shop");
            if (driver === "JDBC") return;
            const [own, other] = [secret["ca.crt"], (await privateCa("other")).root];
            const inUrl = (ca: string) => encodeURIComponent(JSON.stringify(ca));
            const misled = {
                ...secret,
                "ca.crt": other,
                "mysql2-url": secret["mysql2-url"].replace(inUrl(own), inUrl(other)),
            };
            await assert.rejects(runDriver(driver, misled, around), /certificate|SSL|TLS/i, "it trusts another CA");
        });
    }
});
