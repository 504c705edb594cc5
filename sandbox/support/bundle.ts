import { rename, writeFile } from "node:fs/promises";
import { build } from "esbuild";

/** Turns a TypeScript program into one executable file, which starts fast and outlives the checkout. */
export async function bundleProgram(source: string, target: string): Promise<void> {
    const { outputFiles } = await build({
        entryPoints: [source],
        bundle: true,
        platform: "node",
        target: "node20",
        banner: { js: "#!/usr/bin/env node" },
        write: false,
    });
    await writeFile(`${target}.new`, outputFiles.map((file) => file.text).join(""), { mode: 0o755 });
    await rename(`${target}.new`, target);
}
