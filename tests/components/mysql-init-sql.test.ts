import assert from "node:assert/strict";
import type { MysqlSpec } from "../../agent/contract/mysql";
import { EtcdCluster, MysqlCluster, type MysqlClusterArgs } from "../../components";
import { memberPodIn, specIn } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { later, runProgram } from "./support/program";

const deploy = (args: MysqlClusterArgs) => runProgram(() => new MysqlCluster("shop", args));

describe("initSql", () => {
    const statements = ["CREATE USER a IDENTIFIED BY 'hunter2'", "DO 2"];

    it("keeps its statements in order in a Secret, and out of plain state", async () => {
        const run = await runProgram(
            () => new MysqlCluster("shop", { initSql: { statements: [statements[0], later("DO 2")] } }),
        );
        assert.deepEqual(run.one("Secret", "shop-mysql-init-sql").inputs.stringData, {
            "0000": statements[0],
            "0001": "DO 2",
        });
        assert.doesNotMatch(JSON.stringify(run.resources.map(({ visibleInputs }) => visibleInputs)), /hunter2/);
    });

    it("restarts no member, and lets only the update read its sources", async () => {
        const run = await deploy({ initSql: { statements, configMapName: "files", secretName: "private" } });
        assert.deepEqual(memberPodIn(run), memberPodIn(await deploy({})));
        const readable = (role: string) =>
            run
                .one("Role", role)
                .inputs.rules.flatMap(({ resourceNames = [] }) => resourceNames)
                .filter((name) => /^(files|private)$|init-sql/.test(name));
        assert.deepEqual(readable("shop-mysql-update").sort(), ["files", "private", "shop-mysql-init-sql"]);
        assert.deepEqual(
            run
                .all("Role")
                .flatMap(({ inputs }) =>
                    inputs.metadata.name === "shop-mysql-update" ? [] : readable(inputs.metadata.name),
                ),
            [],
        );
    });

    it("takes one block of text, as stack config gives it", async () => {
        const run = await deploy({ initSql: { statements: "DO 1;\nDO 2;\n" as any } });
        assert.deepEqual(run.one("Secret", "shop-mysql-init-sql").inputs.stringData, { "0000": "DO 1;\nDO 2;\n" });
    });

    it("gives way to a restore", async () => {
        const run = await deploy({ initSql: { statements }, restore: { volumeClaimName: "old" } });
        assert.equal(specIn<MysqlSpec>(run, "shop-mysql").initSql, undefined);
    });

    refuses(MysqlCluster, [
        [{ initSql: { database: "shop" } }, "initSql has no SQL. ", /statements, configMapName or secretName/],
        [{ initSql: statements }, "initSql is not an object. ", /^Give an object with any of: statements, [\w, ]+\.$/],
        [{ initSql: { statements: { "1.sql": statements[0] } } }, "initSql.statements is not a list. ", /^Give a list/],
        [
            { initSql: { statements: ["x".repeat(1_000_001)] } },
            "initSql.statements take 1000001 bytes",
            /restore\.file/,
        ],
    ]);
});

describe("restore.database", () => {
    const restore = { volumeClaimName: "old", database: "shop" };
    refuses(MysqlCluster, [[{ restore }, 'restore.database is "shop". ', /give restore\.file too/]]);
    refuses(EtcdCluster, [
        [{ restore: { ...restore, file: "a" } }, 'restore.database is "shop". ', /etcd has no databases/],
    ]);
});
