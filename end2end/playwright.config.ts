import { defineConfig } from "@playwright/test";
import type { Options } from "./support/fixtures";
import * as settings from "./support/settings";

const { chromium, hasCluster, hasOwnCluster, inCi, namedContext, namedKubeconfig, OWN_CLUSTER, thirdParty } = settings;

if (hasOwnCluster && namedKubeconfig) throw new Error("Set E2E_CLUSTER or E2E_KUBECONFIG, not both.");
if (namedContext && !namedKubeconfig) throw new Error("E2E_CONTEXT needs E2E_KUBECONFIG.");
if (inCi && !hasOwnCluster) throw new Error("CI may skip nothing, but E2E_CLUSTER names no cluster.");

/** In the title of a test whose result depends on how quickly the machine reacts. */
const TIMED = /@timed/;
const leftOut = hasOwnCluster ? [] : [new RegExp(OWN_CLUSTER)];

// Playwright ends all projects that depend on nothing before it begins those that depend on one. So `timed` has the
// machine to itself, yet no project depends on it, and a filter on the command line still leaves it out.
const afterTimed = { dependencies: hasCluster ? ["scenarios"] : [] };
const clusterProjects = [
  { name: "scenarios", testDir: "support", testMatch: "scenarios.setup.ts" },
  { name: "timed", testDir: "tests/cluster", grep: TIMED, workers: 1 },
  { name: "cluster", testDir: "tests/cluster", grepInvert: [TIMED, ...leftOut], ...afterTimed },
];
const demoProject = { name: "demo", testDir: "tests/demo", use: { demo: true }, ...afterTimed };
const thirdPartyProject = { name: "third-party", testDir: "tests/third-party", ...afterTimed };

export default defineConfig<object, Options>({
  outputDir: "test-results",
  fullyParallel: true,
  // Tests wait much for the kubelet, yet four of them keep two cores busy. More would only slow each of them down.
  workers: 4,
  forbidOnly: inCi,
  // A test that passes only on a second try has found a race, in the product or in itself.
  retries: 0,
  globalSetup: ["./support/named-cluster.ts", "./support/namespaces-of-run.ts"],
  grepInvert: leftOut,
  // This only ends a test that hangs. Beside the others, a test can take ten times as long as it does alone.
  timeout: 240_000,
  globalTimeout: inCi ? 40 * 60_000 : 0,
  expect: { timeout: 30_000 },
  reporter: inCi ? [["list"], ["./support/no-skips.ts"]] : "list",
  use: {
    actionTimeout: 30_000,
    screenshot: "only-on-failure",
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
  projects: [
    ...(hasCluster ? clusterProjects : []),
    demoProject,
    ...(hasOwnCluster && thirdParty ? [thirdPartyProject] : []),
  ],
});
