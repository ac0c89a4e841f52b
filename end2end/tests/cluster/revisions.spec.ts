import {
  answered,
  apiPath,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  pagePath,
  podSpec,
  readRules,
  test,
  workload,
  type Dashboard,
  type Json,
  type Ref,
} from "../../support";

async function revisions(dashboard: Dashboard, ref: Ref, numbers: number[]): Promise<Json[]> {
  const read = async (): Promise<Json[]> => (await dashboard.request(`${apiPath(ref)}/revisions`)).json.items ?? [];
  await expect.poll(async () => (await read()).map((it) => it.number)).toEqual(numbers);
  return read();
}

for (const kind of ["Deployment", "StatefulSet", "DaemonSet"] as const) {
  test(`the revisions of a ${kind} say what changed, and one is restored`, async ({ dashboard, apply, get, page }) => {
    const version = (image: string, periodSeconds: number, more: Json = {}): Json =>
      workload(kind, "web", {
        container: { image, livenessProbe: httpProbe("/healthz", "http", { periodSeconds }), ...more },
      });
    const ref = await apply(version("web:1", 7));
    await revisions(dashboard, ref, [1]);
    await apply(version("web:2", 7));
    await revisions(dashboard, ref, [2, 1]);
    await apply(version("web:3", 2, { readinessProbe: httpProbe() }));
    await dashboard.detail(ref, { containers: [{ image: "web:3" }] });
    const [third, second] = await revisions(dashboard, ref, [3, 2, 1]);
    expect(second).toMatchObject({ previous: 1, changes: [], images: [{ before: "web:1", image: "web:2" }] });
    expect(third).toMatchObject({
      current: true,
      restore: null,
      changes: [
        { field: "livenessProbe", from: { periodSeconds: 7 }, to: { periodSeconds: 2 } },
        { field: "readinessProbe", from: null },
      ],
    });

    await page.goto(pagePath(ref));
    await page.getByRole("link", { name: "Revisions" }).first().click();
    await expect(page.getByRole("region", { name: "Revision 3" })).toContainText("periodSeconds 7 → 2");
    await expectAccessible(page);
    await page.getByRole("button", { name: "Restore the health settings of revision 1" }).click();
    await page.getByRole("button", { name: /^Apply to/ }).click();
    await expect(page.getByRole("status", { name: "Result" })).toBeVisible();
    const [stored] = podSpec(await get(ref.kind, "web")).containers;
    expect(stored).toMatchObject({ image: "web:3", livenessProbe: { periodSeconds: 7 } });
    expect(stored.readinessProbe).toBeUndefined();
  });
}

test("a rollback is a revision of its own, and rollouts are on the timeline", async ({ dashboard, apply, kubectl }) => {
  // Its selector matches the same labels.
  await apply(deployment("web", { metadata: { name: "twin" } }));
  const ref = await apply(deployment("web"));
  await revisions(dashboard, ref, [1]);
  await apply(deployment("web", { pod: { terminationGracePeriodSeconds: 9 } }));
  await revisions(dashboard, ref, [2, 1]);
  await kubectl("rollout", "undo", "deployment/web");
  const [back, , first] = await revisions(dashboard, ref, [3, 2, 1]);
  expect(back).toMatchObject({ name: first.name, created: null, changes: [{ from: 9, to: 5 }] });
  const { timeline } = await dashboard.detail(ref, { timeline: [{ kind: "rollout" }, { kind: "rollout" }] });
  expect(timeline.map((it: Json) => it.text.slice(0, 10)).sort()).toEqual(["Revision 1", "Revision 2"]);
});

test("revisions hide env values from all, and credentials from those who may not edit", async ({
  dashboard,
  startDashboard,
  account,
  apply,
}) => {
  const livenessProbe = { exec: { command: ["check", "--password=hunter2-probe"] } };
  const env = [{ name: "DB", value: "hunter2-env" }];
  const ref = await apply(deployment("web", { container: { livenessProbe, env } }), workload("StatefulSet", "db"));
  await revisions(dashboard, ref, [1]);
  await apply(deployment("web"));
  await revisions(dashboard, ref, [2, 1]);
  const viewer = await startDashboard(await account({ rules: readRules("controllerrevisions") }));
  for (const path of [apiPath(ref), pagePath(ref)]) {
    const [full, redacted] = await Promise.all([dashboard, viewer].map((it) => it.request(`${path}/revisions`)));
    expect(full.text).toContain("hunter2-probe");
    expect(full.text).not.toContain("hunter2-env");
    expect(redacted.text).toContain("--password=••••••");
    expect(redacted.text).not.toMatch(/hunter2|Restore/);
  }
  const refused = await answered(
    403,
    viewer.request(`${apiPath({ ...ref, kind: "statefulset", name: "db" })}/revisions`),
  );
  expect(refused.error.message).toContain("controllerrevisions");
  await answered(404, viewer.request(`${apiPath({ ...ref, name: "absent" })}/revisions`));
});

test("the demo has revisions, and restoring one makes another", async ({ startDashboard }) => {
  const demo = await startDashboard({ kubeconfig: null, args: ["--demo"] });
  for (const [kind, name] of [
    ["deployment", "checkout"],
    ["statefulset", "search"],
  ]) {
    const ref = { namespace: "shop", kind, name };
    const [, first] = await revisions(demo, ref, [2, 1]);
    await answered(200, demo.edit(ref, first.restore.changes));
    await expect.poll(async () => (await demo.read(`${apiPath(ref)}/revisions`)).items[0].number).toBe(3);
  }
  expect(Object.keys((await demo.read("/api/v1/openapi.json")).paths).join()).toContain("{name}/revisions");
});
