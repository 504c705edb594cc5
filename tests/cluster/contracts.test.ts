import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { Vault } from "../../sandbox/clients/vault";
import { Vitess } from "../../sandbox/clients/vitess";
import { waitFor } from "../../sandbox/support/wait";
import { etcdLockserverGolden } from "../golden/etcd-lockserver";
import { mysqlClusterGolden } from "../golden/mysql-cluster";
import { vaultEtcdGolden } from "../golden/vault-etcd";
import { assertStored, assertSubset } from "./support/golden";
import { smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("contracts", "the upstream projects' names, labels and clients", (s) => {
    const { namespace, kubectl } = s;
    const project = s.project();
    const apps = kubectl.in(`${namespace}-apps`);
    let outputs: any;

    it("come up", async () => {
        await s.addNamespace(apps.namespace);
        const stringData = { ROOT_PASSWORD: "r00t's", USER: "legacy", PASSWORD: "pa ss", DATABASE: "old" };
        await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "mine" }, stringData });
        await project
            .write(
                ({ quorate }, { namespace, secretNamespaces, smallMysql }) => {
                    const topo = new quorate.EtcdLockserver("topo", {
                        namespace,
                        secretNamespaces,
                        vitessCluster: "example",
                        tls: { enabled: true },
                        extraEnv: [{ name: "GOGC", value: "90" }],
                    });
                    const vault = new quorate.VaultEtcd("example", { namespace, secretNamespaces });
                    const users = { app: {} };
                    const shop = new quorate.MysqlCluster("shop", {
                        namespace,
                        ...smallMysql,
                        secretName: "mine",
                        users,
                    });
                    const { storageConfig, clientSecretName, tlsMountPath } = vault;
                    return {
                        topo: {
                            flags: topo.flags,
                            clientSecretName: topo.clientSecretName,
                            lockserver: topo.lockserver,
                        },
                        vault: { storageConfig, clientSecretName, tlsMountPath },
                        rootPassword: shop.rootPassword,
                    };
                },
                { namespace, secretNamespaces: [apps.namespace], smallMysql },
            )
            .up();
        outputs = await project.outputs();
    });

    it("give the lockserver its objects and members, and vtctldclient connects over TLS with its flags", async () => {
        const golden = etcdLockserverGolden("topo", namespace);
        for (const object of golden.objects) await assertStored(kubectl, object);
        for (const { name, labels } of golden.members) assertSubset((await kubectl.pod(name)).metadata.labels, labels);
        assert.deepEqual(outputs.topo.lockserver, golden.lockserver);
        const vitess = await Vitess.start(apps, "vitess", outputs.topo);
        await vitess.createKeyspace("commerce");
        assert.deepEqual(await vitess.keyspaces(), ["commerce"]);
    });

    it("give Vault's etcd its Services, and Secrets with upstream's keys, subjects and names", async () => {
        const golden = vaultEtcdGolden("example", namespace);
        for (const service of golden.services) await assertStored(kubectl, service);
        for (const { name, labels, keys, commonName, dnsNames } of golden.secrets) {
            assert.deepEqual((await kubectl.get<any>("secret", name)).metadata.labels, labels);
            const content = await kubectl.secret(name);
            assert.deepEqual(Object.keys(content).sort(), keys.toSorted());
            const leaf = new X509Certificate(content[keys.find((key) => /(?<!-ca)\.crt$/.test(key))]);
            assert.deepEqual({ ...leaf.toLegacyObject().subject }, { O: "coreos.com", CN: commonName });
            assert.deepEqual(
                leaf.subjectAltName?.split(", ").sort() ?? [],
                dnsNames.map((host) => `DNS:${host}`).sort(),
            );
        }
    });

    it("let two Vault servers in another namespace elect one active server, and the standby take over", async () => {
        const [active, standby] = await Promise.all(
            ["one", "two"].map((name) => Vault.start(apps, name, outputs.vault)),
        );
        const keys = await active.initialise();
        await active.unseal(keys);
        await standby.unseal(keys);
        assert.deepEqual([await active.isActive(), await standby.isActive()], [true, false]);
        // Above etcd's own limit and that of Vault's client.
        const large = "x".repeat(3_000_000);
        await active.write("large", large);
        await active.stop();
        await waitFor("the standby to take over", 60, () => standby.isActive());
        await waitFor("it to serve", 20, async () => (await standby.read("large")) === large);
    });

    it("give MySQL its objects, host names, claims and labels, and accounts from the user's Secret", async () => {
        const golden = mysqlClusterGolden("shop", namespace);
        for (const object of [...golden.objects, golden.budget]) await assertStored(kubectl, object);
        await kubectl.get("pvc", golden.firstClaim);
        const pods = await kubectl.list<any>("pods", "mysql.presslabs.org/cluster=shop");
        for (const { metadata } of pods) assertSubset(metadata.labels, { ...golden.podLabels, healthy: "yes" });
        assert.deepEqual(pods.map(({ metadata }) => metadata.labels.role).sort(), ["master", "replica", "replica"]);

        assert.equal(outputs.rootPassword, "r00t's");
        const client = await MysqlClient.start(kubectl, "client", "shop-mysql-user-app");
        const root = { username: "root", password: "r00t's", host: golden.firstPodHost };
        assert.equal(await client.query("SELECT @@hostname", root), "shop-mysql-0");
        assert.equal(
            await client.query("CREATE TABLE old.t (n INT); SHOW TABLES IN old", {
                username: "legacy",
                password: "pa ss",
            }),
            "t",
        );
        await project.expectNoDiff();
    });
});
