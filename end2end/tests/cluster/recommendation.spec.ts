// A recommendation for real pods, and the form for all the settings of a workload.
import {
  apiPath,
  applyChange,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openWorkload,
  pagePath,
  podSpec,
  service,
  test,
} from "../../support";

test("a new service gets verified settings in one rollout, and then nothing more", async ({
  dashboard,
  apply,
  get,
  page,
}) => {
  const ref = await apply(
    deployment("web", { replicas: 2, pod: { terminationGracePeriodSeconds: 30 } }),
    service("web"),
  );
  await dashboard.detail(ref, { ready: 2 });
  // With no probe, a pod is ready before its server listens.
  const read = () => dashboard.read(`${apiPath(ref)}/recommendation`);
  await expect.poll(async () => JSON.stringify(await read())).toContain("/readyz");
  const { changes, reasons } = await read();
  const probes = ["startupProbe", "livenessProbe", "readinessProbe"];
  expect(changes.map((it) => it.field)).toEqual([...probes, "preStop", "terminationGracePeriodSeconds"]);
  expect(reasons.map((it) => it.verified)).toEqual([true, true, true, null, null]);

  await openWorkload(page, dashboard, ref);
  await page.getByRole("link", { name: "Recommend settings" }).click();
  await live(page);
  await expect(page.getByRole("region", { name: "Recommendation" })).toContainText(/GET \/readyz on port 8080 passed/);
  await expect(page.getByRole("complementary", { name: "Preview" })).toContainText(/Now: .*After: /s);
  await expectAccessible(page);
  await page.getByRole("group", { name: "readiness probe of app" }).getByLabel("Period").fill("4");
  await page.getByRole("button", { name: "Review changes" }).click();
  await applyChange(page);

  const detail = await dashboard.detail(ref, { rollout: { stage: "complete" }, ready: 2, health: "healthy" });
  expect([detail.findings, (await get("replicasets")).items.length]).toEqual([[], 2]);
  expect(detail.containers[0].readinessProbe).toMatchObject({ httpGet: { path: "/readyz" }, periodSeconds: 4 });
  expect(await read()).toEqual({ changes: [], reasons: [], notes: [] });
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with wasm" : "without wasm", () => {
    test.use({ javaScriptEnabled });

    test("one form changes, adds and removes settings, and loses nothing on the way", async ({
      dashboard,
      apply,
      get,
      page,
      browserProblems,
    }) => {
      browserProblems.allowStatus(422);
      const container = { readinessProbe: httpProbe(), livenessProbe: httpProbe("/healthz") };
      const ref = await apply(deployment("web", { container }));
      await dashboard.detail(ref);
      await page.goto(`${pagePath(ref)}/settings`);
      await page.getByRole("link", { name: "Edit all settings" }).click();
      if (javaScriptEnabled) await live(page);
      const section = (name: string) => page.getByRole("group", { name, exact: true });
      const [readiness, liveness, preStop, grace] = [
        "readiness probe of app",
        "liveness probe of app",
        "preStop hook of app",
        "grace period",
      ].map(section);
      for (const each of [readiness, liveness, preStop]) await each.locator("summary").click();
      await liveness.getByLabel("Use a liveness probe").uncheck();
      await preStop.getByLabel("Use a preStop hook").check();
      await preStop.getByLabel("Sleep for").fill("20");
      await readiness.getByRole("button", { name: "Add header" }).click();
      await readiness.getByLabel("Header 1 name").fill("X-Check");
      await readiness.getByLabel("Header 1 value").fill("1");

      const review = page.getByRole("button", { name: "Review changes" });
      await Promise.all([page.waitForEvent("load"), review.click()]);
      await expect(preStop).toContainText("grace period of 5 s");
      await grace.locator("summary").click();
      await grace.getByLabel("Grace period").fill("40");
      await review.click();
      if (javaScriptEnabled) {
        await expect(page.getByRole("heading", { name: "Review the change" })).toBeVisible();
        await page.goBack();
        await expect(liveness.locator("summary")).toContainText("removed");
        await review.click();
      }
      await page.getByRole("button", { name: "Edit in the form" }).click();
      await expect(preStop.getByLabel("Sleep for")).toHaveValue("20");
      await review.click();
      await applyChange(page);

      const stored = await get("deployment", "web");
      const [app] = podSpec(stored).containers;
      expect(podSpec(stored).terminationGracePeriodSeconds).toBe(40);
      expect([app.livenessProbe, app.lifecycle]).toEqual([undefined, { preStop: { sleep: { seconds: 20 } } }]);
      expect(app.readinessProbe.httpGet.httpHeaders).toEqual([{ name: "X-Check", value: "1" }]);
    });
  });
}
