// The components as Pulumi's analyser sees them, for the reference and for the test of the schema.
import { type AnalyzeResult, Analyzer } from "@pulumi/pulumi/provider/experimental/analyzer";
import { join } from "node:path";
import manifest from "../../plugin/package.json";

export const root = join(__dirname, "..", "..");

export function analyse(componentNames: string[]): AnalyzeResult {
    return new Analyzer(join(root, "plugin"), manifest.name, manifest, new Set(componentNames)).analyze();
}
