import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Kubectl } from "../clients/kubectl";
import { IMAGES } from "../images/names";
import { ctrOn } from "../images/store";
import { MIRROR, WORKERS } from "../node/addresses";
import { containerdRootOf } from "../node/folders";
import { NodeProgram } from "../node/program";
import { run } from "../support/run";
import type { MirrorConfig } from "./server";

/** Starts a mirror that wants a password, and puts the pull Secret `secretName` in the namespace. */
export async function startMirror(kubectl: Kubectl, secretName: string): Promise<{ mirror: string; stop: () => void }> {
    const [worker = ""] = WORKERS;
    const rows = (await run([...ctrOn(worker), "images", "list"])).split("\n").map((row) => row.split(/\s+/));
    const manifests = Object.values(IMAGES).map(
        (image) => [image.replace(/^[^/]+/, "copies"), rows.find(([name]) => name === image)?.[2] ?? ""] as const,
    );
    const config: MirrorConfig = {
        login: `sandbox:${randomBytes(12).toString("hex")}`,
        blobs: join(containerdRootOf(worker), "io.containerd.content.v1.content", "blobs"),
        manifests: Object.fromEntries(manifests),
    };
    const server = new NodeProgram(join(__dirname, "server.ts"), config);
    await server.line();
    const { host } = MIRROR;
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
