// No etcd operator runs on current Kubernetes, so the test writes the status that one would.
import assert from "node:assert/strict";
import { waitFor } from "../../sandbox/support/wait";
import { vaultEtcdGolden } from "../golden/vault-etcd";
import { assertStored } from "./support/golden";
import { scenario } from "./support/scenario";

const group = "etcd.database.coreos.com";
const definition = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `etcdclusters.${group}` },
    spec: {
        group,
        scope: "Namespaced",
        names: { kind: "EtcdCluster", plural: "etcdclusters" },
        versions: [
            {
                name: "v1beta2",
                served: true,
                storage: true,
                schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
            },
        ],
    },
};

scenario("operator", "the operator backend", (s) => {
    const { kubectl, namespace } = s;
    const project = s.project();
    const golden = vaultEtcdGolden("example", namespace);
    const withArgs = (more: object) =>
        project.component("VaultEtcd", "example", { namespace, backend: "operator", ...more });
    const report = (change: object) =>
        kubectl.run([
            "patch",
            "etcdcluster",
            "example-etcd",
            "--type=merge",
            "--field-manager=etcd-operator",
            "-p",
            JSON.stringify(change),
        ]);
    const waitsFor = (text: RegExp) =>
        waitFor(`the update to wait for ${text}`, 60, async () =>
            text.test(await kubectl.run(["logs", "job/example-etcd-update"])),
        );

    it("emits upstream's resource after its certificates, and waits until every member is ready", async () => {
        await kubectl.apply(definition);
        s.atEnd(() => kubectl.run(["delete", "crd", definition.metadata.name]));
        const update = await withArgs({}).startUp();
        await waitsFor(/the operator to reconcile the resource/);
        await assertStored(kubectl, golden.operatorResource);
        for (const { name, keys } of golden.secrets)
            assert.deepEqual(Object.keys(await kubectl.secret(name)).sort(), keys.toSorted());
        assert.equal(await kubectl.run(["get", "services,statefulsets", "-o", "name"]), "");

        // The operator stores its defaults in the spec too.
        await report({
            spec: { version: "3.2.13" },
            status: { phase: "Running", members: { ready: ["a", "b"], unready: ["c"] } },
        });
        await waitsFor(/c to be ready/);
        await report({ status: { currentVersion: "3.2.13", members: { ready: ["a", "b", "c"], unready: null } } });
        assert.ok((await update.result).ok, update.output());
        await project.expectNoDiff();
    });

    it("renews the certificates from a CronJob", async () => {
        await kubectl.run(["patch", "secret", "example-etcd-peer-tls", "-p", '{"data":{"peer.crt":null}}']);
        await kubectl.run(["create", "job", "renew", "--from=cronjob/example-etcd-renew"]);
        await kubectl.run(["wait", "job/renew", "--for=condition=Complete", "--timeout=60s"]);
        assert.match((await kubectl.secret("example-etcd-peer-tls"))["peer.crt"], /BEGIN CERTIFICATE/);
    });

    it("waits for a new version, and fails with the operator's reason", async () => {
        const update = withArgs({ version: "3.3.27" }).failingUp();
        await waitsFor(/version 3\.3\.27, where the members run 3\.2\.13/);
        await report({ status: { phase: "Failed", reason: "lost quorum" } });
        assert.match(await update, /The operator has marked the cluster Failed: lost quorum/);
        await project.destroy();
        assert.equal(await kubectl.run(["get", "etcdclusters,secrets,cronjobs", "-o", "name"]), "");
    });
});
