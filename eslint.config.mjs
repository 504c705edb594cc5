import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

const usePort = "Use a port from agent/core/ports.";

export default defineConfig(
    { ignores: ["dist"] },
    js.configs.recommended,
    {
        files: ["**/*.ts"],
        ignores: ["tests/**"],
        extends: [tseslint.configs.recommendedTypeChecked],
        languageOptions: { parserOptions: { projectService: true } },
        rules: {
            "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
            "@typescript-eslint/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
        },
    },
    {
        files: ["tests/**/*.ts"],
        extends: [tseslint.configs.recommended],
        rules: { "@typescript-eslint/no-explicit-any": "off" },
    },
    { files: ["**/*.mjs"], languageOptions: { globals: { console: "readonly", process: "readonly" } } },
    {
        // The simulation can only replace what goes through a port. .dependency-cruiser.mjs checks the imports.
        files: ["agent/{contract,core,tls,backup,runtime,engines,kubernetes-cluster}/**"],
        rules: {
            "no-restricted-globals": [
                "error",
                ...["process", "console", "performance", "fetch", "setTimeout", "setInterval", "setImmediate"].map(
                    (name) => ({ name, message: usePort }),
                ),
            ],
            "no-restricted-syntax": [
                "error",
                { selector: "NewExpression[callee.name='Date'][arguments.length=0]", message: usePort },
                { selector: "MemberExpression[object.name='Date'][property.name='now']", message: usePort },
            ],
        },
    },
);
