import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { EtcdCluster, MysqlCluster } from "../../components";
import { repository } from "../../sandbox/paths";
import { backup, render } from "./support/production";
import type { Run } from "./support/program";

describe("monitoring", () => {
    const kindsIn = (run: Run) =>
        run.resources
            .filter(({ name }) => /-(monitoring|dashboard)$/.test(name))
            .map(({ kind }) => kind)
            .sort();

    it("creates only what is asked for", async () => {
        const wishes = [undefined, { enabled: false }, {}, { podMonitor: false, alerts: false }];
        const made = [];
        for (const monitoring of wishes) made.push(kindsIn(await render(EtcdCluster, { monitoring })));
        assert.deepEqual(made, [[], [], ["ConfigMap", "PodMonitor", "PrometheusRule"], ["ConfigMap"]]);
    });

    it("links each alert to its own section of the manual, which has no other", async () => {
        const monitoring = { docsUrl: "https://wiki.example.com/docs/" };
        const replicateFrom = { host: "old", credentialsSecretName: "old" };
        const runs = [
            await render(EtcdCluster, { monitoring }),
            await render(MysqlCluster, { monitoring, backup, replicateFrom, proxy: {} }),
        ];
        const rules = runs.flatMap((run) => run.one("PrometheusRule").inputs.spec.groups[0].rules);
        for (const { alert, annotations } of rules)
            assert.equal(annotations.runbook_url, `https://wiki.example.com/docs/monitoring.md#${alert.toLowerCase()}`);
        const sections = readFileSync(join(repository, "docs", "monitoring.md"), "utf8").match(
            /(?<=^### )Quorate\w+$/gm,
        );
        assert.deepEqual(sections.sort(), [...new Set(rules.map(({ alert }) => alert))].sort());
    });
});
