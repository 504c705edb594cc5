import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Kubectl } from "../clients/kubectl";
import { systemProgram } from "../images/bases";
import { IMAGES } from "../images/names";
import { onNode } from "../node/network";
import { NodeProgram } from "../node/program";
import { run } from "../support/run";
import type { MirrorConfig } from "./server";

/** Starts a mirror that wants a password, and puts the pull Secret `secretName` in the namespace. */
export async function startMirror(kubectl: Kubectl, secretName: string): Promise<{ mirror: string; stop: () => void }> {
    const ctr = [systemProgram("ctr"), "--address", onNode("/run/containerd/containerd.sock"), "--namespace", "k8s.io"];
    const rows = (await run([...ctr, "images", "list"])).split("\n").map((row) => row.split(/\s+/));
    const manifests = Object.values(IMAGES).map(
        (image) => [image.replace(/^[^/]+/, "copies"), rows.find(([name]) => name === image)?.[2] ?? ""] as const,
    );
    const config: MirrorConfig = {
        login: `sandbox:${randomBytes(12).toString("hex")}`,
        manifests: Object.fromEntries(manifests),
    };
    const server = new NodeProgram(join(__dirname, "server.ts"), config);
    // containerd speaks plain HTTP to this name alone.
    const host = `localhost:${await server.line()}`;
    const auths = { [host]: { auth: Buffer.from(config.login).toString("base64") } };
    await kubectl.apply({
        apiVersion: "v1",
        kind: "Secret",
        type: "kubernetes.io/dockerconfigjson",
        metadata: { name: secretName },
        stringData: { ".dockerconfigjson": JSON.stringify({ auths }) },
    });
    return { mirror: `${host}/copies`, stop: () => server.dismiss() };
}
