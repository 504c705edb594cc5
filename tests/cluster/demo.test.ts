import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sandboxEnvironment } from "../../sandbox";
import { run } from "../../sandbox/support/run";
import { scenario } from "./support/scenario";

scenario("demo", "npm start on a cluster of the user's own, for which the sandbox stands in", (s) => {
    const cache = mkdtempSync(join(tmpdir(), "quorate-demo-"));
    s.atEnd(() => rmSync(cache, { recursive: true }));
    const options = { cwd: join(__dirname, "..", ".."), env: { ...sandboxEnvironment(), XDG_CACHE_HOME: cache } };
    const start = (context: string) => run(["npx", "ts-node", "sandbox/demo/main.ts", "--context", context], options);

    it("names the contexts that exist when given another", () =>
        assert.rejects(start("nowhere"), /--context is "nowhere", which your kubeconfig lacks\. Use one of: \w/));

    it("deploys the dev stack, uses it with the three clients, and stops as it says", async () => {
        assert.equal(await s.kubectl.run(["get", "namespace", "quorate-dev", "--ignore-not-found"]), "");
        s.namespaces.push("quorate-dev");
        const output = await start((await s.kubectl.run(["config", "current-context"])).trim());
        assert.equal(output.match(/^ {2}ok {2}/gm).length, 3);
        const [, setUp, stop] = /To look around:\n\s+(.+)\n[^]*To stop:\n\s+(.+)/.exec(output);
        await run(["sh", "-c", `${setUp} && ${stop} --yes`], options);
        assert.deepEqual(await s.kubectl.in("quorate-dev").list("statefulsets"), []);
    });
});
