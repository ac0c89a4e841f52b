// The editor loses nothing to a reload, to Back or to someone else's change.
import {
  applyChange,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  pagePath,
  podSpec,
  review,
  test,
} from "../../support";

const headers = [{ name: "X-One", value: "1" }];
const probes = () => ({
  readinessProbe: httpProbe("/readyz", "http", { httpGet: { path: "/readyz", port: "http", httpHeaders: headers } }),
  livenessProbe: httpProbe("/healthz"),
});

/** Opens the form for all settings, with the sections of `names` unfolded. */
async function openAll(page, ref, ...names) {
  await page.goto(`${pagePath(ref)}/settings/edit`);
  await live(page);
  const sections = names.map((name) => page.getByRole("group", { name, exact: true }));
  for (const section of sections) await section.locator("summary").click();
  return sections;
}

test("the form for all settings has presets and Try, and marks a refused input", async ({
  page,
  dashboard,
  apply,
  browserProblems,
}) => {
  browserProblems.allowStatus(422);
  const ref = await apply(deployment("web", { replicas: 1, container: probes() }));
  await dashboard.detail(ref, { ready: 1 });
  const [hook, liveness] = await openAll(page, ref, "preStop hook of app", "liveness probe of app");
  await liveness.getByLabel("Path").fill("/missing");
  await hook.getByLabel("Use a preStop hook").check();
  await hook.getByRole("button", { name: "Sleep while traffic drains" }).click();
  await expect(hook.getByLabel("Sleep for")).toHaveValue("10");
  await liveness.getByRole("button", { name: "Try on a pod" }).click();
  await expect(page.getByRole("region", { name: "Result of Try" })).toContainText("404");
  await live(page);
  await expect(page.getByRole("group", { name: "grace period", exact: true }).locator("input")).toHaveValue("15");
  await expectAccessible(page);

  const signal = page.getByRole("group", { name: "stop signal of app" });
  await signal.locator("summary").click();
  await signal.getByLabel("Stop signal").fill("quit");
  await page.getByRole("button", { name: "Review changes" }).click();
  await expect(signal).toContainText("would drop stopSignal");
  await expect(signal.getByLabel("Stop signal")).toHaveAttribute("aria-invalid", "true");
});

for (const form of ["edit?container=app&field=readinessProbe", "settings/edit"]) {
  test(`a reload of ${form} keeps the text under the caret, and a removed header`, async ({
    page,
    dashboard,
    apply,
  }) => {
    const ref = await apply(deployment("web", { container: probes() }));
    await dashboard.detail(ref);
    await page.goto(`${pagePath(ref)}/${form}`);
    await live(page);
    const isAll = form.startsWith("settings");
    const probe = isAll ? page.getByRole("group", { name: "readiness probe of app" }) : page.locator(".editor");
    if (isAll) await probe.locator("summary").click();
    await probe.getByRole("button", { name: "Remove header 1" }).click();
    await probe.getByLabel("Path").clear();
    await page.keyboard.type("/typed");
    await page.reload();
    await live(page);
    await expect(probe.getByLabel("Path")).toBeVisible();
    await expect(probe.getByLabel("Path")).toHaveValue("/typed");
    await expect(probe.getByLabel("Header 1 name")).toHaveCount(0);
  });
}

test("Back shows a conflict again, Keep theirs keeps the rest, and one's own edit is no conflict", async ({
  page,
  dashboard,
  apply,
  get,
  kubectl,
  browserProblems,
}) => {
  browserProblems.allowStatus(409);
  const ref = await apply(deployment("web", { container: probes() }));
  await dashboard.detail(ref);
  const sections = await openAll(page, ref, "readiness probe of app", "liveness probe of app", "grace period");
  for (const probe of sections.slice(0, 2)) await probe.getByLabel("Period").fill("7");
  await sections[2].getByLabel("Grace period").fill("44");
  const theirs = ["readinessProbe", "livenessProbe"].map((key) => ({
    op: "add",
    path: `/spec/template/spec/containers/0/${key}/timeoutSeconds`,
    value: 9,
  }));
  await kubectl("patch", "deployment", "web", "--type=json", "--patch", JSON.stringify(theirs));

  await page.getByRole("button", { name: "Review changes" }).click();
  const conflict = page.getByRole("heading", { name: "Someone else changed 2 of these settings" });
  await expect(conflict).toBeVisible();
  await expect(page.locator("mark", { hasText: '"timeoutSeconds": 9' })).toHaveCount(2);
  await expectAccessible(page);
  await page.getByRole("button", { name: "Review mine on top of theirs" }).click();
  await expect(page.getByRole("heading", { name: "Review the change" })).toBeVisible();
  await page.goBack();
  await expect(conflict).toBeVisible();
  await page.getByRole("button", { name: "Keep theirs" }).click();
  await applyChange(page);
  expect(podSpec(await get("deployment", "web"))).toMatchObject({
    terminationGracePeriodSeconds: 44,
    containers: [{ readinessProbe: { periodSeconds: 1, timeoutSeconds: 9 } }],
  });

  await dashboard.detail(ref, { terminationGracePeriodSeconds: 44 });
  const [readiness, liveness] = await openAll(page, ref, "readiness probe of app", "liveness probe of app");
  for (const period of ["5", "6"]) {
    for (const probe of [readiness, liveness]) await probe.getByLabel("Period").fill(period);
    await review(page);
    await applyChange(page);
    await page.goBack();
    await page.goBack();
    await live(page);
  }
  expect(podSpec(await get("deployment", "web")).containers[0].livenessProbe.periodSeconds).toBe(6);
});
