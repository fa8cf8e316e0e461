import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import ts from "typescript-eslint";

const projects = ["examples", "script/runtime", "admin/console", "internal/guarantee/scripts"];

export default defineConfig(
  globalIgnores(["bench/", "bin/", "dist/", ".cache/", "**/testdata/"]),
  js.configs.recommended,
  {
    files: ["**/*.ts", "admin/console/*.js"],
    extends: [ts.configs.recommended],
    languageOptions: { parserOptions: { project: projects.map((dir) => `${dir}/tsconfig.json`) } },
    rules: {
      "no-undef": "off", // tsc knows each project's globals
      "@typescript-eslint/await-thenable": "error",
      "@typescript-eslint/no-floating-promises": "error",
    },
  },
  {
    // People copy these. The script runtime is spared, since the web APIs that it
    // implements must coerce whatever they are given.
    files: ["examples/**/*.ts", "internal/cli/scaffold/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
  {
    files: ["examples/**/*.js"],
    languageOptions: { globals: { console: "readonly", exports: "readonly" } },
  },
  {
    // A declaration that merges with a built-in must repeat its type parameters.
    files: ["**/*.d.ts"],
    rules: { "@typescript-eslint/no-unused-vars": "off" },
  },
);
