import { defineConfig } from "@playwright/test";
import type { Options } from "../support/fixtures";
import { chromium } from "../support/settings";

export default defineConfig<object, Options>({
  outputDir: "../test-results",
  workers: 1,
  reporter: "list",
  use: { demo: true, timezoneId: "UTC", launchOptions: { executablePath: chromium, args: ["--disable-gpu"] } },
});
