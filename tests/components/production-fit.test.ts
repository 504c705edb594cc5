import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { EtcdCluster, EtcdLockserver, KubernetesCluster, MysqlCluster, VaultEtcd } from "../../components";
import { egressTo } from "../../components/network-policy/policies";
import { repository } from "../../sandbox/paths";
import { containersOf, dataComponents, descriptionIn, memberPodIn, namesOf } from "./support/clusters";
import { refuses } from "./support/mistakes";
import { everyPodIn } from "./support/pod-rules";
import { later, type Run, runProgram } from "./support/program";

const backup = {
    schedule: "@daily",
    verify: true,
    s3: { bucket: "bucket", endpoint: "https://s3.example.com:9000", credentialsSecretName: "s3" },
};
const render = (Component, args: object, options?) =>
    runProgram(() => new Component("main", { namespace: "db", ...args }), options);
const imagesIn = (run: Run) =>
    [
        ...new Set(
            everyPodIn(run)
                .flatMap(containersOf)
                .map(({ image }) => image),
        ),
    ].sort();

describe("a registry mirror", () => {
    const registry = { mirror: "example.com:5000/m/", pullSecretNames: ["pull"] };
    const [etcd, mysql, node] = [
        "etcd-development/etcd:v3.7.5",
        "library/mysql:8.4.10",
        "library/node:24.16.0-slim",
    ].map((path) => `example.com:5000/m/${path}`);
    const hosts = [{ ip: "192.0.2.1" }];
    const privateSSHKey = "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA\n-----END OPENSSH PRIVATE KEY-----\n";
    const cases = [
        [
            MysqlCluster,
            { backup, restore: { volumeClaimName: "old" }, discovery: { enabled: true } },
            [etcd, mysql, node],
        ],
        [VaultEtcd, { backup }, [etcd, node]],
        [EtcdCluster, { backend: "operator" }, [node]],
        [KubernetesCluster, { masterList: hosts, nodeList: [{ ip: "192.0.2.2" }], privateSSHKey }, [node]],
    ] as const;
    for (const [Component, args, images] of cases) {
        it(`serves every image of ${Component.name}, and every pod has the pull secret`, async () => {
            const run = await render(Component, { ...args, registry });
            assert.deepEqual(imagesIn(run), images);
            for (const { spec } of everyPodIn(run)) assert.deepEqual(spec.imagePullSecrets, [{ name: "pull" }]);
        });
    }

    it("leaves images that are given in full as they are", async () => {
        const run = await render(EtcdLockserver, {
            image: "a.example/etcd:1",
            registry: { ...registry, agentImage: "b.example/node:2" },
        });
        assert.deepEqual(imagesIn(run), ["a.example/etcd:1", "b.example/node:2"]);
    });
});

describe("the arguments for a production cluster", () => {
    const issuer = { name: "ca" };
    const all = {
        service: { type: "LoadBalancer", annotations: { a: "b" }, loadBalancerSourceRanges: ["192.0.2.0/24"] },
        clusterDomain: "K8s.Example.",
        monitoring: {},
        networkPolicy: {},
        tls: { enabled: true, extraNames: ["DB.example.com", "2001:db8:0::1"] },
    };
    for (const Component of dataComponents) {
        it(`expose one Service of ${Component.name}, name it in the certificate, and restart nothing`, async () => {
            const [plain, run] = [await render(Component, { tls: { enabled: true } }), await render(Component, all)];
            assert.deepEqual(memberPodIn(run), memberPodIn(plain));
            const [{ inputs }, ...others] = run
                .all("Service")
                .filter(({ inputs }) => inputs.spec.type === "LoadBalancer");
            assert.match(inputs.metadata.name, /-(client|master)$/);
            assert.deepEqual(
                [inputs.metadata.annotations.a, inputs.spec.loadBalancerSourceRanges, others],
                ["b", ["192.0.2.0/24"], []],
            );
            const { hosts } = descriptionIn(run).certificates.server;
            for (const host of [`${inputs.metadata.name}.db.svc.k8s.example`, "db.example.com", "2001:db8::1"])
                assert.ok(hosts.includes(host), host);
            assert.doesNotMatch(JSON.stringify(run.resources.map(({ inputs }) => inputs)), /cluster\.local/);
        });
    }

    it("expose MySQL's replicas apart from its primary", async () => {
        const run = await render(MysqlCluster, { readService: { type: "NodePort" } });
        assert.deepEqual(namesOf(run.all("Service").filter(({ inputs }) => inputs.spec.type === "NodePort")), [
            "main-mysql-replicas",
        ]);
    });

    it("show no false replacement of a Service while its type is unknown", async () => {
        const run = await runProgram(() => new EtcdCluster("main", { service: { type: later("NodePort") } }), {
            preview: true,
        });
        assert.equal(run.one("Service", "main-client").inputs.spec.ports[0].port, 2379);
    });

    it("ask the issuer for the server's and each client's certificate, before the members and readable by them", async () => {
        const run = await render(VaultEtcd, {
            tls: { issuer, extraNames: ["192.0.2.1"] },
            auth: { users: { app: {} } },
        });
        const names = ["main-etcd-client-tls", "main-etcd-server-tls", "main-etcd-user-app"];
        assert.deepEqual(namesOf(run.all("Certificate")), names);
        const [client, server, user] = names.map((name) => run.one("Certificate", name).inputs.spec);
        assert.deepEqual(
            [client.commonName, user.commonName, server.ipAddresses],
            ["etcd client", "app", ["192.0.2.1"]],
        );
        assert.ok(server.dnsNames.includes("main-etcd-client.db.svc"));
        const readable = run.one("Role", "main-etcd-member").inputs.rules.flatMap(({ resourceNames }) => resourceNames);
        for (const { urn, inputs } of run.all("Certificate")) {
            assert.ok(readable.includes(inputs.spec.secretName));
            assert.ok(run.one("StatefulSet").dependencies.includes(urn));
        }
    });

    refuses(EtcdCluster, [
        [{ registry: { mirror: "https://example.com" } }, 'registry.mirror is "https://example.com"', /no scheme/],
        [{ service: { type: "Loadbalancer" } }, 'service.type is "Loadbalancer"', /Did you mean LoadBalancer/],
        [
            { service: { loadBalancerSourceRanges: ["10.0.0.0/8"] } },
            "service.loadBalancerSourceRanges is",
            /Set service.type/,
        ],
        [{ clusterDomain: "a b" }, 'clusterDomain is "a b"', /DNS name/],
        [
            { tls: { extraNames: ["db.example.com:2379"] } },
            'tls.extraNames[0] is "db.example.com:2379"',
            /no scheme or port/,
        ],
        [{ tls: { issuer, serverSecretName: "a" } }, 'tls.serverSecretName is "a"', /Keep one/],
        [{ tls: { issuer, lifetimeSeconds: 600 } }, "tls.lifetimeSeconds is 600", /at least 3600/],
        [{ tls: { issuer: {} } }, "tls.issuer.name is missing", /required/],
        [{ networkPolicy: { clients: [{}] } }, "networkPolicy.clients[0] is {}", /Give namespace/],
        [
            { networkPolicy: { clients: [{ podLabels: {} }] } },
            'networkPolicy.clients[0] is {"podLabels":{}}',
            /Give namespace/,
        ],
        [
            { networkPolicy: { scrapers: [{ namespace: "a", cidr: "10.0.0.0/8" }] } },
            "networkPolicy.scrapers[0] is",
            /either cidr/,
        ],
        [{ networkPolicy: { apiServerPorts: [] } }, "networkPolicy.apiServerPorts is []", /at least one/],
        [
            { monitoring: { alertLabels: { "my-team": "a" } } },
            'A key of monitoring.alertLabels is "my-team"',
            /underscores/,
        ],
        [{ backend: "operator", monitoring: {} }, "monitoring is {}", /operator cannot/],
    ]);
    refuses(EtcdLockserver, [
        [{ tls: { issuer } }, "tls.issuer is", /set tls.enabled to true/],
        [{ zone: "a", scheduling: { spreadOverZones: true } }, "scheduling.spreadOverZones is true", /Keep one/],
        [
            { clientService: { clusterIP: "None" }, service: { type: "NodePort" } },
            'service.type is "NodePort"',
            /cannot be exposed/,
        ],
    ]);
});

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
        const runs = [await render(EtcdCluster, { monitoring }), await render(MysqlCluster, { monitoring, backup })];
        const rules = runs.flatMap((run) => run.one("PrometheusRule").inputs.spec.groups[0].rules);
        for (const { alert, annotations } of rules)
            assert.equal(annotations.runbook_url, `https://wiki.example.com/docs/monitoring.md#${alert.toLowerCase()}`);
        const sections = readFileSync(join(repository, "docs", "monitoring.md"), "utf8").match(
            /(?<=^### )Quorate\w+$/gm,
        );
        assert.deepEqual(sections.sort(), [...new Set(rules.map(({ alert }) => alert))].sort());
    });
});
