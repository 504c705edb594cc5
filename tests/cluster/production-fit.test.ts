import assert from "node:assert/strict";
import { IMAGES } from "../../sandbox";
import { Backups } from "../../sandbox/clients/backups";
import { etcdctl } from "../../sandbox/clients/etcdctl";
import type { Kubectl } from "../../sandbox/clients/kubectl";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { idle, startPod } from "../../sandbox/clients/pod";
import { startMirror } from "../../sandbox/mirror";
import { enforceNetworkPolicies } from "../../sandbox/network-policies";
import { OTHER_DOMAIN } from "../../sandbox/node/addresses";
import { controlPlaneAddress, inOtherDomain } from "../../sandbox/node/network";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { startS3 } from "./support/s3";
import { scenario } from "./support/scenario";

/** Whether each of the addresses accepts a connection from the container. */
async function reaches(kubectl: Kubectl, pod: string, container: string, addresses: string[]) {
    const script = (addresses) =>
        Promise.all(
            addresses.map((address) => {
                const [host, port] = address.split(":");
                const socket = process.getBuiltinModule("net").connect({ host, port, timeout: 2500 });
                return new Promise((resolve) =>
                    socket.on("connect", () => resolve(true)).on("timeout", () => resolve(false)),
                );
            }),
        ).then((results) => (console.log(JSON.stringify(results)), process.exit(0)));
    return JSON.parse(
        await kubectl.run([
            "exec",
            pod,
            "-c",
            container,
            "--",
            "node",
            "-e",
            `(${script})(${JSON.stringify(addresses)})`,
        ]),
    );
}

scenario("fit", "a locked-down cluster with a mirror and a domain of its own", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const web = kubectl.in(`${namespace}-web`);
    const [etcd, mysql] = [new Etcd(kubectl, "db"), new Mysql(kubectl, "shop")];
    const addressOf = async (home: Kubectl, pod: string) => (await home.pod(pod)).status.podIP;
    const controlPlane = controlPlaneAddress();
    let common: any = {
        namespace,
        clusterDomain: OTHER_DOMAIN,
        tls: { extraNames: [controlPlane] },
        networkPolicy: {
            // The writers run on the control plane, and an outside client comes by way of it.
            clients: [{ namespace: web.namespace, podLabels: { app: "web" } }, { cidr: `${controlPlane}/32` }],
            scrapers: [{ podLabels: { app: "scraper" } }],
            apiServerCidrs: [`${controlPlane}/32`],
        },
    };
    const change = (more: object) =>
        project.write(
            ({ quorate }, { common, mysql, resolver }) => {
                // The pods of such a cluster know no other domain.
                const resolve = ({ props, opts }) => {
                    const spec = props.spec?.template?.spec ?? props.spec?.jobTemplate?.spec.template.spec;
                    if (spec) Object.assign(spec, resolver);
                    return { props, opts };
                };
                new quorate.EtcdCluster("db", common, { transforms: [resolve] });
                new quorate.MysqlCluster("shop", { ...common, ...mysql }, { transforms: [resolve] });
            },
            {
                common: (common = { ...common, ...more }),
                mysql: {
                    ...smallMysql,
                    ...shop,
                    users: { app: { ...shop.users.app, secretNamespaces: [web.namespace] } },
                },
                resolver: inOtherDomain(namespace),
            },
        );

    it("comes up where all traffic is denied by default, with every image from the mirror", async () => {
        s.atEnd(await enforceNetworkPolicies());
        await s.addNamespace(web.namespace);
        const { mirror, stop } = await startMirror(kubectl, "pull");
        s.atEnd(stop);
        const spec = {
            podSelector: { matchExpressions: [{ key: "app", operator: "DoesNotExist" }] },
            policyTypes: ["Ingress", "Egress"],
        };
        await kubectl.apply({
            apiVersion: "networking.k8s.io/v1",
            kind: "NetworkPolicy",
            metadata: { name: "deny" },
            spec,
        });
        const backup = { s3: await (await startS3(s)).argumentFor(kubectl) };
        await change({ registry: { mirror, pullSecretNames: ["pull"] }, backup }).up();
        assert.ok(await new Backups(kubectl, "db").take());
        await waitFor(
            "logs to be shipped",
            60,
            async () => "logsThrough" in (await new Backups(kubectl, "shop-mysql").status()),
        );

        const workloads = await kubectl.run([
            "get",
            "pods,cronjobs",
            "-o",
            "jsonpath={..spec.containers[*].image} {..spec.initContainers[*].image}",
        ]);
        const expected = [IMAGES.etcd37, IMAGES.mysql84, IMAGES.node].map((image) => image.replace(/^[^/]+/, mirror));
        assert.deepEqual([...new Set(workloads.trim().split(/\s+/))].sort(), expected.sort());
        assert.match(
            await kubectl.run(["get", "events", "--field-selector=reason=Pulled"]),
            /Successfully pulled image "mirror\.test/,
        );
    });

    it("lets in the named clients and scrapers, each on its own ports, and nobody else", async () => {
        const probes = [
            [web, "web"],
            [web, "other"],
            [kubectl, "web"],
            [kubectl, "scraper"],
        ] as const;
        await Promise.all(probes.map(([home, name]) => startPod(home, { name, image: IMAGES.node, command: idle })));
        const [db, sql] = [await addressOf(kubectl, "db-0"), await addressOf(kubectl, "shop-mysql-0")];
        const clientPorts = [`db-client.${namespace}.svc:2379`, `shop-mysql-master.${namespace}.svc:3306`];
        const metricsPorts = [`${db}:2381`, `${db}:9782`, `${sql}:9125`];
        const all = [...clientPorts, ...metricsPorts, `${db}:2380`, `${db}:9781`, `${sql}:9781`, `${sql}:9780`];
        const open = await Promise.all(
            probes.map(async ([home, name]) => {
                const results = await reaches(home, name, "client", all);
                return all.filter((_, index) => results[index]);
            }),
        );
        assert.deepEqual(open, [clientPorts, [], [], metricsPorts]);
    });

    it("keeps members from reaching anything but each other, DNS and the API server", async () => {
        const s3 = `s3.${namespace}-s3.svc:8443`;
        const targets = [
            `${await addressOf(kubectl, "db-1")}:2380`,
            "kubernetes.default.svc:443",
            s3,
            `${await addressOf(kubectl, "shop-mysql-0")}:3306`,
        ];
        assert.deepEqual(await reaches(kubectl, "db-0", "agent", targets), [true, true, false, false]);
        assert.deepEqual(await reaches(web, "other", "client", [s3]), [true]);
    });

    it("has certificates for the full names in its own domain, and not in the usual one", async () => {
        const get = async (domain: string) =>
            etcdctl(`https://db-client.${namespace}.svc.${domain}:2379`, await etcd.clientTls(), [
                "get",
                "a",
                "--command-timeout=2s",
            ]);
        assert.equal(await get(OTHER_DOMAIN), "");
        await assert.rejects(get("cluster.local"), /certificate is valid for/);
        const client = await MysqlClient.start(web, "web", "shop-mysql-user-app");
        assert.equal(
            await client.query("SELECT 1", { host: `shop-mysql-master.${namespace}.svc.${OTHER_DOMAIN}` }),
            "1",
        );
    });

    it("exposes its Services in place, and serves a client that comes by an extra name", async () => {
        const services = () =>
            Promise.all(["db-client", "shop-mysql-master"].map((name) => kubectl.get<any>("service", name)));
        const [before, pods] = [await services(), await etcd.incarnations()];
        await change({ service: { type: "LoadBalancer", annotations: { "example.com/internal": "true" } } }).up();
        const after = await services();
        for (const [index, { metadata, spec }] of after.entries()) {
            assert.deepEqual(
                [metadata.uid, spec.clusterIP],
                [before[index].metadata.uid, before[index].spec.clusterIP],
            );
            assert.deepEqual([spec.type, metadata.annotations["example.com/internal"]], ["LoadBalancer", "true"]);
        }
        const outside = `https://${controlPlane}:${after[0].spec.ports[0].nodePort}`;
        assert.equal(await etcdctl(outside, await etcd.clientTls(), ["put", "a", "1"]), "OK\n");
        assert.deepEqual(await etcd.incarnations(), pods);
        await project.expectNoDiff();
    });

    for (const cluster of [etcd, mysql]) {
        it(`transfers the leadership of ${cluster.cluster} before an eviction, and refuses a second eviction meanwhile`, async () => {
            const evict = (name: string) =>
                kubectl.run(
                    ["create", "--raw", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, "-f", "-"],
                    JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } }),
                );
            const [leader, [follower]] = [await cluster.leader(), await cluster.followers()];
            await underLoad(cluster, async () => {
                await evict(leader);
                await assert.rejects(evict(follower), /would violate the pod's disruption budget/);
                await cluster.leader(leader);
                await cluster.whole();
            });
            assert.match(
                (await cluster.events("HandedOver")).join("\n"),
                new RegExp(`^${leader} (transferred|made) [^\n]*$`),
            );
        });
    }
});
