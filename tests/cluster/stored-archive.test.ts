import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Backups } from "../../sandbox/clients/backups";
import { repository } from "../../sandbox/paths";
import { run } from "../../sandbox/support/run";
import { installedCondaPrograms } from "../../sandbox/tools/conda";
import { goProgram } from "../../sandbox/tools/go";
import { addClaim } from "./support/claims";
import { addPassphrase, passphrase } from "./support/encryption";
import { Etcd } from "./support/etcd";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("stored-archive", "encrypted backups on a claim, of the released format and of today's", (s) => {
    const backups = new Backups(s.kubectl, "kv");
    let claim: string, store: object, folder: string;

    it("restores MySQL from the released format, with its logs", async () => {
        claim = await addClaim(s.kubectl, "store");
        cpSync(join(repository, "tests/support/stored/db"), join(claim, "db"), { recursive: true });
        store = { volumeClaimName: "store", ...(await addPassphrase(s.kubectl)) };
        const restore = { ...store, cluster: "db/shop", until: "latest" };
        const args = { namespace: s.namespace, replicas: 1, ...smallMysql, ...shop, restore };
        assert.match(
            await s.project().component("MysqlCluster", "shop", args).up(),
            /from the backup 20270102T190743Z-e69c of db\/shop, with its logs up to 2027-01-02T19:0/,
        );
        assert.equal(
            await new Mysql(s.kubectl, "shop").on("shop-mysql-0", "SELECT body FROM shop.notes ORDER BY id"),
            "in the backup\nin a log\nwith a tagged GTID",
        );
    });

    it("restores etcd from the released format, and then backs it up unasked", async () => {
        const args = { namespace: s.namespace, replicas: 1, restore: { ...store, cluster: "db/kv" }, backup: store };
        const project = s.project();
        await project.component("EtcdCluster", "kv", args).up();
        assert.equal(
            await new Etcd(s.kubectl, "kv").client(["get", "/greeting", "--print-value-only"]),
            "from format 1",
        );
        folder = join(claim, s.namespace, "kv", "etcd");
        assert.deepEqual([await backups.unasked()], readdirSync(join(folder, "backups")));
        await project.expectNoDiff();
    });

    it("has that backup opened by the stock age and zstd", async () => {
        const [id] = readdirSync(join(folder, "backups"));
        const programs = await installedCondaPrograms("age", ["age=1.3.1", "zstd=1.5.7"]);
        const cwd = s.project(null).directory;
        const env = { PATH: `${programs}:${process.env.PATH}`, passphrase, folder, id };
        // age takes a passphrase only from a terminal, which `script` gives it.
        const script = `script -qec 'age -d -o identity.txt "$folder/identity.age"' /dev/null <<<"$passphrase"
            age -d -i identity.txt "$folder/backups/$id/snapshot.db.zst.age" | zstd -d -o snapshot.db`;
        await run(["bash", "-e", "-o", "pipefail", "-c", script], { cwd, env });
        await run([goProgram("etcd-3.7", "etcdutl"), "snapshot", "restore", "snapshot.db"], { cwd });
        assert.ok(readFileSync(join(cwd, "snapshot.db")).includes("from format 1"));
    });

    it("deletes what a killed backup left, and not what one is writing", async () => {
        const killed = join(folder, "backups", "20200101T000000Z-0000");
        mkdirSync(killed);
        await run(["chmod", "777", killed]);
        for (const path of [join(killed, ".partial-old"), join(folder, ".partial-new")]) writeFileSync(path, "half");
        utimesSync(join(killed, ".partial-old"), 0, 0);
        await backups.take();
        const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
        assert.deepEqual(
            names.filter((name) => /partial|20200101/.test(name)),
            [".partial-new"],
        );
    });
});
