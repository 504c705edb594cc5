// The components as Pulumi's analyser sees them, for the reference and for the test of the schema.
import { type AnalyzeResult, Analyzer } from "@pulumi/pulumi/provider/experimental/analyzer";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";

export const root = join(__dirname, "..", "..");

/** The analyser compiles all that a folder's tsconfig.json names, so it gets one that names the components alone. */
export function analyse(componentNames: string[]): AnalyzeResult {
    const folder = mkdtempSync(join(tmpdir(), "quorate-schema-"));
    const entry = join(root, "components", "index.ts");
    try {
        const config = { extends: join(root, "tsconfig.json"), include: [], files: [entry] };
        writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
        const manifest = { name: "quorate", main: relative(folder, entry) };
        return new Analyzer(folder, "quorate", manifest, new Set(componentNames)).analyze();
    } finally {
        rmSync(folder, { recursive: true });
    }
}
