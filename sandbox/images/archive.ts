import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "../support/run";
import { DEFAULT_PATH } from "./bases";

/** The `config` of an OCI image. */
export interface ImageConfig {
    readonly Entrypoint?: readonly string[];
    readonly Cmd?: readonly string[];
    readonly Env?: readonly string[];
    readonly User?: string;
    readonly StopSignal?: string;
    readonly WorkingDir?: string;
    readonly Volumes?: Readonly<Record<string, object>>;
}

async function digestOf(file: string): Promise<string> {
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(file, { highWaterMark: 1 << 20 })) {
        hash.update(chunk as Buffer);
    }
    return `sha256:${hash.digest("hex")}`;
}

/** Packs `root` as an image of one layer, in the format of `docker save`, and returns the archive's path. */
export async function writeArchive(name: string, root: string, config: ImageConfig, folder: string): Promise<string> {
    await run(["tar", "--create", "--numeric-owner", "--file", "layer.tar", "--directory", root, "."], { cwd: folder });
    const image = {
        architecture: process.arch === "x64" ? "amd64" : process.arch,
        os: "linux",
        config: { Env: [`PATH=${DEFAULT_PATH}`], ...config },
        rootfs: { type: "layers", diff_ids: [await digestOf(join(folder, "layer.tar"))] },
    };
    const manifest = [{ Config: "image.json", RepoTags: [name], Layers: ["layer.tar"] }];
    await writeFile(join(folder, "image.json"), JSON.stringify(image));
    await writeFile(join(folder, "manifest.json"), JSON.stringify(manifest));
    await run(["tar", "--create", "--file", "archive.tar", "manifest.json", "image.json", "layer.tar"], {
        cwd: folder,
    });
    return join(folder, "archive.tar");
}
