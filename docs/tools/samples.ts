// Compiles every TypeScript sample of the README and the manual, each as a module beside its page.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { root } from "./schema";

/** Each is padded to its place in the page, so that an error gives the page's own line. */
function samplesIn(page: string): [string, string][] {
    const text = readFileSync(page, "utf8");
    return [...text.matchAll(/^ *```(?:ts|typescript)\n([^]*?)^ *```/gm)].map(({ 1: code, index }, number) => [
        `${page}.${number}.ts`,
        "\n".repeat(text.slice(0, index).split("\n").length) + code,
    ]);
}

const manual = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
const samples = new Map(
    ["README.md", ...manual.map((name) => `docs/${name}`)].flatMap((page) => samplesIn(join(root, page))),
);

const config: unknown = ts.readConfigFile(join(root, "tsconfig.json"), (path) => ts.sys.readFile(path)).config;
const options: ts.CompilerOptions = {
    ...ts.parseJsonConfigFileContent(config, ts.sys, root).options,
    // These let a sample await at its top level, and keep each one's names to itself.
    module: ts.ModuleKind.Preserve,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
    moduleDetection: ts.ModuleDetectionKind.Force,
};
const host = ts.createCompilerHost(options);
host.readFile = (path) => samples.get(join(path)) ?? ts.sys.readFile(path);
const program = ts.createProgram([...samples.keys()], options, host);

const errors = [...samples.keys()].flatMap((name) => {
    const source = program.getSourceFile(name);
    return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
});
if (errors.length > 0) {
    console.error(ts.formatDiagnostics(errors, host).replace(/\.md\.\d+\.ts/g, ".md"));
    process.exitCode = 1;
} else {
    console.log(`${samples.size} samples compile.`);
}
