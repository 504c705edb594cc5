// Part of `npm run build`: packs each entry point in `main/` into the files that a ConfigMap delivers.
import { buildSync } from "esbuild";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";
import { loaderFile } from "./contract/commands";

const root = join(__dirname, "..");
const outputDirectory = join(root, "dist", "agent", "bundles");

function bundle(entry: string): Buffer {
    const { outputFiles } = buildSync({
        absWorkingDir: root,
        entryPoints: [entry],
        bundle: true,
        // Names are kept, so that a stack trace gives real functions. The rest is minified, as Node holds all of it.
        minifyWhitespace: true,
        minifySyntax: true,
        // Node prints the line of an uncaught error.
        lineLimit: 500,
        platform: "node",
        target: "node20",
        write: false,
    });
    return Buffer.concat(outputFiles.map((file) => file.contents));
}

async function pack(file: string): Promise<void> {
    const params = { [constants.BROTLI_PARAM_QUALITY]: 10 };
    const packed = await promisify(brotliCompress)(bundle(`agent/main/${file}`), { params });
    writeFileSync(join(outputDirectory, `${basename(file, ".ts")}.js.br`), packed);
}

mkdirSync(outputDirectory, { recursive: true });
writeFileSync(join(outputDirectory, loaderFile), bundle("agent/main/loader.ts"));
writeFileSync(join(outputDirectory, "cli.js"), `#!/usr/bin/env node\n${bundle("cli/main.ts").toString()}`, {
    mode: 0o755,
});
for (const file of readdirSync(join(__dirname, "main"))) {
    if (file.endsWith(".ts") && file !== "loader.ts") void pack(file);
}
