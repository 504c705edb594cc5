import assert from "node:assert/strict";
import { Members } from "../../sandbox/clients/members";
import { MysqlClient } from "../../sandbox/clients/mysql";
import { Vault } from "../../sandbox/clients/vault";
import { Vitess } from "../../sandbox/clients/vitess";
import { type DevOutputs, useMysql, useVault, useVitess } from "../../sandbox/demo/tour";
import { waitFor } from "../../sandbox/support/wait";
import { etcdctlFrom } from "./support/etcd";
import { scenario } from "./support/scenario";

scenario("dev-stack", "the dev stack with its real clients", (s) => {
    const project = s.project().example("dev", s.namespace);
    const clusters = ["topo", "vault-etcd", "shop-mysql"].map((cluster) => new Members(s.kubectl, cluster));
    let outputs: DevOutputs & { mysql: any };

    /** What the clients stored is read through new pods, with the present outputs and Secrets. */
    async function dataIsServed() {
        const [vault, vitess, mysql] = await Promise.all([
            Vault.start(s.kubectl, "vault", outputs.vault),
            Vitess.start(s.kubectl, "vitess", outputs.lockserver),
            MysqlClient.start(s.kubectl, "mysql", outputs.mysql.users.app.secretName),
        ]);
        await vault.unseal((await s.kubectl.secret("demo-vault-keys")) as any);
        assert.match(await vault.read("demo"), /^written at /);
        assert.deepEqual(await vitess.keyspaces(), ["commerce"]);
        assert.equal(await mysql.query("SELECT COUNT(*) FROM visits"), "1");
        await Promise.all([vault.stop(), vitess.stop()]);
        return mysql;
    }

    for (const stack of ["vitess", "vault", "mysql"]) {
        it(`previews the ${stack} stack`, async () => {
            assert.match(await s.project().example(stack, s.namespace).run("preview"), /StatefulSet .* create/);
        });
    }

    it("comes up, and serves Vault, vtctldclient and the MySQL client at once", async () => {
        await project.up();
        outputs = await project.outputs();
        await Promise.all([
            useVault(s.kubectl, outputs.vault),
            useVitess(s.kubectl, outputs.lockserver),
            useMysql(s.kubectl, outputs.mysql),
        ]);
    });

    it("shows no diff, with or without a refresh", () => project.expectNoDiff());

    it("keeps passwords and keys out of plain state, pod specs and logs", async () => {
        const { rootPassword, users } = outputs.mysql;
        const replication = JSON.parse((await s.kubectl.secret("shop-mysql-passwords"))["passwords.json"]).replication;
        const key = (await s.kubectl.secret("vault-etcd-ca"))["ca.key"];
        const secrets = [
            rootPassword,
            users.app.password,
            replication,
            key.split("\n")[1],
            Buffer.from(key).toString("base64"),
        ];
        await project.run("refresh", "--yes");
        const places = [
            await project.run("stack", "export"),
            await s.kubectl.run(["get", "pods,statefulsets,jobs,events", "-o", "json"]),
        ];
        for (const pod of await s.kubectl.list<any>("pods"))
            places.push(await s.kubectl.run(["logs", pod.metadata.name, "--all-containers"]));
        for (const secret of secrets)
            assert.ok(secret.length >= 32 && places.every((place) => !place.includes(secret)));
    });

    it("refuses an etcd client without a certificate, and a MySQL client with a wrong password or no TLS", async () => {
        const secret = await s.kubectl.secret(outputs.vault.clientSecretName);
        const tls = {
            ca: secret["etcd-client-ca.crt"],
            cert: secret["etcd-client.crt"],
            key: secret["etcd-client.key"],
        };
        const health = ["endpoint", "health", "--command-timeout=3s"];
        await etcdctlFrom(s.kubectl, outputs.vault.endpoint, tls, health);
        await assert.rejects(
            etcdctlFrom(s.kubectl, outputs.vault.endpoint, { ca: tls.ca }, health),
            /certificate required|broken pipe|connection reset/,
        );

        const mysql = await MysqlClient.start(s.kubectl, "mysql", outputs.mysql.users.app.secretName);
        await assert.rejects(mysql.query("SELECT 1", { password: "wrong" }), /Access denied/);
        await assert.rejects(
            mysql.query("SELECT 1", { options: ["--ssl-mode=DISABLED", "--get-server-public-key"] }),
            /insecure transport/,
        );
        assert.equal(
            await mysql.query("SELECT CURRENT_USER()", { username: "root", password: outputs.mysql.rootPassword }),
            "root@%",
        );
    });

    it("keeps its data when any one pod of each cluster is deleted", async () => {
        await Promise.all(
            clusters.map(async (cluster) => {
                for (const member of await cluster.names()) {
                    await cluster.delete(member);
                    await cluster.whole();
                }
            }),
        );
        await dataIsServed();
    });

    it("is destroyed in order, and keeps its volumes", async () => {
        const lines = (await project.destroy()).split("\n");
        const at = (pattern: RegExp) => {
            const index = lines.findIndex((line) => pattern.test(line));
            assert.notEqual(index, -1, `nothing matches ${pattern}`);
            return index;
        };
        for (const prefix of ["topo-etcd", "vault-etcd", "shop"]) {
            const gone = at(new RegExp(`StatefulSet ${prefix}-members deleted`));
            assert.ok(gone < at(new RegExp(`RoleBinding ${prefix}-member deleting`)));
            assert.ok(gone < at(new RegExp(`Secret ${prefix}-ca deleting`)));
        }
        for (const cluster of clusters) assert.deepEqual(await cluster.names(), []);
        assert.equal(await s.kubectl.run(["get", "statefulsets,jobs,roles,leases,pdb", "-o", "name"]), "");
        const claims = await s.kubectl.list<any>("pvc");
        assert.equal(claims.filter(({ metadata }) => !metadata.name.includes("discovery")).length, 9);
    });

    it("serves the volumes' data after the next up, with new passwords and certificates", async () => {
        const oldPassword = outputs.mysql.users.app.password;
        await project.up();
        outputs = await project.outputs();
        assert.notEqual(outputs.mysql.users.app.password, oldPassword);
        const mysql = await dataIsServed();
        await assert.rejects(mysql.query("SELECT 1", { password: oldPassword }), /Access denied/);
        await waitFor(
            "a replica to serve",
            10,
            async () => (await mysql.query("SELECT COUNT(*) FROM visits", { host: outputs.mysql.readHost })) === "1",
        );
    });
});
