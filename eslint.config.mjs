import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import tseslint from "typescript-eslint";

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
        files: ["agent/**"],
        rules: {
            "@typescript-eslint/no-restricted-imports": ["error", { patterns: ["@pulumi/*", "**/components/**"] }],
        },
    },
    {
        files: ["components/**"],
        rules: {
            "@typescript-eslint/no-restricted-imports": [
                "error",
                { patterns: [{ regex: "/agent/(?!(.*/)?description$)|/(sandbox|stacks|tests)/" }] },
            ],
        },
    },
);
