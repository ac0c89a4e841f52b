import { defineConfig } from "@playwright/test";
import type { Options } from "./support/fixtures";
import { chromium, hasCluster, inCi } from "./support/settings";

if (inCi && !hasCluster) throw new Error("CI may skip nothing, but E2E_CLUSTER names no cluster.");

const clusterProjects = [
  { name: "scenarios", testDir: "support", testMatch: "scenarios.setup.ts" },
  { name: "cluster", testDir: "tests/cluster", dependencies: ["scenarios"], use: { demo: false } },
];

export default defineConfig<object, Options>({
  outputDir: "test-results",
  fullyParallel: true,
  // Most of a test's time goes on waiting for the kubelet.
  workers: 3,
  forbidOnly: inCi,
  // A real kubelet on a busy machine is now and then late. A test that needed its retry is listed as flaky.
  retries: inCi ? 1 : 0,
  timeout: 120_000,
  globalTimeout: inCi ? 34 * 60_000 : 0,
  expect: { timeout: 30_000 },
  reporter: inCi ? [["list"], ["./support/no-skips.ts"]] : "list",
  use: {
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [{ name: "demo", testDir: "tests/demo", use: { demo: true } }, ...(hasCluster ? clusterProjects : [])],
});
