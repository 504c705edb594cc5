import { buildSync } from "esbuild";
import { join } from "node:path";
import { compileFunction } from "node:vm";

/** A module, by its path from tests/unit, bundled as the agent is, since ts-node cannot follow its lazy imports. */
export function bundled(path: string) {
    const entryPoints = [require.resolve(join(__dirname, "..", path))];
    const { outputFiles } = buildSync({
        entryPoints,
        bundle: true,
        platform: "node",
        packages: "external",
        write: false,
    });
    const module = { exports: {} as any };
    compileFunction(outputFiles[0].text, ["module", "require"])(module, require);
    return module.exports;
}
