import { rename, writeFile } from "node:fs/promises";
import { buildSync } from "esbuild";

const bundles = new Map<string, string>();

/** A TypeScript program as the text of one file, which starts fast and outlives the checkout. */
export function bundled(source: string): string {
    const code =
        bundles.get(source) ??
        buildSync({
            entryPoints: [source],
            bundle: true,
            platform: "node",
            target: "node20",
            write: false,
            logLevel: "error",
        })
            .outputFiles.map((file) => file.text)
            .join("");
    bundles.set(source, code);
    return code;
}

export async function bundleProgram(source: string, target: string): Promise<void> {
    await writeFile(`${target}.new`, `#!/usr/bin/env node\n${bundled(source)}`, { mode: 0o755 });
    await rename(`${target}.new`, target);
}
