import { posix } from "node:path";
import type { CertificateKeys } from "../../agent/contract/certificates";

export interface StorageOptions {
    endpoint: string;
    /** Absent when clients use no TLS. */
    tls?: { mountPath: string; keys: CertificateKeys };
    maxRequestBytes: number;
}

/** etcd measures a request after it has added its own header. */
const headerRoomBytes = 1024;
/** A reply to a list holds many values, so it gets the most that Vault's client can take. */
const largestReplyBytes = 2 ** 31 - 1;

/** Vault's HCL reads `${` as the start of an expression, in which quotes do not end the string. */
function quoted(text: string): string {
    return JSON.stringify(text).replaceAll("${", "\\u0024{");
}

export function renderStorageConfig({ endpoint, tls, maxRequestBytes }: StorageOptions): string {
    const options = {
        address: endpoint,
        etcd_api: "v3",
        ha_enabled: "true",
        // Vault would otherwise leave the Service for the members' own addresses.
        sync: "false",
        ...(tls && {
            tls_ca_file: posix.join(tls.mountPath, tls.keys.authorities),
            tls_cert_file: posix.join(tls.mountPath, tls.keys.certificate),
            tls_key_file: posix.join(tls.mountPath, tls.keys.key),
        }),
        max_send_size: String(Math.max(1, maxRequestBytes - headerRoomBytes)),
        max_receive_size: String(largestReplyBytes),
    };
    const lines = Object.entries(options).map(([name, value]) => `  ${name} = ${quoted(value)}\n`);
    return `storage "etcd" {\n${lines.join("")}}\n`;
}
