import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { IMAGES } from "../images/names";
import { inNodeNetwork } from "../node/network";
import { run } from "../support/run";
import { goProgram } from "../tools/go";
import type { Kubectl } from "./kubectl";
import { removePod, startPod } from "./pod";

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

function flagsFor(endpoint: string, tls: Partial<ClientTls>, directory: string): string[] {
    const files = Object.keys(tls).map((name) => `--${name === "ca" ? "cacert" : name}=${join(directory, name)}`);
    return [`--endpoints=${endpoint}`, ...files];
}

/** The real etcdctl, from the control plane's network. */
export async function etcdctl(
    endpoint: string,
    tls: Partial<ClientTls> | undefined,
    args: string[],
    input?: string,
): Promise<string> {
    const directory = mkdtempSync(join(tmpdir(), "quorate-tls-"));
    try {
        for (const [name, pem] of Object.entries(tls ?? {})) writeFileSync(join(directory, name), pem);
        const command = [goProgram("etcd-3.7", "etcdctl"), ...flagsFor(endpoint, tls ?? {}, directory), ...args];
        return await run(inNodeNetwork(command), { input });
    } finally {
        rmSync(directory, { recursive: true });
    }
}

/** The same from a new pod, which needs only the API server. */
export async function etcdctlInPod(
    kubectl: Kubectl,
    ...[endpoint, tls = {}, args, input]: Parameters<typeof etcdctl>
): Promise<string> {
    const name = `etcdctl-${randomBytes(4).toString("hex")}`;
    await kubectl.apply({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: tls });
    try {
        // The image has no shell and no `sleep`, so an etcd that nobody uses keeps the pod running.
        const command = ["etcd", "--data-dir=/tmp/unused"];
        await startPod(kubectl, {
            name,
            image: IMAGES.etcd37,
            command,
            mounts: { "/tls": { secret: { secretName: name } } },
        });
        return await kubectl.exec(name, ["etcdctl", ...flagsFor(endpoint, tls, "/tls"), ...args], input);
    } finally {
        await removePod(kubectl, name);
        await kubectl.run(["delete", "secret", name]);
    }
}
