import assert from "node:assert/strict";
import { renderStorageConfig } from "../../components/vault-etcd/storage-config";

const keys = { certificate: "c.crt", key: "c.key", authorities: "ca.crt" };
const render = (mountPath: string): string =>
    renderStorageConfig({ endpoint: "https://etcd:2379", tls: { mountPath, keys }, maxRequestBytes: 2048 });

describe("Vault's storage stanza", () => {
    it("is HCL with every value as a string", () => {
        assert.deepEqual(render("/tls").split("\n"), [
            'storage "etcd" {',
            '  address = "https://etcd:2379"',
            '  etcd_api = "v3"',
            '  ha_enabled = "true"',
            '  sync = "false"',
            '  tls_ca_file = "/tls/ca.crt"',
            '  tls_cert_file = "/tls/c.crt"',
            '  tls_key_file = "/tls/c.key"',
            '  max_send_size = "1024"',
            '  max_receive_size = "2147483647"',
            "}",
            "",
        ]);
    });

    it("keeps quotes, line breaks and the start of an expression as text", () => {
        assert.equal(render('/a"\n${b}').split("\n")[5], String.raw`  tls_ca_file = "/a\"\n\u0024{b}/ca.crt"`);
    });
});
