import { parse } from "yaml";
import {
  answered,
  apiPath,
  change,
  container,
  deployment,
  expect,
  expectAccessible,
  graceChange,
  httpProbe,
  pagePath,
  podSpec,
  readRules,
  test,
  workload,
  type Json,
} from "../../support";
import { laxCrd } from "../../support/bad-objects";
import { kubectl } from "../../support/kubectl";
import { kustomize } from "../../support/kustomize";
import { install } from "../../support/owners";

const DRIVERS = {
  Application: "argoproj.io/v1alpha1",
  Kustomization: "kustomize.toolkit.fluxcd.io/v1",
  HelmRelease: "helm.toolkit.fluxcd.io/v2",
};

/** Just enough for the API server to store them. No controller acts on them. */
function installDrivers(): Promise<void> {
  const crds = Object.entries(DRIVERS).map(([kind, apiVersion]) => {
    const [group, version] = apiVersion.split("/");
    return laxCrd(group, kind, version);
  });
  return install(kubectl, ...crds);
}

function manager(name: string, overrides: Json = {}): Json {
  const livenessProbe = httpProbe("/healthz", 8080, { initialDelaySeconds: 15, periodSeconds: 20 });
  return container({ name, args: ["--health-probe-bind-address=:8080"], livenessProbe, ...overrides });
}

test("review says who manages a workload, and whether they will revert the edit", async ({
  dashboard,
  startDashboard,
  account,
  apply,
  namespace,
}) => {
  await installDrivers();
  const driver = (kind: keyof typeof DRIVERS, name: string, spec: Json): Json => {
    return { apiVersion: DRIVERS[kind], kind, metadata: { name }, spec };
  };
  const argo = (name: string, application: string): Json => ({
    annotations: { "argocd.argoproj.io/tracking-id": `${application}:apps/Deployment:${namespace}/${name}` },
  });
  const flux = (tool: string): Json => ({
    labels: { [`${tool}.toolkit.fluxcd.io/name`]: "shop", [`${tool}.toolkit.fluxcd.io/namespace`]: namespace },
  });
  const cases: [string, Json, string, string, RegExp][] = [
    ["heals", argo("heals", namespace), "argo-cd", "soon", /self-heals, so the edit will be reverted/],
    ["manual", argo("manual", `${namespace}_manual`), "argo-cd", "later", /Application e2e-\w+\/manual.*next sync/],
    ["orphan", argo("orphan", "deleted"), "argo-cd", "maybe", /may be reverted/],
    ["drifts", flux("kustomize"), "flux", "soon", /will be reverted within 7m/],
    ["release", flux("helm"), "flux", "later", /HelmRelease.*next upgrade/],
    ["chart", { annotations: { "meta.helm.sh/release-name": "shop" } }, "helm", "later", /release shop/],
  ];
  await apply(
    driver("Application", namespace, { syncPolicy: { automated: { selfHeal: true } } }),
    driver("Application", "manual", {}),
    driver("Kustomization", "shop", { interval: "7m" }),
    driver("HelmRelease", "shop", { interval: "7m" }),
    ...cases.map(([name, metadata]) => deployment(name, { metadata })),
  );
  const patch = { apiGroups: ["apps"], resources: ["deployments"], verbs: ["patch"] };
  const limited = await startDashboard(await account({ rules: [...readRules(), patch] }));
  for (const [name, , manager, revert, sentence] of cases) {
    const ref = { namespace, kind: "deployment", name };
    const changes = [graceChange(await dashboard.detail(ref), 9)];
    const review = (by = dashboard): Promise<Json> => answered(200, by.edit(ref, changes, { dryRun: true }));
    expect((await review()).management, name).toEqual({ manager, revert, summary: expect.stringMatching(sentence) });
    expect((await review(limited)).management.summary, name).toContain("may be reverted");
  }
});

for (const kind of ["Deployment", "CronJob"] as const) {
  test(`kustomize builds a ${kind}'s exported patch to what Apply stores`, async ({ dashboard, apply, get }) => {
    const app = { livenessProbe: httpProbe(), readinessProbe: httpProbe(), env: [{ name: "DB", value: "hunter2" }] };
    const initContainers = [container({ name: "migrate" }), container({ name: "proxy", restartPolicy: "Always" })];
    const manifest = workload(kind, "web", { container: app, pod: { initContainers }, metadata: { name: "web.v2" } });
    const ref = await apply(manifest);
    const detail = await dashboard.detail(ref);
    const awkward = [
      "yes",
      "0755",
      "1e3",
      "~",
      "",
      ' a: "$(date)" #b ',
      "one\n  two\n\n",
      "é\u2028\t",
      "long ".repeat(60),
    ];
    const changes = [
      change(detail, "livenessProbe", { tcpSocket: { port: 8080 }, periodSeconds: 9 }),
      change(detail, "readinessProbe", null),
      change(detail, "preStop", { exec: { command: ["sh", ...awkward] } }, "proxy"),
      graceChange(detail, 44),
    ];
    const review = await answered(200, dashboard.edit(ref, changes));
    const applied = podSpec(await get(ref.kind, ref.name));
    expect(review.kustomize + review.snippet).not.toContain("hunter2");
    expect(podSpec(parse(review.snippet)).initContainers).toEqual([
      { name: "proxy", lifecycle: applied.initContainers[1].lifecycle },
    ]);

    const bystander = { ...manifest, metadata: { name: "web-v2" } };
    const built = await kustomize([manifest, bystander], review.kustomize);
    expect(built["web-v2"]).toEqual(bystander);
    await apply({ ...built["web.v2"], metadata: { name: "built" } });
    expect(podSpec(await get(ref.kind, "built"))).toEqual(applied);
  });
}

test("the workload page says when an edit has been reverted", async ({ dashboard, apply, page }) => {
  const manifest = deployment("web", { metadata: { annotations: { "meta.helm.sh/release-name": "shop" } } });
  const ref = await apply(manifest);
  const { undo } = await answered(200, dashboard.edit(ref, [graceChange(await dashboard.detail(ref), 40)]));
  await answered(200, dashboard.edit(ref, undo.changes));
  const undone = await dashboard.detail(ref, { terminationGracePeriodSeconds: 5 });
  expect(undone.reverted).toEqual([]);

  await page.goto(`${pagePath(ref)}/edit?field=terminationGracePeriodSeconds`);
  await page.locator("[name=value]").fill("50");
  await page.getByRole("button", { name: "Review change" }).click();
  await expect(page.locator("#management")).toContainText("Helm manages this workload, through the release shop");
  await expect(page.locator("#kustomize")).toContainText("value: 50");
  await expectAccessible(page);
  await page.getByRole("button", { name: /^Apply to/ }).click();
  await expect(page.getByRole("status", { name: "Result" })).toBeVisible();
  await expect(page.locator("#reverted")).toHaveCount(0);
  await apply(manifest);
  await expect(page.getByRole("status", { name: "Result" })).toContainText("has been reverted.");
  await page.goto(pagePath(ref));
  await expect(page.locator("#reverted")).toContainText("The edit to the grace period has been reverted.");
});

test("someone who cannot write gets a fix as a patch, redacted", async ({ startDashboard, account, apply, page }) => {
  const app = manager("app");
  app.livenessProbe.httpGet.httpHeaders = [{ name: "Authorization", value: "Bearer hunter2-token" }];
  const ref = await apply(deployment("web", { container: app }));
  const viewer = await startDashboard(await account({ rules: readRules() }));
  await page.goto(viewer.url + pagePath(ref));
  await page.getByRole("link", { name: "Get the patch for operator-without-startup" }).click();
  await expect(page.locator("#kustomize")).toContainText(/startupProbe[^]*••••••/);
  await expect(page.getByText("Credentials are hidden from you")).toBeVisible();
  expect(await page.content()).not.toContain("hunter2");
  await expectAccessible(page);

  expect((await viewer.request(`${apiPath(ref)}/patch?rule=operator-without-startup`)).text).not.toContain("hunter2");
  const { text } = await viewer.request("/api/v1/fixes?rule=operator-without-startup");
  expect(text).toMatch(/Left out .*web: Its fix holds a credential[^]*patches: \[\]/);
  await answered(404, viewer.request(`${apiPath(ref)}/patch?cause=near-miss`));
  await answered(400, viewer.request(`${apiPath(ref)}/patch`));
});

test("a read-only dashboard gives a cure as a patch", async ({ startDashboard, page }) => {
  const viewer = await startDashboard({ args: ["--read-only", "-n", "scenarios"] });
  const ref = { namespace: "scenarios", kind: "deployment", name: "wrong-port" };
  await viewer.detail(ref, { diagnoses: [{ cause: "connection-refused" }] });
  await page.goto(viewer.url + pagePath(ref));
  await page
    .locator("#diagnoses")
    .getByRole("link", { name: /^Get the patch/ })
    .click();
  await expect(page.locator("#snippet")).toContainText(/name: wrong-port[^]*readinessProbe/);
});

test("one rule's fixes are downloaded for all that the filter matches", async ({
  dashboard,
  apply,
  namespace,
  page,
}) => {
  const rule = "operator-without-startup";
  const manifests = [
    deployment("op-a", { pod: { containers: [manager("one"), manager("two", { ports: [] })] } }),
    workload("StatefulSet", "op-b", { container: manager("app") }),
    deployment("op-plain"),
    deployment("other", { container: manager("app") }),
  ];
  await apply(...manifests, workload("Job", "op-job", { container: manager("app") }));
  await expect
    .poll(() => dashboard.names({ namespace, rule, sort: "name" }))
    .toEqual(["op-a", "op-b", "op-job", "other"]);
  await page.goto(`/?${new URLSearchParams({ namespace, q: "op-", rule, limit: "1" })}`);
  const link = page.getByRole("link", { name: "Download the fixes" });
  const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
  const component = Buffer.concat(await (await download.createReadStream()).toArray()).toString();
  expect(component).toContain("job/op-job: No safe fix");

  const built = await kustomize(manifests, "components: [fixes]", { "fixes/kustomization.yaml": component });
  await apply(...Object.values(built));
  await expect.poll(() => dashboard.names({ namespace, rule, sort: "name" })).toEqual(["op-job", "other"]);
  await answered(400, dashboard.request("/api/v1/fixes?rule=no-such-rule"));
  await answered(400, dashboard.request("/api/v1/fixes"));
});

test.describe("without scripts", () => {
  test.use({ javaScriptEnabled: false });

  test("a preset's line is in the previous log after a restart", async ({ dashboard, apply, kubectl, get, page }) => {
    const livenessProbe = httpProbe("/healthz", "http", { failureThreshold: 5 });
    const ref = await apply(deployment("web", { container: { livenessProbe } }));
    await dashboard.detail(ref);
    await page.goto(`${pagePath(ref)}/edit?container=app&field=preStop`);
    await page.getByRole("button", { name: "Sleep while traffic drains" }).click();
    await expect(page.locator("[name=seconds]")).toHaveValue("10");
    await expect(page.getByLabel("Pod's grace period")).toHaveValue("15");
    await page.getByRole("button", { name: "Write a line to the log" }).click();
    await page.getByRole("button", { name: "Review change" }).click();
    await page.getByRole("button", { name: /^Apply to/ }).click();
    expect(podSpec(await get("deployment", "web")).containers[0].lifecycle.preStop).toEqual({
      exec: { command: ["/bin/sh", "-c", 'echo "$(date) preStop hook ran" > /proc/1/fd/1'] },
    });

    await kubectl("scale", "deployment/web", "--replicas=1");
    const [pod] = (await dashboard.detail(ref, { ready: 1 })).pods;
    await expect(() => kubectl("exec", pod.name, "--", "rm", "/tmp/healthz")).toPass();
    await dashboard.detail(ref, { pods: [{ containers: [{ restarts: 1, ready: true }] }] });
    await page.goto(`${pagePath(ref)}/logs?pod=${pod.name}&container=app&previous=true`);
    await expect(page.getByRole("region", { name: "Log" })).toContainText(/\d\d:\d\d:\d\d .* preStop hook ran/);
  });
});
