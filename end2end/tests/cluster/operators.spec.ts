import {
  answered,
  applyChange,
  change,
  deployment,
  expect,
  httpProbe,
  openWorkload,
  podSpec,
  test,
  type Json,
} from "../../support";

/** As scaffolded, with no declared port, but quicker to be ready. */
function operator(name: string, paths: string): Json {
  const serve = `trap exit TERM; for f in ${paths}; do echo ok >/tmp/$f; done; httpd -f -p 8081 -h /tmp & wait`;
  const livenessProbe = httpProbe("/healthz", 8081, { initialDelaySeconds: 15, periodSeconds: 20 });
  const probes = { livenessProbe, readinessProbe: httpProbe("/readyz", 8081, { periodSeconds: 3 }) };
  return deployment(name, {
    replicas: 1,
    container: { name: "manager", command: ["sh", "-c", serve], ports: [], ...probes },
  });
}

test("a manager's startup probe asks /startz only where that is served", async ({ dashboard, apply, get, page }) => {
  const plain = await apply(operator("plain", "healthz readyz"));
  const extended = await apply(operator("extended", "healthz readyz startz"));
  const detail = await dashboard.detail(plain, { ready: 1, findings: [{ rule: "operator-without-startup" }] });
  const draft = [change(detail, "startupProbe", httpProbe("/startz", 8081), "manager")];
  const warnings = async (): Promise<string> =>
    (await answered(200, dashboard.edit(plain, draft, { dryRun: true }))).warnings.join();
  await expect.poll(warnings).toMatch(/404.*does not serve \/startz/);

  for (const [ref, path] of [
    [plain, "/healthz"],
    [extended, "/startz"],
  ] as const) {
    await dashboard.detail(ref, { ready: 1 });
    // On a loaded machine a trial can outlast the review's patience.
    await expect(async () => {
      await openWorkload(page, dashboard, ref);
      await page.getByRole("button", { name: "Review fix for operator-without-startup" }).click();
      await expect(page.locator(".diff")).toContainText(`path: ${path}`, { timeout: 5000 });
    }).toPass();
    await applyChange(page);
    expect(podSpec(await get("deployment", ref.name)).containers[0].startupProbe.httpGet).toMatchObject({
      path,
      port: 8081,
    });
    await dashboard.detail(ref, { findings: [], health: "healthy", rollout: { stage: "complete" } });
  }
});
