import assert from "node:assert/strict";
import { changedArguments, findProblems, generatePassword, withDefaults } from "../../sandbox/pulumi/random-password";
import { runtimeSettings } from "../../sandbox/pulumi/runtime-options";
import { stackNames } from "../../sandbox/pulumi/stacks";

describe("the sandbox's RandomPassword", () => {
    const faulty = (inputs: Record<string, unknown>) => findProblems(withDefaults(inputs)).map((p) => p.property);

    it("uses only the enabled characters", () => {
        const args = withDefaults({ length: 500, upper: false, number: false, overrideSpecial: "_" });
        assert.match(generatePassword(args), /^[a-z_]{500}$/);
    });

    it("meets each minimum", () => {
        const password = generatePassword(withDefaults({ length: 20, minNumeric: 15, minUpper: 5 }));
        assert.match([...password].sort().join(""), /^\d{15}[A-Z]{5}$/);
    });

    it("refuses what cannot be generated", () => {
        assert.deepEqual(faulty({}), ["length"]);
        assert.deepEqual(faulty({ length: 3, minLower: 2, minUpper: 2 }), ["length"]);
        assert.deepEqual(faulty({ length: 3, upper: false, lower: false, numeric: false, special: false }), [
            "numeric",
        ]);
        assert.deepEqual(faulty({ length: 3, specials: false }), ["specials"]);
        assert.deepEqual(faulty({ length: "not known in a preview", minLower: 2 }), []);
    });

    it("is replaced for a changed argument, but not for a default that is spelled out", () => {
        const saved = { ...withDefaults({ length: 8, keepers: { a: "1" } }), result: "password" };
        assert.deepEqual(changedArguments(saved, withDefaults({ length: 8, keepers: { a: "1" }, special: true })), []);
        assert.deepEqual(changedArguments(saved, withDefaults({ length: 8, keepers: { a: "2" } })), ["keepers"]);
    });
});

describe("the sandbox's language host", () => {
    it("runs TypeScript by default", () => {
        assert.deepEqual(runtimeSettings({}).environment, { PULUMI_NODEJS_TYPESCRIPT: "true" });
    });

    it("passes on the project's runtime options", () => {
        assert.deepEqual(runtimeSettings({ typescript: false, tsconfig: "a.json", nodeargs: `-r "my file.js"` }), {
            nodeArguments: ["-r", "my file.js"],
            environment: { PULUMI_NODEJS_TYPESCRIPT: "false", PULUMI_NODEJS_TSCONFIG_PATH: "a.json" },
        });
    });
});

describe("the sandbox's stacks", () => {
    it("are those that have a settings file", () => {
        assert.deepEqual(stackNames(["Pulumi.yaml", "Pulumi.dev.yaml", "index.ts", "Pulumi.a.yaml.bak"]), ["dev"]);
    });
});
