import * as pulumi from "@pulumi/pulumi";
import { type AnalyzeResult, Analyzer } from "@pulumi/pulumi/provider/experimental/analyzer";
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import * as quorate from "../../components";

const root = join(__dirname, "..", "..");
const componentNames = Object.entries(quorate)
    .filter(([, exported]) => (exported as { prototype?: unknown }).prototype instanceof pulumi.ComponentResource)
    .map(([name]) => name);

/** The analyser compiles all that a folder's tsconfig.json names, so it gets one that names the components alone. */
function analyse(): AnalyzeResult {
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

function undescribed(owner: string, properties: Record<string, { description?: string }> = {}): string[] {
    return Object.entries(properties).flatMap(([name, { description }]) => (description ? [] : [`${owner}.${name}`]));
}

describe("the schema that Pulumi infers for other languages", () => {
    let schema: AnalyzeResult;

    before(function () {
        this.timeout(120_000);
        schema = analyse();
    });

    it("has every component that the package exports, each with inputs and outputs", () => {
        assert.ok(componentNames.includes("EtcdCluster"));
        assert.deepEqual(Object.keys(schema.components).toSorted(), componentNames.toSorted());
        for (const { name, inputs, outputs } of Object.values(schema.components)) {
            assert.ok(Object.keys(inputs).length > 0 && Object.keys(outputs).length > 0, name);
        }
    });

    it("describes every component, input and output", () => {
        const missing = Object.values(schema.components).flatMap(({ name, description, inputs, outputs }) => [
            ...(description ? [] : [name]),
            ...undescribed(`${name} input`, inputs),
            ...undescribed(`${name} output`, outputs),
        ]);
        assert.deepEqual(missing, []);
    });

    it("describes every field of the nested types", () => {
        const types = Object.values(schema.typeDefinitions);
        assert.ok(types.some(({ name }) => name === "StorageArgs"));
        assert.deepEqual(
            types.flatMap(({ name, properties }) => undescribed(name, properties)),
            [],
        );
    });
});
