import assert from "node:assert/strict";
import { EtcdCluster, MysqlCluster } from "../../components";
import { egressTo } from "../../components/features/network-policy/policies";
import { backup, render } from "./support/production";

describe("network policies", () => {
    const portsOf = (rules) => rules.map(({ ports }) => ports?.map(({ port }) => port).join());

    it("let in no client and no scraper until one is named", async () => {
        const { ingress } = (await render(EtcdCluster, { networkPolicy: {} })).one("NetworkPolicy", "main-members")
            .inputs.spec;
        assert.deepEqual(
            ingress.map(({ from }) => from.map(({ podSelector }) => podSelector.matchLabels)),
            [[{ "quorate/cluster": "main" }, { "quorate/agent": "main" }]],
        );
    });

    it("open the store to the agent's pods alone, before any of them runs", async () => {
        const run = await render(MysqlCluster, { networkPolicy: {}, backup });
        const [members, agents] = ["members", "agents"].map((pods) => run.one("NetworkPolicy", `main-mysql-${pods}`));
        assert.deepEqual(portsOf(agents.inputs.spec.egress), [...portsOf(members.inputs.spec.egress), "9000"]);
        for (const first of [run.one("Job", "main-mysql-check"), run.one("StatefulSet")])
            assert.ok(first.dependencies.includes(agents.urn));
    });

    it("let MySQL's members reach its own discovery etcd", async () => {
        const run = await render(MysqlCluster, {
            networkPolicy: { clients: [{ namespace: "web" }] },
            discovery: { enabled: true },
        });
        const [web, members] = run.one("NetworkPolicy", "main-discovery-members").inputs.spec.ingress[1].from;
        assert.deepEqual(web, { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "web" } } });
        assert.deepEqual(
            members.podSelector.matchLabels,
            run.one("StatefulSet", "main-mysql").inputs.spec.selector.matchLabels,
        );
    });

    it("come as near to a URL as they can", () => {
        const inNamespace = (name) => ({
            to: [{ namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } } }],
        });
        const onPort = (port) => ({ ports: [{ protocol: "TCP", port }] });
        const urls = [
            "https://s3.example.com",
            "http://minio:9000",
            "http://a.b.store.svc.cluster.local",
            "http://[fd00::1]:81",
        ];
        assert.deepEqual(JSON.parse(JSON.stringify(urls.map((url) => egressTo(url, "db")))), [
            onPort(443),
            inNamespace("db"),
            inNamespace("store"),
            { to: [{ ipBlock: { cidr: "fd00::1/128" } }], ...onPort(81) },
        ]);
    });
});
