import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inNodeNetwork } from "../node/network";
import { run } from "../support/run";
import { goProgram } from "../tools/go";

export interface ClientTls {
    ca: string;
    cert: string;
    key: string;
}

export function tlsIn({
    "ca.crt": ca = "",
    "tls.crt": cert = "",
    "tls.key": key = "",
}: Record<string, string>): ClientTls {
    return { ca, cert, key };
}

/** The real etcdctl, from the node's network. */
export async function etcdctl(
    endpoint: string,
    tls: Partial<ClientTls> | undefined,
    args: string[],
    input?: string,
): Promise<string> {
    const directory = mkdtempSync(join(tmpdir(), "quorate-tls-"));
    const flags = Object.entries(tls ?? {}).map(([name, pem]) => {
        writeFileSync(join(directory, name), pem);
        return `--${name === "ca" ? "cacert" : name}=${join(directory, name)}`;
    });
    try {
        return await run(
            inNodeNetwork([goProgram("etcd-3.7", "etcdctl"), `--endpoints=${endpoint}`, ...flags, ...args]),
            { input },
        );
    } finally {
        rmSync(directory, { recursive: true });
    }
}
