// A private registry that mirrors the node's own images. It runs in the node's network, and prints its port.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { programConfig } from "../node/program";
import { state } from "../paths";

export interface MirrorConfig {
    /** The one `user:password` that it accepts. */
    login: string;
    /** The digest of each image's manifest, by path and tag. */
    manifests: Record<string, string>;
}

const { login, manifests } = programConfig<MirrorConfig>();

const server = createServer((request, response) => {
    if (request.headers.authorization !== `Basic ${Buffer.from(login).toString("base64")}`)
        return void response.writeHead(401, { "www-authenticate": 'Basic realm="mirror"' }).end();
    const [, path, kind, reference = ""] = /^\/v2\/(.+)\/(manifests|blobs)\/([\w.:-]+)$/.exec(request.url ?? "") ?? [];
    const digest = reference.startsWith("sha256:") ? reference : manifests[`${path}:${reference}`];
    if (!digest) return void response.writeHead(404).end();
    const file = join(state.containerd, "io.containerd.content.v1.content", "blobs", ...digest.split(":"));
    const type =
        kind === "blobs"
            ? "application/octet-stream"
            : (JSON.parse(readFileSync(file, "utf8")) as { mediaType: string }).mediaType;
    response.writeHead(200, {
        "content-type": type,
        "content-length": statSync(file).size,
        "docker-content-digest": digest,
    });
    createReadStream(file).pipe(response);
}).listen(0, "127.0.0.1", () => console.log((server.address() as AddressInfo).port));

process.stdin.on("end", () => process.exit(0)).resume();
