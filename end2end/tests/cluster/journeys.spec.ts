// Whole jobs, in the browser, on pods that a real kubelet probes.
import {
  applyChange,
  card,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openForm,
  openTab,
  openWorkload,
  pagePath,
  podSpec,
  review,
  test,
  withoutReload,
} from "../../support";

test("a failing readiness probe is found, mended in the form, seen to pass, and undone", async ({
  page,
  dashboard,
  scenario,
  namespace,
  get,
}) => {
  await dashboard.detail(await scenario("wrong-port"));
  const original = (await get("deployment", "wrong-port")).spec.template;

  await page.goto(`/?namespace=${namespace}`);
  await expect(page.locator('td[data-label="Readiness"]')).toContainText("failing");
  await page.getByRole("link", { name: "wrong-port" }).click();
  await expect(card(page, "Readiness probe")).toContainText("failing");
  await expect(page.locator("#pods")).toContainText("connection refused");

  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Port", { exact: true }).fill("8080");
  await review(page);
  await expect(page.locator(".diff del")).toHaveText([/port: 8000/]);
  await expect(page.locator(".diff ins")).toHaveText([/port: 8080/]);
  await expect(page.locator("main")).toContainText("A rolling update replaces 1 pod");
  expect((await get("deployment", "wrong-port")).spec.template).toEqual(original);

  await applyChange(page);
  const stillSamePage = await withoutReload(page);
  await expect(card(page, "Readiness probe")).toContainText("passing");
  await expect(page.locator(".standing")).toContainText("healthy");
  await expect(page.getByRole("status", { name: "Result" })).toContainText("Rolled out");
  await stillSamePage();
  await expectAccessible(page);

  await page.getByRole("button", { name: "Undo" }).click();
  await expect(page.locator(".diff ins")).toHaveText([/port: 8000/]);
  await applyChange(page);
  expect((await get("deployment", "wrong-port")).spec.template).toEqual(original);
  await expect(card(page, "Readiness probe")).toContainText("failing");
  await expect(page.locator("#pods tbody", { hasText: "older template" }).first()).toContainText("passing");
});

test("a diagnosis shows in the fleet and on the workload, and its cure opens the ordinary review", async ({
  page,
  dashboard,
  scenario,
  namespace,
}) => {
  const ref = await scenario("unknown-port-name");
  const { diagnoses } = await dashboard.detail(ref, { diagnoses: [{ cause: "unknown-port-name" }] });
  await page.goto(`/?namespace=${namespace}`);
  await expect(page.locator(".problem")).toContainText(diagnoses[0].title.replaceAll("`", ""));
  await expect(page.getByRole("link", { name: "1 error" })).toBeVisible();

  await openWorkload(page, dashboard, ref);
  const shown = page.getByRole("region", { name: "Diagnoses" });
  await expect(shown).toContainText(diagnoses[0].summary.replaceAll("`", ""));
  await openTab(page, "History");
  await expect(page.getByRole("region", { name: "Timeline" })).toContainText("Readiness could not run");
  await expectAccessible(page);
  await shown.getByRole("button", { name: "Review fix" }).click();
  await expect(page.locator(".diff ins")).toHaveText([/port: http/]);
  await applyChange(page);
  await expect(page.locator(".standing")).toContainText("healthy");
  await expect(shown).toBeHidden();
});

test("the previous log holds what the hooks wrote", async ({ page, dashboard, apply }) => {
  const say = (text: string) => ({ exec: { command: ["/bin/sh", "-c", `echo "${text}" > /proc/1/fd/1`] } });
  const lifecycle = { postStart: say("postStart ran"), preStop: say("preStop ran") };
  // Only the first run fails, so that its log stays the previous one.
  const failsOnce = ["sh", "-c", "[ -e /state/seen ] || { touch /state/seen; exit 1; }"];
  const livenessProbe = {
    exec: { command: failsOnce },
    initialDelaySeconds: 2,
    periodSeconds: 2,
    timeoutSeconds: 10,
    failureThreshold: 1,
  };
  const container = { lifecycle, livenessProbe, volumeMounts: [{ name: "state", mountPath: "/state" }] };
  const ref = await apply(
    deployment("hooked", { replicas: 1, container, pod: { volumes: [{ name: "state", emptyDir: {} }] } }),
  );
  await openWorkload(page, dashboard, ref);
  await expect(page.locator('td[data-label="Restarts"]')).toContainText(/1\s*exit \d+/, { timeout: 60_000 });
  await page.getByRole("link", { name: /^Previous log of app/ }).click();
  await expect(page.getByRole("region", { name: "Log" })).toHaveText(/postStart ran\s+preStop ran/);
  await expectAccessible(page);
  await page.getByRole("link", { name: "Current", exact: true }).click();
  await expect(page.getByRole("region", { name: "Log" })).toHaveText("postStart ran");
});

test("markup in a command, a header and an event stays text", async ({ page, dashboard, apply, namespace, get }) => {
  const markup = `</textarea></leptos-island><img src=x onerror="alert(1)"><script>alert(2)</script>&amp;`;
  const command = ["sh", "-c", 'echo "$0"; exit 1', markup];
  const livenessProbe = httpProbe("/healthz", "http", { failureThreshold: 100 });
  livenessProbe.httpGet.httpHeaders = [{ name: "X-Note", value: markup }];
  const container = { readinessProbe: { exec: { command }, periodSeconds: 2, timeoutSeconds: 10 }, livenessProbe };
  const ref = await apply(deployment("marked", { replicas: 1, container }));
  const expectInert = () => expect(page.locator("main img, main script")).toHaveCount(0);

  // The event arrives by a live update, and then in a page from the server.
  await openWorkload(page, dashboard, ref);
  await expect(page.locator("#pods samp").first()).toHaveText(markup);
  await expectInert();
  await page.reload();
  await expect(page.locator("#pods samp").first()).toHaveText(markup);
  await expect(card(page, "Readiness probe")).toContainText(markup);
  await expect(card(page, "Liveness probe")).toContainText(markup);
  await expectInert();

  await openForm(page, "Edit the readiness probe of app");
  await expect(page.getByLabel("Argument 3", { exact: true })).toHaveValue(markup);
  await page.getByRole("button", { name: "Add argument" }).click();
  await expect(page.getByLabel("Argument 3", { exact: true })).toHaveValue(markup);
  await page.getByLabel("Period").fill("3");
  await expectInert();
  await review(page);
  await expectInert();
  await applyChange(page);
  expect(podSpec(await get("deployment", "marked")).containers[0].readinessProbe.exec.command).toEqual(command);

  await page.goto(`/?namespace=${namespace}&q=${encodeURIComponent(markup)}`);
  await expect(page.getByRole("searchbox")).toHaveValue(markup);
  await live(page);
  await expectInert();
});

test.describe("with JavaScript off", () => {
  test.use({ javaScriptEnabled: false });

  test("a command is added row by row, checked, applied and undone", async ({
    page,
    dashboard,
    apply,
    get,
    namespace,
    browserProblems,
  }) => {
    browserProblems.allowStatus(422);
    const ref = await apply(deployment("plain"), deployment("other"));
    await dashboard.detail(ref);
    await page.goto(`/?namespace=${namespace}`);
    await page.getByRole("searchbox").fill("pla");
    await page.getByRole("button", { name: "Filter" }).click();
    await expect(page.locator("[data-row]")).toHaveText(["plain"]);
    await page.getByRole("link", { name: "plain" }).click();

    await page.getByRole("link", { name: "Add the liveness probe of app" }).click();
    await page.getByLabel("Command", { exact: true }).and(page.getByRole("radio")).check();
    await page.getByLabel("Program", { exact: true }).fill("test");
    await page.getByRole("button", { name: "Add argument" }).click();
    await page.getByLabel("Argument 1", { exact: true }).fill("-e /tmp/a b");
    await page.getByLabel("Period").fill("soon");
    await page.getByLabel("Period").press("Enter");
    await expect(page.locator("#periodSeconds-message")).toHaveText("Must be a whole number.");
    await expect(page.getByLabel("Argument 1", { exact: true })).toHaveValue("-e /tmp/a b");
    await page.getByLabel("Period").fill(" 2 min ");
    await review(page);
    await applyChange(page);
    expect(page.url().replace(/[0-9a-f]{16}$/, "")).toBe(`${dashboard.url}${pagePath(ref)}?edit=`);
    const stored = async () => podSpec(await get("deployment", "plain")).containers[0].livenessProbe;
    expect(await stored()).toMatchObject({ exec: { command: ["test", "-e /tmp/a b"] }, periodSeconds: 120 });

    await page.getByRole("button", { name: "Undo" }).click();
    await applyChange(page);
    expect(await stored()).toBeUndefined();
  });
});
