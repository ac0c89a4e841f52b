// Paths are relative to the repository's root, where `./dev lint` runs.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  { files: ["public/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["end2end/support/*.js"], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  // Playwright reads a fixture's needs from its first parameter, which must be a pattern even when empty.
  { files: ["**/*.ts"], rules: { "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }] } },
];
