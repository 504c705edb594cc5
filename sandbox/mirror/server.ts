// A private registry that mirrors the workers' own images. It runs in the control plane's network.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { MIRROR } from "../node/addresses";
import { programConfig } from "../node/program-config";

export interface MirrorConfig {
    /** The one `user:password` that it accepts. */
    login: string;
    /** The folder of a containerd's blobs. */
    blobs: string;
    /** The digest of each image's manifest, by path and tag. */
    manifests: Record<string, string>;
}

const { login, blobs, manifests } = programConfig<MirrorConfig>();

createServer((request, response) => {
    if (request.headers.authorization !== `Basic ${Buffer.from(login).toString("base64")}`)
        return void response.writeHead(401, { "www-authenticate": 'Basic realm="mirror"' }).end();
    // containerd adds the registry's name as a query.
    const { pathname } = new URL(request.url ?? "", "http://mirror");
    const [, path, kind, reference = ""] = /^\/v2\/(.+)\/(manifests|blobs)\/([\w.:-]+)$/.exec(pathname) ?? [];
    const digest = reference.startsWith("sha256:") ? reference : manifests[`${path}:${reference}`];
    if (!digest) return void response.writeHead(404).end();
    const file = join(blobs, ...digest.split(":"));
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
}).listen(MIRROR.port, () => console.log("listening"));

process.stdin.on("end", () => process.exit(0)).resume();
