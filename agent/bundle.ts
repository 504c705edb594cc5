// Part of `npm run build`: bundles each entry point in `main/` for its ConfigMap, and the `quorate` command.
import { build, type BuildOptions, type Plugin, transform } from "esbuild";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";
import { loaderFile, sdkBundle } from "./contract/commands";

const root = join(__dirname, "..");
const outputDirectory = join(root, "dist", "agent", "bundles");

/** Shortens the local names in libraries, since a sidecar holds its bundle's whole source in memory. */
const minifyLibraries: Plugin = {
    name: "minify-libraries",
    setup: (builder) =>
        builder.onLoad({ filter: /node_modules.*\.[cm]?js$/ }, async ({ path }) => ({
            contents: (await transform(readFileSync(path), { minifyIdentifiers: true })).code,
        })),
};

/** An SDK's bundle runs as a function, in which `import()` does not work. */
const sdkOptions: BuildOptions = {
    format: "cjs",
    supported: { "dynamic-import": false },
    // Azure's makes a `require` from this as it loads, and loads only Node's own modules with that. The URL is a path on Windows too.
    define: { "import.meta.url": '"file:///C:/sdk.js"' },
    // Unused code can be left out only of ES modules.
    mainFields: ["module", "main"],
};

async function bundle(entry: string): Promise<Buffer> {
    const { outputFiles } = await build({
        absWorkingDir: root,
        entryPoints: [entry],
        bundle: true,
        // The agent's own names are kept, so that a stack trace gives real functions.
        minifyWhitespace: true,
        minifySyntax: true,
        plugins: [minifyLibraries],
        // Node prints the whole line of an error that nothing catches.
        lineLimit: 500,
        // The first has Amazon RDS's CAs, which mysql2 loads only for `ssl: "Amazon RDS"`. The second locates the package.
        external: ["aws-ssl-profiles", "quorate/package.json"],
        alias: { "@noble/ciphers/chacha.js": "./agent/adapters/chacha.ts" },
        platform: "node",
        target: "node20",
        ...(entry.endsWith(`${sdkBundle("")}.ts`) && sdkOptions),
        write: false,
    });
    return Buffer.concat(outputFiles.map((file) => file.contents));
}

async function pack(file: string): Promise<void> {
    const params = { [constants.BROTLI_PARAM_QUALITY]: 10 };
    const packed = await promisify(brotliCompress)(await bundle(`agent/main/${file}`), { params });
    writeFileSync(join(outputDirectory, `${basename(file, ".ts")}.js.br`), packed);
}

async function main(): Promise<void> {
    mkdirSync(outputDirectory, { recursive: true });
    writeFileSync(join(outputDirectory, loaderFile), await bundle("agent/main/loader.ts"));
    const command = `#!/usr/bin/env node\n${(await bundle("cli/main.ts")).toString()}`;
    writeFileSync(join(outputDirectory, "cli.js"), command, { mode: 0o755 });
    const entries = readdirSync(join(__dirname, "main")).filter((file) => file.endsWith(".ts") && file !== "loader.ts");
    await Promise.all(entries.map(pack));
}

void main();
