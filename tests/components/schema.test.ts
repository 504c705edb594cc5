import * as pulumi from "@pulumi/pulumi";
import type { AnalyzeResult } from "@pulumi/pulumi/provider/experimental/analyzer";
import assert from "node:assert/strict";
import * as quorate from "../../components";
import { analyse } from "../../docs/tools/schema";
import { everyArgument, placesIn } from "../support/every-argument";

const componentNames = Object.entries(quorate)
    .filter(([, exported]) => (exported as { prototype?: unknown }).prototype instanceof pulumi.ComponentResource)
    .map(([name]) => name);

function undescribed(owner: string, properties: Record<string, { description?: string }> = {}): string[] {
    return Object.entries(properties).flatMap(([name, { description }]) => (description ? [] : [`${owner}.${name}`]));
}

describe("the schema that Pulumi infers for other languages", () => {
    let schema: AnalyzeResult;

    before(function () {
        this.timeout(120_000);
        schema = analyse(componentNames);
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

    it("has no argument that may be an Output and is missing from the samples in every-argument.ts", () => {
        // The components share most of their arguments, and a sample of one component stands for all.
        const shared = (field: string) =>
            field.replace(/^(\w*Etcd\w*|MysqlCluster)\.(?=\w)/, (_, type) => (type.endsWith("Args") ? `${type}.` : ""));
        const byName = (field: string) => shared(field).replace(/^Etcd(?=TlsArgs)/, "");
        const used = everyArgument.flatMap(([type, args]) =>
            placesIn(schema, type, args).map(({ field }) => byName(field)),
        );
        const owners = [
            ...componentNames.map((name) => ({ name, properties: schema.components[name].inputs })),
            ...Object.values<any>(schema.typeDefinitions).filter(({ name }) => name.endsWith("Args")),
        ];
        const declared = owners.flatMap(({ name, properties }) =>
            Object.entries<any>(properties).flatMap(([key, { plain }]) => (plain ? [] : [byName(`${name}.${key}`)])),
        );
        assert.deepEqual([...new Set(declared.filter((field) => !used.includes(field)))], []);
    });
});
