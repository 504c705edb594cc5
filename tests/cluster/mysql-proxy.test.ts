import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { applyDefinitions } from "../../sandbox/clients/definitions";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { Prometheus } from "../../sandbox/clients/prometheus";
import { findPod, freezePod, killContainer, powerOff, stopApiServer, suspendContainer } from "../../sandbox/faults";
import { enforceNetworkPolicies } from "../../sandbox/network-policies";
import { WORKERS } from "../../sandbox/node/addresses";
import { waitFor } from "../../sandbox/support/wait";
import { ownVolumes, Quorate } from "./support/command";
import { during } from "./support/faults";
import { underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { connects, startProbe } from "./support/probes";
import { scenario } from "./support/scenario";

scenario("mysql-proxy", "MySQL behind its proxies", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const mysql = new Mysql(kubectl, "shop");
    const quorate = new Quorate(s);
    // Each write shows whether a new connection is served.
    mysql.manner = { redial: true };
    const proxies = ["shop-mysql-proxy-0", "shop-mysql-proxy-1"];
    const common = {
        namespace,
        ...smallMysql,
        ...shop,
        ...ownVolumes("network"),
        scheduling: { requireSeparateNodes: true },
    };
    const deploy = (more: object) => project.component("MysqlCluster", "shop", { ...common, proxy: {}, ...more }).up();
    const find = (pod: string) => findPod(namespace, pod);
    const readHost = `shop-mysql-replicas.${namespace}.svc`;
    let client: MysqlClient;

    const inService = (expected: string[], seconds: number) =>
        waitFor(`the Services to lead to ${expected}`, seconds, async () => {
            assert.deepEqual([await mysql.behind("master"), await mysql.behind("replicas")], [expected, expected]);
            return true;
        });

    /** Resolves once the statement runs on the primary. Its own result is in the object. */
    async function longStatement(seconds: number) {
        const [primary, result] = [await mysql.leader(), client.query(`SELECT SLEEP(${seconds})`).catch(String)];
        await waitFor("the statement to run", 20, async () =>
            /SLEEP\(/.test(await mysql.on(primary, "SHOW PROCESSLIST")),
        );
        return { result };
    }

    it("are turned on with no restart, no failed write and the same hosts", async () => {
        await deploy({ proxy: { enabled: false } });
        const [before, outputs] = [await mysql.incarnations(), await project.outputs()];
        const { errors } = await underLoad(mysql, () => deploy({}));
        assert.deepEqual([errors, await mysql.incarnations(), await project.outputs()], [[], before, outputs]);
        await inService(proxies, 0);
        assert.deepEqual(await mysql.events("ProxyUnreachable"), []);
        await project.expectNoDiff();
    });

    it("lead writers to the primary and readers to each replica, which show their own certificates", async () => {
        client = await MysqlClient.start(kubectl, "client", "shop-mysql-user-app");
        assert.equal(await client.query("SELECT @@hostname"), await mysql.leader());
        const readers = new Set<string>();
        for (let attempt = 0; attempt < 12; attempt++)
            readers.add(await client.query("SELECT @@hostname", { host: readHost }));
        assert.deepEqual([...readers].sort(), await mysql.followers());
    });

    it("refuse no connection in a switchover, nor as the primary's pod restarts", async () => {
        const [first, before] = [await mysql.leader(), await mysql.incarnations()];
        const { errors } = await underLoad(mysql, async () => {
            await quorate.run("switchover", "shop");
            assert.notEqual(await client.query("SELECT @@hostname"), first);
            await quorate.run("restart", "shop", await mysql.leader());
        });
        assert.deepEqual(errors, []);
        assert.notDeepEqual(await mysql.incarnations(), before);
        await mysql.whole();
    });

    it("keep their clients when their own sidecars and the primary's are killed", async () => {
        const { result } = await longStatement(8);
        for (const pod of [await mysql.leader(), ...proxies]) killContainer(await find(pod), "agent");
        assert.equal(await result, "0");
        await mysql.whole();
        await inService(proxies, 30);
    });

    it("follow a failover with the API server down, and never go back to a primary that thaws", async () => {
        const old = await find(await mysql.leader());
        await underLoad(mysql, async (writer) => {
            const away = async () => {
                await stopApiServer();
                await freezePod(old);
            };
            await during(away, async () => {
                await sleep(1000);
                await writer.advances(20);
            });
            await mysql.says(old.name, /^replica$/, 120);
            await mysql.whole();
        });
        // The thawed primary believes in its role for seconds.
        const log = await kubectl.run(["logs", proxies[0], "-c", "agent"]);
        const primaries = [...log.matchAll(/writes go to (\S+),/g)].map(([, member]) => member);
        assert.deepEqual(
            primaries.filter((each, index) => each !== primaries[index - 1]),
            [old.name, await mysql.leader()],
        );
    });

    it("close a connection that they have held for 15 s", async () => {
        const replicas = await Promise.all((await mysql.followers()).map(find));
        const holds = async (proxy: string) =>
            /writes are held/.test(await kubectl.run(["logs", proxy, "-c", "agent", "--tail=1"]));
        await during(
            () => Promise.all(replicas.map(freezePod)),
            async () => {
                for (const proxy of proxies) await waitFor(`${proxy} to have no primary`, 30, () => holds(proxy));
                const began = performance.now();
                await assert.rejects(client.query("SELECT 1", { options: ["--connect-timeout=60"] }), /ERROR 2013/);
                const seconds = (performance.now() - began) / 1000;
                assert.ok(seconds > 13 && seconds < 60, `It was closed after ${seconds} s.`);
            },
        );
        await mysql.whole();
        await inService(proxies, 30);
    });

    it("route again after HAProxy is killed, and leave the Services while a sidecar hangs", async () => {
        await underLoad(mysql, async (writer) => {
            killContainer(await find(proxies[0]), "haproxy");
            await waitFor(
                "HAProxy to restart",
                30,
                async () => (await kubectl.pod(proxies[0])).status.containerStatuses[0].restartCount > 0,
            );
            await inService(proxies, 30);
            const resume = suspendContainer(await find(proxies[1]), "agent");
            try {
                await inService([proxies[0]], 8);
                await writer.advances();
                const status = await quorate.becomes("shop", "degraded");
                assert.match(status.problems[0].text, /^The proxy shop-mysql-proxy-1 takes no clients/);
            } finally {
                resume();
            }
            await inService(proxies, 30);
        });
    });

    it("let in only the clients and scrapers of the network policy, and raise no alert", async () => {
        const stopEnforcing = await enforceNetworkPolicies();
        await applyDefinitions(kubectl, "prometheus-operator");
        const only = (app: string) => [{ podLabels: { app } }];
        const networkPolicy = { clients: only("client"), scrapers: only("prometheus") };
        await deploy({ networkPolicy, monitoring: { intervalSeconds: 1 } });
        // New pods have new connections, to which the policies apply.
        await mysql.delete(...proxies);
        await waitFor("a client to be served", 60, async () => (await client.query("SELECT 1")) === "1");
        const stranger = await startProbe(kubectl, { name: "stranger" });
        const [proxy, member] = [await find(proxies[0]), await find("shop-mysql-0")];
        for (const [{ addresses }, port] of [
            [proxy, 3306],
            [proxy, 3307],
            [proxy, 8404],
            [member, 9784],
        ] as const)
            assert.equal(await connects(stranger, addresses[0], port), false, `port ${port} is open`);

        const prometheus = await Prometheus.start(kubectl, "");
        const servers = 'haproxy_backend_active_servers{quorate_cluster="shop-mysql",proxy="writes"}';
        await waitFor("both proxies to be scraped", 60, async () => {
            assert.deepEqual(
                (await prometheus.query(servers)).map(({ value }) => value[1]),
                ["1", "1"],
            );
            assert.deepEqual(await prometheus.query('ALERTS{alertname=~".*Proxy.*"}'), []);
            return true;
        });
        await kubectl.run(["delete", "pod", "stranger", "prometheus", "--now"]);
        await stopEnforcing();
    });

    it("stop in hibernation, and serve as soon as the cluster has woken", async () => {
        await deploy({ hibernate: true });
        await waitFor(
            "the proxies to stop",
            30,
            async () => (await kubectl.list("pods", "quorate/proxy")).length === 0,
        );
        await deploy({});
        assert.equal(await client.query("SELECT @@hostname"), await mysql.leader());
        await project.expectNoDiff();
    });

    it("are turned off with no restart, and leave nothing behind", async () => {
        const before = await mysql.incarnations();
        const { errors } = await underLoad(mysql, () => deploy({ proxy: { enabled: false } }));
        assert.deepEqual([errors, await mysql.incarnations()], [[], before]);
        assert.deepEqual(await mysql.behind("master"), [await mysql.leader()]);
        const kinds = "statefulsets,poddisruptionbudgets,serviceaccounts,roles,configmaps";
        assert.doesNotMatch(await kubectl.run(["get", kinds, "-o", "name"]), /proxy/);
    });

    it("lose the proxy of a node that dies with the primary, and get another", async () => {
        await waitFor(
            "the old proxies to stop",
            30,
            async () => (await kubectl.list("pods", "quorate/proxy")).length === 0,
        );
        await deploy({});
        const { node } = await find(proxies[0]);
        const member = (await mysql.pods()).find(({ spec }) => spec.nodeName === node).metadata.name;
        await deploy({ preferredPrimary: Number(member.at(-1)) });
        const loseNode = async (writer) => {
            await powerOff(node);
            // Kubernetes itself takes 50 s.
            await inService([proxies[1]], 15);
            await writer.advances(10);
            await inService(proxies, 120);
        };
        await underLoad(mysql, loseNode, member);
        assert.ok(WORKERS.filter((worker) => worker !== node).includes((await find(proxies[0])).node));
        assert.equal((await mysql.events("ProxyReplaced")).length, 1);
    });
});
