import assert from "node:assert/strict";
import { Backups } from "../../sandbox/clients/backups";
import { applyDefinitions } from "../../sandbox/clients/definitions";
import { Prometheus } from "../../sandbox/clients/prometheus";
import { findPod, freezePod, thawPod } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { withBoth } from "./support/both";
import { addClaim } from "./support/claims";
import { Etcd } from "./support/etcd";
import { underLoad } from "./support/load";
import { Mysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("monitoring", "both engines under a real Prometheus", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const [etcd, mysql] = [new Etcd(kubectl, "db"), new Mysql(kubectl, "shop")];
    let prometheus: Prometheus;
    const values = async (query: string) => (await prometheus.query(query)).map(({ value }) => Number(value[1]));
    const alerts = async () =>
        (await prometheus.query("ALERTS")).map(({ metric }) => `${metric.quorate_cluster} ${metric.alertname}`).sort();
    const becomes = (read: () => Promise<unknown>, expected: unknown) =>
        waitFor(JSON.stringify(expected), 60, async () => (assert.deepEqual(await read(), expected), true));

    it("has PodMonitors and PrometheusRules that the real CRDs keep whole", async () => {
        await applyDefinitions(kubectl, "prometheus-operator");
        await addClaim(kubectl, "backups");
        const backup = { volumeClaimName: "backups", schedule: "@yearly", verify: true };
        await withBoth(project, {
            namespace,
            backup,
            monitoring: { labels: { release: "main" }, intervalSeconds: 2 },
        }).up();
        const { deployment } = JSON.parse(await project.run("stack", "export"));
        const custom = deployment.resources.filter(({ type }) => type.includes("monitoring.coreos.com"));
        assert.equal(custom.length, 4);
        for (const { inputs } of custom)
            assert.deepEqual((await kubectl.get<any>(inputs.kind, inputs.metadata.name)).spec, inputs.spec);
    });

    it("scrapes every member, and finds one leader and three that serve", async () => {
        prometheus = await Prometheus.start(kubectl, "release=main");
        await becomes(() => values("up"), Array(9).fill(1));
        assert.deepEqual(await values("sum by (quorate_cluster) (quorate_member_serving)"), [3, 3]);
        const leaders = (await prometheus.query("quorate_member_leader == 1")).map(({ metric }) => metric.pod);
        assert.deepEqual(leaders.sort(), [await etcd.leader(), await mysql.leader()]);
        assert.deepEqual(await values('mysql_up{instance=~".*:9125"}'), [1, 1, 1]);
    });

    it("finds every series that an alert or a panel names, and gets data for every panel", async () => {
        const backUp = () => Promise.all(["db", "shop-mysql"].map((cluster) => new Backups(kubectl, cluster).take()));
        await underLoad(etcd, () => underLoad(mysql, backUp));
        const rules = (await kubectl.list<any>("prometheusrules")).flatMap(({ spec }) => spec.groups[0].rules);
        const dashboards = (await kubectl.list<any>("configmaps", "grafana_dashboard=1")).map(({ data }) =>
            JSON.parse(Object.values<string>(data)[0]),
        );
        assert.equal(dashboards.length, 2);
        const panels = dashboards.flatMap(({ panels }) =>
            panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
        );
        const named = new Set(
            [...rules.map(({ expr }) => expr), ...panels].flatMap((query) => query.match(/\w+\{[^}]*\}/g)),
        );
        assert.ok(named.size > 30);
        const empty = [];
        for (const query of [...named, ...panels.map((query) => query.replaceAll("$__rate_interval", "5m"))])
            if ((await values(query)).filter(Number.isFinite).length === 0) empty.push(query);
        assert.deepEqual(empty, []);
        assert.equal((await values('quorate_certificate_expiry_timestamp_seconds{secret="db-client-tls"}')).length, 1);
        const { groups } = await prometheus.get<any>("rules");
        assert.deepEqual(
            groups.flatMap(({ rules }) => rules.map(({ health }) => health)),
            rules.map(() => "ok"),
        );
    });

    it("raises no alert while all is well, and the right ones when members go", async () => {
        await becomes(alerts, []);
        const names = [...(await etcd.followers()), (await mysql.followers())[0]];
        const frozen = await Promise.all(names.map((name) => findPod(namespace, name)));
        s.atEnd(() => frozen.forEach(thawPod));
        await Promise.all(frozen.map(freezePod));
        await becomes(alerts, [
            "db QuorateMemberDown",
            "db QuorateNoPrimary",
            "db QuorateQuorumLost",
            "shop-mysql QuorateMemberDown",
        ]);
        frozen.forEach(thawPod);
        await becomes(alerts, []);
        await project.expectNoDiff();
    });
});
