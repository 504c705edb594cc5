import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority } from "../../agent/adapters/signing";
import { waitFor } from "../../sandbox/support/wait";
import { addClaim } from "./support/claims";
import { Etcd } from "./support/etcd";
import { Mysql, smallMysql } from "./support/mysql";
import { scenario } from "./support/scenario";

scenario("failed-updates", "a first update that fails", (s) => {
    const { namespace } = s;

    it("names a wrong image as the cause, and is repaired by a corrected update", async () => {
        const project = s.project();
        const program = ({ quorate }, { namespace, image, smallMysql }) => {
            new quorate.EtcdCluster("db", { namespace, image });
            new quorate.MysqlCluster("shop", { namespace, image, replicas: 1, ...smallMysql });
        };
        const output = await project
            .write(program, { namespace, smallMysql, image: "example.invalid/none:1" })
            .failingUp();
        assert.match(output, /db-\d: cannot pull the image example\.invalid\/none:1/);
        assert.match(output, /shop-mysql-0: cannot pull the image example\.invalid\/none:1/);

        await project.write(program, { namespace, smallMysql, image: undefined }).up();
        assert.equal(await new Etcd(s.kubectl, "db").client(["put", "/a", "1"]), "OK");
        assert.equal(await new Mysql(s.kubectl, "shop").on("shop-mysql-0", "SELECT @@read_only"), "0");
        await project.destroy();
    });

    it("names a missing CA before anything is bootstrapped, and is repaired once the Secret is there", async () => {
        const project = s.project().component("EtcdCluster", "own", { namespace, tls: { caSecretName: "our-ca" } });
        assert.match(await project.failingUp(), /tls\.caSecretName is "our-ca", but it does not exist/);
        assert.deepEqual(await new Etcd(s.kubectl, "own").names(), ["own-0"]);

        const { certificate, key } = await createAuthority();
        const stringData = { "tls.crt": certificate, "tls.key": key };
        await s.kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "our-ca" }, stringData });
        await project.up();
        assert.equal((await s.kubectl.secret("own-client-tls"))["ca.crt"], certificate);
        await project.destroy();
    });

    it("names a storage class that does not exist, and is repaired although no pod ever started", async () => {
        const project = s.project();
        const wrong = { namespace, timeoutSeconds: 10, storage: { className: "missing" } };
        assert.match(
            await project.component("EtcdCluster", "store", wrong).failingUp(),
            /waiting for store-0 .*storageclass.storage.k8s.io "missing" not found/s,
        );

        await project.component("EtcdCluster", "store", { namespace, storage: { retain: false } }).up();
        assert.equal(await new Etcd(s.kubectl, "store").client(["put", "/a", "1"]), "OK");
        await project.expectNoDiff();

        await project.destroy();
        await waitFor(
            "the claims to go, since retain is false",
            30,
            async () => (await s.kubectl.list("pvc", "quorate/cluster=store")).length === 0,
        );
    });

    it("refuses data that Quorate did not write, and leaves it untouched", async () => {
        const volume = await addClaim(s.kubectl, "data-old-mysql-0", "20Gi");
        writeFileSync(join(volume, "ibdata1"), "precious");

        const output = await s
            .project()
            .component("MysqlCluster", "old", { namespace, ...smallMysql })
            .failingUp();
        assert.match(output, /The volume of old-mysql-0 holds files that Quorate did not write \(ibdata1\)/);
        assert.deepEqual(readdirSync(volume).sort(), ["ibdata1", "lost+found"]);
        assert.equal(readFileSync(join(volume, "ibdata1"), "utf8"), "precious");
        assert.deepEqual(await new Mysql(s.kubectl, "old").events("Founded"), []);
    });
});
