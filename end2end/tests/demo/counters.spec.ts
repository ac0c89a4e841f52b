import { expect, test } from "../../support";

const shop = (kind, name) => ({ namespace: "shop", kind, name });

test("the simulated kubelets count passes and failures", async ({ dashboard }) => {
  const summary = expect.stringMatching(/has failed \d+ of \d+ checks/);
  const { pods } = await dashboard.detail(shop("statefulset", "search"), {
    diagnoses: [{ cause: "near-miss", summary }],
  });
  const { passed, failed, latency } = pods[0].containers[0].probes.liveness;
  expect(failed).toBe(Math.floor((passed + failed) / 4));
  expect(latency).toEqual({ meanMicros: 3000, withinMillis: 5 });
});

test("the shop's Services bring in the rules about traffic", async ({ dashboard }) => {
  const { findings } = await dashboard.detail(shop("deployment", "cart"));
  expect(findings.map((finding) => finding.rule)).toContain("no-drain");
});
