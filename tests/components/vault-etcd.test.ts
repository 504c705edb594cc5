import assert from "node:assert/strict";
import type { EtcdSpec } from "../../agent/contract/etcd";
import { VaultEtcd, type VaultEtcdArgs } from "../../components";
import { vaultEtcdGolden } from "../golden/vault-etcd";
import { specIn, memberPodIn, selects } from "./support/clusters";
import { assertGolden } from "./support/golden";
import { type Run, runProgram } from "./support/program";

const golden = vaultEtcdGolden("example", "default");
const deploy = (args: VaultEtcdArgs = {}): Promise<Run> => runProgram(() => new VaultEtcd("example", args));

function storageOptions(run: Run): Record<string, string> {
    const options = [...run.outputs.values.storageConfig.matchAll(/^ {2}(\w+) = (".*")$/gm)];
    return Object.fromEntries(options.map(([, name, value]) => [name, JSON.parse(value)]));
}

describe("VaultEtcd", () => {
    let run: Run;
    before(async () => (run = await deploy()));

    it("renders upstream's client Service", () => {
        assertGolden(run.one("Service", "example-etcd-client"), golden.services[0]!);
    });

    it("renders upstream's headless Service, and publishes unready members as its annotation once did", () => {
        const upstream = golden.services[1]!;
        const spec = { ...upstream.spec, publishNotReadyAddresses: true };
        assertGolden(run.one("Service", "example-etcd"), { ...upstream, spec });
    });

    for (const { name, namespace, labels, keys, commonName, dnsNames } of golden.secrets) {
        it(`has ${name} filled with upstream's keys, subject and host names`, () => {
            const metadata = { name, namespace, labels };
            assertGolden(run.one("Secret", name), { apiVersion: "v1", kind: "Secret", metadata, type: "Opaque" });

            const { server, peer, clients } = specIn(run).certificates;
            const plan = [server, peer!, ...clients].find(({ secretName }) => secretName === name)!;
            assert.deepEqual(Object.values(plan.keys).toSorted(), keys);
            assert.deepEqual([plan.commonName, plan.organization], [commonName, "coreos.com"]);
            assert.deepEqual(plan.hosts.toSorted(), dnsNames.toSorted());
        });
    }

    it("labels its pods as the etcd operator did", () => {
        assert.ok(selects(golden.services[0]!.spec.selector, memberPodIn(run).metadata.labels));
        assert.deepEqual(specIn(run).memberLabels, { name: "etcd_node" });
    });

    it("owns its Services, Vault's Secrets and an EtcdCluster", () => {
        const secrets = golden.secrets.map(({ name }) => run.one("Secret", name));
        const parents = [run.one("EtcdCluster"), ...run.all("Service"), ...secrets].map(({ parent }) => parent);
        assert.deepEqual(new Set(parents), new Set([run.one("VaultEtcd").urn]));
    });

    it("gives upstream's storage options, with an address that works from any namespace", () => {
        const options = storageOptions(run);
        const address = golden.storage.address.replace(":2379", ".default.svc:2379");
        const { max_send_size, max_receive_size } = options;
        assert.deepEqual(options, { ...golden.storage, address, max_send_size, max_receive_size });
        assert.equal(run.outputs.values.endpoint, address);
        assert.equal(run.outputs.values.clientSecretName, "example-etcd-client-tls");
    });

    it("keeps Vault's message limits in step with the server's, so that large values fit", async () => {
        for (const each of [run, await deploy({ extraFlags: { "max-request-bytes": 3_000_000 } })]) {
            const limit = Number(specIn<EtcdSpec>(each).config["max-request-bytes"]);
            const { max_send_size: send, max_receive_size: receive } = storageOptions(each);
            assert.ok(limit > 2 ** 21 && Number(send) < limit && Number(send) > limit * 0.99, `${send} of ${limit}`);
            assert.ok(Number(receive) >= limit);
        }
    });

    it("expects the certificate wherever it is mounted", async () => {
        const moved = await deploy({ tlsMountPath: "/vault/userconfig/etcd" });
        assert.equal(storageOptions(moved).tls_key_file, "/vault/userconfig/etcd/etcd-client.key");
    });

    it("names no certificate when client TLS is off", async () => {
        const options = storageOptions(await deploy({ tls: { enabled: false } }));
        assert.equal(options.address, "http://example-etcd-client.default.svc:2379");
        assert.doesNotMatch(Object.keys(options).join(), /tls/);
    });

    it("passes resources through in place of the default", async () => {
        const resources = { limits: { cpu: "2" } };
        assert.deepEqual(memberPodIn(await deploy({ resources })).spec.containers[0].resources, resources);
    });

    it("copies the client Secret, and no other, to Vault's namespace", async () => {
        const copied = await deploy({ secretNamespaces: ["vault"] });
        assert.equal(copied.one("Secret", undefined, "vault").inputs.metadata.name, "example-etcd-client-tls");
        assert.deepEqual(specIn(copied).certificates.clients[0]!.copies, ["vault"]);
    });
});
