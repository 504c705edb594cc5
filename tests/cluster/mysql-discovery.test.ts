import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { sandboxEnvironment } from "../../sandbox";
import { findPod, freezePod, killContainer, thawPod } from "../../sandbox/faults";
import { waitFor } from "../../sandbox/support/wait";
import { Etcd } from "./support/etcd";
import { underLoad } from "./support/load";
import { Mysql, shop, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("mysql-discovery", "MySQL's primary and replicas published in etcd", (s) => {
    const project = s.project();
    const mysql = new Mysql(s.kubectl, "shop");
    const etcd = new Etcd(s.kubectl, "shop-discovery");
    const common = { namespace: s.namespace, ...smallMysql };
    const prefix = `/mysql/${s.namespace}/shop/`;

    async function published(under: string) {
        const { kvs = [] } = JSON.parse(await etcd.client(["get", under, "--prefix", "-w", "json"]));
        assert.ok(kvs.every(({ lease }) => lease));
        return Object.fromEntries(
            kvs.map(({ key, value }) => [atob(key).slice(under.length), JSON.parse(atob(value))]),
        );
    }

    async function entriesFollow() {
        await mysql.whole();
        await waitFor("the entries to be right", 40, async () => {
            const primary = await mysql.leader();
            const expected = (await mysql.pods()).map(({ metadata: { name }, status }) => [
                name === primary ? "primary" : `replicas/${name}`,
                {
                    member: name,
                    host: `${name}.mysql.${s.namespace}.svc.cluster.local`,
                    address: status.podIP,
                    port: 3306,
                },
            ]);
            assert.deepEqual(await published(prefix), Object.fromEntries(expected));
            return true;
        });
    }

    it("publishes them in an etcd of the cluster's own", async () => {
        await project.component("MysqlCluster", "shop", { ...common, ...shop, discovery: { enabled: true } }).up();
        assert.deepEqual((await project.outputs<any>()).discovery, {
            endpoints: [etcd.endpoint],
            prefix,
            clientSecretName: "shop-discovery-client-tls",
        });
        await entriesFollow();
    });

    it("shows a watcher the failover", async () => {
        const old = await mysql.leader();
        const tls = [
            "--cacert=/run/quorate/authorities.pem",
            "--cert=/run/quorate/agent.pem",
            "--key=/run/quorate/agent.pem",
        ];
        const watch = ["etcdctl", "--endpoints=https://localhost:2379", ...tls, "watch", `${prefix}primary`, "--rev=1"];
        const watcher = spawn("kubectl", ["-n", s.namespace, "exec", "shop-discovery-0", "--", ...watch], {
            env: { ...process.env, ...sandboxEnvironment() },
        });
        s.atEnd(() => watcher.kill());
        let seen = "";
        watcher.stdout.on("data", (chunk) => (seen += chunk));
        await waitFor("the watcher to see the primary", 20, () => seen.includes(`"member":"${old}"`));

        killContainer(await findPod(s.namespace, old), "mysql");
        const successor = await mysql.leader(old);
        await waitFor("the watcher to see its successor", 20, () => seen.includes(`"member":"${successor}"`));
        await entriesFollow();
    });

    it("serves and switches over while that etcd is down, and publishes again afterwards", async () => {
        const pods = await Promise.all((await etcd.names()).map((member) => findPod(s.namespace, member)));
        s.atEnd(() => pods.forEach(thawPod));
        await Promise.all(pods.map(freezePod));
        await underLoad(mysql, async () => {
            await mysql.delete(await mysql.leader());
            await mysql.whole();
        });
        pods.forEach(thawPod);
        await etcd.whole();
        await entriesFollow();
    });

    it("publishes in an etcd that exists", async () => {
        const discovery = {
            endpoints: [etcd.endpoint],
            clientSecretName: "shop-discovery-client-tls",
            prefix: "/other/",
        };
        await s
            .project()
            .component("MysqlCluster", "other", { ...common, replicas: 1, discovery })
            .up();
        await waitFor("the entry", 20, async () => (await published("/other/")).primary.member === "other-mysql-0");
        assert.deepEqual(await new Etcd(s.kubectl, "other-discovery").names(), []);
    });
});
