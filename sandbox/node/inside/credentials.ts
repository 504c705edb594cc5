import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { state } from "../../paths";
import { run } from "../../support/run";
import { KUBERNETES_VERSION } from "../../tools/kubernetes";
import { API_PORT, CONTROL_PLANE, hostAndPort } from "../addresses";
import { configFile } from "./config-file";
import { CONTROL_PLANE_ADDRESS, forEachNetwork } from "./networks";

export const CONTEXT_NAME = "quorate-sandbox";

/** The kubeconfig of the nodes' own daemons. */
export const NODE_KUBECONFIG = join(state.config, "kubeconfig");

export interface Credentials {
    readonly ca: Buffer;
    readonly cert: Buffer;
    readonly key: Buffer;
}

export function pkiFile(name: string): string {
    return join(state.pki, name);
}

function writeKubeconfig(path: string, server: string, { ca, cert, key }: Credentials): void {
    const name = CONTEXT_NAME;
    const user = { "client-certificate-data": cert.toString("base64"), "client-key-data": key.toString("base64") };
    const kubeconfig = {
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name, cluster: { server, "certificate-authority-data": ca.toString("base64") } }],
        users: [{ name, user }],
        contexts: [{ name, context: { cluster: name, user: name } }],
        "current-context": name,
    };
    writeFileSync(path, JSON.stringify(kubeconfig, undefined, 2), { mode: 0o600 });
}

export function adminCredentials(): Credentials {
    const generated = readFileSync(pkiFile("super-admin.conf"), "utf8");
    const field = (name: string): Buffer =>
        Buffer.from(new RegExp(`${name}-data: (\\S+)`).exec(generated)?.[1] ?? "", "base64");
    return { ca: field("certificate-authority"), cert: field("client-certificate"), key: field("client-key") };
}

/** Makes the cluster's certificates and both kubeconfigs, and returns the administrator's credentials. */
export async function createCredentials(hostPort: number): Promise<Credentials> {
    const apiVersion = "kubeadm.k8s.io/v1beta4";
    const documents = [
        {
            apiVersion,
            kind: "InitConfiguration",
            localAPIEndpoint: { advertiseAddress: CONTROL_PLANE_ADDRESS, bindPort: API_PORT },
            nodeRegistration: { name: CONTROL_PLANE, criSocket: "unix:///run/containerd/containerd.sock" },
        },
        {
            apiVersion,
            kind: "ClusterConfiguration",
            kubernetesVersion: `v${KUBERNETES_VERSION}`,
            certificatesDir: state.pki,
            encryptionAlgorithm: "ECDSA-P256",
            networking: { serviceSubnet: forEachNetwork(({ services }) => services) },
            apiServer: { certSANs: ["127.0.0.1"] },
        },
    ];
    const config = configFile("kubeadm.yaml", documents.map((document) => JSON.stringify(document)).join("\n---\n"));
    const phase = ["kubeadm", "init", "phase"];
    await run([...phase, "certs", "all", "--config", config]);
    await run([...phase, "kubeconfig", "super-admin", "--config", config, "--kubeconfig-dir", state.pki]);

    const admin = adminCredentials();
    writeKubeconfig(NODE_KUBECONFIG, `https://${hostAndPort(CONTROL_PLANE_ADDRESS, API_PORT)}`, admin);
    writeKubeconfig(state.kubeconfig, `https://127.0.0.1:${hostPort}`, admin);
    return admin;
}
