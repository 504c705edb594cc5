// Part of `npm run build`: packs each agent into the files that its ConfigMap delivers.
import { buildSync } from "esbuild";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import type { BundleName } from "./description";

const names: BundleName[] = ["etcd", "mysql", "kubernetes-cluster"];
const outputDirectory = join(__dirname, "..", "dist", "agent", "bundles");

function bundle(entry: string): Buffer {
    const { outputFiles } = buildSync({
        entryPoints: [join(__dirname, entry)],
        bundle: true,
        minify: true,
        platform: "node",
        target: "node20",
        write: false,
    });
    return Buffer.concat(outputFiles.map((file) => file.contents));
}

mkdirSync(outputDirectory, { recursive: true });
writeFileSync(join(outputDirectory, "loader.js"), bundle("loader.ts"));
for (const name of names) {
    const packed = brotliCompressSync(bundle(`${name}/main.ts`), {
        params: { [constants.BROTLI_PARAM_QUALITY]: 10 },
    });
    writeFileSync(join(outputDirectory, `${name}.js.br`), packed);
}
writeFileSync(join(outputDirectory, "cli.js"), `#!/usr/bin/env node\n${bundle("archive/cli.ts").toString()}`, {
    mode: 0o755,
});
