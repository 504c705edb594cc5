import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { scenario } from "./support/scenario";

scenario("read-only", "a preview with a credential that can only read", (s) => {
    const project = s.project();
    const changed = (more: object) =>
        project.component("EtcdCluster", "db", { namespace: s.namespace, replicas: 1, ...more });

    it("shows a change, and refuses a dangerous one", async () => {
        await changed({}).up();
        await s.kubectl.run(["create", "serviceaccount", "reader"]);
        await s.kubectl.run([
            "create",
            "rolebinding",
            "reader",
            "--clusterrole=view",
            `--serviceaccount=${s.namespace}:reader`,
        ]);
        const config = parse(readFileSync(project.env.KUBECONFIG, "utf8"));
        config.users[0].user = { token: (await s.kubectl.run(["create", "token", "reader"])).trim() };
        project.env.KUBECONFIG = join(project.directory, "reader.json");
        writeFileSync(project.env.KUBECONFIG, JSON.stringify(config));

        assert.match(await changed({ triggers: { restart: "1" } }).run("preview"), /StatefulSet db-members update/);
        assert.match(await changed({ storage: { size: "1Gi" } }).refused("preview"), /cannot shrink/);
        assert.match(await changed({ triggers: { restart: "1" } }).failingUp(), /forbidden/);
    });
});
