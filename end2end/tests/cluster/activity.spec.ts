// Incidents, and the authors of changes, with real pods and real deployers.
import {
  answered,
  apiPath,
  change,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openWorkload,
  pagePath,
  test,
  withoutReload,
  type Json,
} from "../../support";

test.use({ timezoneId: "Asia/Kolkata", permissions: ["clipboard-read", "clipboard-write"] });

test("three workloads that fail together, are edited and recover are one ended incident", async ({
  dashboard,
  startDashboard,
  apply,
  get,
  kubectl,
  namespace,
  page,
}) => {
  const names = ["api", "billing", "cart"];
  const app = (name: string): Json => deployment(name, { replicas: 1, container: { readinessProbe: httpProbe() } });
  await apply(...[...names, "bystander"].map(app));
  const refs = [...names, "bystander"].map((name) => ({ namespace, kind: "deployment", name }));
  const ready = await Promise.all(refs.map((ref) => dashboard.detail(ref, { health: "healthy", ready: 1 })));
  await page.goto(`/activity?namespace=${namespace}`);
  await live(page);
  await expect(page.locator("main")).toContainText("No incident, rollout or change is known");
  const stillSamePage = await withoutReload(page);

  await Promise.all(ready.slice(0, 3).map(({ pods }) => kubectl("exec", pods[0].name, "--", "rm", "/tmp/readyz")));
  const failing = { health: "failing", since: expect.any(String), diagnoses: [{ cause: "bad-status" }] };
  const details = await Promise.all(refs.slice(0, 3).map((ref) => dashboard.detail(ref, failing)));
  const incident = page.getByRole("article", { name: "Incident" });
  await expect(incident).toContainText(/3 workloads began to fail together\s*ongoing/);
  expect((await dashboard.names({ namespace, sort: "-since" })).at(-1)).toBe("bystander");

  // An edit in the second in which the failure began would count as a possible cause.
  const latest = (times: string[]): number => Math.max(...times.map(Date.parse));
  const lastFailure = async (): Promise<number> =>
    latest(
      (await get("events")).items.filter((it: Json) => it.reason === "Unhealthy").map((it: Json) => it.lastTimestamp),
    );
  await expect.poll(lastFailure).toBeGreaterThan(latest(details.map((detail) => detail.since)));
  for (const detail of details) {
    const probe = { ...detail.containers[0].readinessProbe, httpGet: { path: "/healthz", port: "http" } };
    await answered(200, dashboard.edit(detail, [change(detail, "readinessProbe", probe)]));
  }
  const read = (from = dashboard): Promise<Json> => from.read(`/api/v1/activity?namespace=${namespace}`);
  await expect.poll(read, { timeout: 60_000 }).toMatchObject({ incidents: [{ endedAt: expect.any(String) }] });
  const { incidents, changes } = await read();
  const byName = (a: Json, b: Json): number => a.name.localeCompare(b.name);
  expect(incidents[0].workloads.sort(byName)).toMatchObject(names.map((name) => ({ name, cause: "bad-status" })));
  const user = JSON.parse(await kubectl("auth", "whoami", "--output=json")).status.userInfo.username;
  const summary = "Changed the readiness probe of app: httpGet.path from /readyz to /healthz.";
  expect(changes.sort(byName)).toMatchObject(names.map((name) => ({ name, user, summary, rebuilt: false })));

  await expect(incident).toContainText(/3 workloads failed together\s*ended.*UTC\+5:30/s);
  await expect(incident).toContainText(/Facts.*statuscode: 404.*Guess.*may have one cause/s);
  await expect(page.locator("li.change .author")).toHaveText(names.map(() => `by ${user}`));
  await stillSamePage();
  await expectAccessible(page);
  await incident.getByRole("button", { name: "Copy as Markdown" }).click();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toMatch(/^\*\*3 workloads failed together\*\*: .* UTC to [^]*\/billing`/);
  await page.goto(/\[Open in probescope\]\((.*)\)/.exec(copied)?.[1] ?? "");
  await expect(incident).toContainText("3 workloads failed together");

  await page.goto(`${pagePath(refs[0])}/revisions`);
  await expect(page.getByRole("region", { name: "Revision 2" })).toContainText(`by ${user}`);
  const restarted = await startDashboard({ args: ["-n", namespace] });
  expect((await read(restarted)).changes).toMatchObject(names.map(() => ({ user, summary, rebuilt: true })));
});

test("a change from elsewhere names its field manager, and never a person", async ({ dashboard, apply, kubectl }) => {
  const app = (periodSeconds: number): Json =>
    deployment("web", { container: { livenessProbe: httpProbe("/healthz", "http", { periodSeconds }) } });
  const ref = await apply(app(5));
  await dashboard.detail(ref);
  const patch = JSON.stringify({ spec: { template: app(9).spec.template } });
  await kubectl("patch", "deployment/web", "--field-manager=argocd-controller", "--patch", patch);
  const author = { user: null, manager: "argocd-controller" };
  const summary = "Changed the liveness probe of app: periodSeconds from 5 to 9.";
  await expect
    .poll(() => dashboard.read(`/api/v1/activity?namespace=${ref.namespace}&since=10m`))
    .toMatchObject({ incidents: [], changes: [{ ...author, summary }], rollouts: [author] });
  await expect.poll(() => dashboard.read(`${apiPath(ref)}/revisions`)).toMatchObject({ items: [author, {}] });
  expect((await dashboard.request(`/activity?namespace=${ref.namespace}`)).text).toContain("Argo CD");
  expect((await answered(400, dashboard.request("/api/v1/activity?since=yesterday"))).error.field).toBe("since");
});

test("the Revisions tab comes back by itself after an outage", async ({
  startDashboard,
  apiProxy,
  apply,
  page,
  browserProblems,
}) => {
  browserProblems.allowStatus(503);
  const ref = await apply(deployment("web"));
  const dashboard = await startDashboard({ kubeconfig: apiProxy.kubeconfig, args: ["-n", ref.namespace] });
  await openWorkload(page, dashboard, ref);
  apiProxy.cut();
  // The banner moves the tabs down, and a click at that moment would miss.
  await expect(page.getByRole("region", { name: "Cluster status" }).getByRole("alert")).toBeVisible();
  await page.getByRole("link", { name: "Revisions" }).click();
  await expect(page.locator("main").getByRole("alert")).toBeVisible();
  const stillSamePage = await withoutReload(page);
  await apply(deployment("web", { pod: { terminationGracePeriodSeconds: 9 } }));
  apiProxy.restore();
  await expect(page.getByRole("region", { name: "Revision 2" })).toContainText("5 → 9");
  await stillSamePage();
});
