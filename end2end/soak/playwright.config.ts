import { defineConfig } from "@playwright/test";

export default defineConfig({
  outputDir: "../../target/soak",
  reporter: "list",
  timeout: 0,
  expect: { timeout: 90_000 },
});
