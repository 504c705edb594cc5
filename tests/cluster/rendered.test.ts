import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../../sandbox/support/run";
import { underLoad } from "./support/load";
import { Mysql } from "./support/mysql";
import { scenario } from "./support/scenario";
import { Etcd } from "./support/etcd";

scenario("rendered", "manifests that were rendered with no cluster", (s) => {
    const directory = mkdtempSync(join(tmpdir(), "quorate-rendered-"));
    s.atEnd(() => rmSync(directory, { recursive: true }));
    const render = (stack: string) =>
        run(["npx", "ts-node", "sandbox/render.ts", stack, join(directory, stack)], {
            cwd: join(__dirname, "..", ".."),
        });
    const lockserver = new Etcd(s.kubectl.in("quorate-vitess"), "topo", "http");
    const mysql = new Mysql(s.kubectl.in("quorate-mysql"), "shop");
    const apply = (stack: string) =>
        s.kubectl.in(`quorate-${stack}`).run(["apply", "--server-side", "-R", "-f", join(directory, stack)]);

    it("are the same when rendered again, passwords included", async () => {
        const passwords = join(directory, "mysql", "1-manifest", "v1-secret-quorate-mysql-shop-mysql-passwords.yaml");
        await Promise.all([render("mysql"), render("vitess")]);
        const first = readFileSync(passwords, "utf8");
        rmSync(join(directory, "mysql"), { recursive: true });
        await render("mysql");
        assert.equal(readFileSync(passwords, "utf8"), first);
    });

    it("give working clusters under kubectl apply", async () => {
        // The example stacks' own namespaces, which the test must not take from someone who is using them.
        assert.equal(
            await s.kubectl.run(["get", "namespace", "quorate-vitess", "quorate-mysql", "--ignore-not-found"]),
            "",
        );
        s.namespaces.push("quorate-vitess", "quorate-mysql");
        await Promise.all([apply("vitess"), apply("mysql")]);
        for (const { kubectl, cluster } of [lockserver, mysql])
            await kubectl.run(["wait", `job/${cluster}-update`, "--for=condition=Complete", "--timeout=180s"]);
        await underLoad(mysql, async () => {});
    });

    it("heal themselves", () =>
        underLoad(lockserver, async () => {
            await lockserver.loseVolumes("topo-1");
            await lockserver.whole();
        }));
});
