// The editor loses nothing and repeats nothing, whatever the browser's own buttons do.
import {
  answered,
  applyButton,
  applyChange,
  change,
  deployment,
  expect,
  httpProbe,
  live,
  openForm,
  openWorkload,
  pagePath,
  podSpec,
  review,
  test,
  type Json,
} from "../../support";

const web = (): Json => deployment("web", { container: { readinessProbe: httpProbe() } });
const receipt = (page: Json): Json => page.getByRole("status", { name: "Result" });
const app = (object: Json): Json => podSpec(object).containers[0];

test("no reload, Back or second click writes twice, even once the edit has been reverted", async ({
  startDashboard,
  apiFront,
  apply,
  page,
}) => {
  const ref = await apply(web());
  const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args: ["-n", ref.namespace] });
  const writes = (): number => apiFront.patches().filter((it) => it === "write").length;
  await openWorkload(page, dashboard, ref);
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Timeout").fill("7");
  await review(page);
  const field = (name: string): Promise<string> => page.locator(`[name=${name}]`).inputValue();
  const form = { action: "apply", changes: await field("changes"), template: await field("template") };
  const clicks = await Promise.all([1, 2].map(() => dashboard.submit(pagePath(ref), form)));
  expect(clicks.map((it) => it.status)).toEqual([303, 303]);
  expect(clicks[0].headers.location).toBe(clicks[1].headers.location);
  await applyChange(page);

  const posts: string[] = [];
  page.on("request", (request) => void (request.postData()?.includes("action=apply") && posts.push(request.url())));
  await page.reload();
  await expect(receipt(page)).toContainText(/Applied to.*Rolled out/s);
  await live(page);
  await apply(web());
  await expect(receipt(page)).toContainText("Reverted");
  await expect(receipt(page)).not.toContainText(/Rolled out|Undo/);
  await page.goBack();
  expect(posts).toEqual([]);

  await applyButton(page).click();
  await expect(receipt(page)).toContainText("Reverted");
  expect(writes()).toBe(1);
});

test("another replica shows the receipt, and no cookie holds a credential", async ({
  dashboard,
  startDashboard,
  apply,
  page,
  context,
}) => {
  const ref = await apply(web());
  const other = await startDashboard({ args: ["-n", ref.namespace] });
  const showOnOther = (): Promise<unknown> => page.goto(page.url().replace(dashboard.url, other.url));
  await openWorkload(page, dashboard, ref);
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Timeout").fill("7");
  await review(page);
  await applyChange(page);
  await showOnOther();
  await expect(receipt(page).getByRole("button", { name: "Undo" })).toBeVisible();

  await openWorkload(page, dashboard, ref);
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Path").fill("/readyz?token=hunter2");
  await review(page);
  await applyChange(page);
  await expect(receipt(page).getByRole("button", { name: "Undo" })).toBeVisible();
  expect(page.url()).not.toContain("hunter2");
  await showOnOther();
  await expect(receipt(page)).toContainText(/Applied to.*Rolled out/s);
  await expect(receipt(page).getByRole("button", { name: "Undo" })).toHaveCount(0);
  await receipt(page).getByRole("link", { name: "Get the patch" }).click();
  await expect(page.locator("#kustomize")).toContainText("token=••••••");
  expect(await page.content()).not.toContain("hunter2");

  await context.clearCookies();
  await page.goBack();
  await expect(page.locator("#receipt")).toContainText("no longer has the receipt");
});

test("Back from Review keeps the draft, with its added rows and a credential", async ({
  dashboard,
  apply,
  page,
  get,
}) => {
  await openWorkload(page, dashboard, await apply(web()));
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Path").fill("/typed");
  await page.getByLabel("Scheme").selectOption("HTTPS");
  await page.getByRole("button", { name: "Add header" }).click();
  await page.getByLabel("Header 1 name").fill("Authorization");
  await page.getByLabel("Header 1 value").fill("Bearer hunter2");
  const expectDraft = async (): Promise<void> => {
    await expect(page.getByLabel("Path")).toHaveValue("/typed");
    await expect(page.getByLabel("Scheme")).toHaveValue("HTTPS");
    await expect(page.getByLabel("Header 1 value")).toHaveValue("Bearer hunter2");
  };
  await review(page);
  await page.goBack();
  await expectDraft();

  // This form is the result of a POST.
  await review(page);
  await page.getByRole("button", { name: "Edit in the form" }).click();
  await live(page);
  await page.getByLabel("Period").fill("9");
  await review(page);
  await page.goBack();
  await expectDraft();
  await page.reload();
  await expectDraft();
  await review(page);
  await applyChange(page);
  expect(app(await get("deployment", "web")).readinessProbe).toMatchObject({
    httpGet: { path: "/typed", scheme: "HTTPS", httpHeaders: [{ value: "Bearer hunter2" }] },
    periodSeconds: 9,
  });
});

test.describe("without scripts", () => {
  test.use({ javaScriptEnabled: false });

  test("Back from Review keeps the draft", async ({ dashboard, apply, page }) => {
    const ref = await apply(web());
    await dashboard.detail(ref);
    await page.goto(`${pagePath(ref)}/edit?container=app&field=readinessProbe`);
    await page.getByLabel("Path").fill("/typed");
    await review(page);
    await page.goBack();
    await expect(page.getByLabel("Path")).toHaveValue("/typed");

    await page.getByRole("button", { name: "Add header" }).click();
    await page.getByLabel("Header 1 name").fill("X-Probe");
    await review(page);
    await page.goBack();
    await expect(page.getByLabel("Header 1 name")).toHaveValue("X-Probe");
    await expect(page.getByLabel("Path")).toHaveValue("/typed");
  });
});

test("when two people add one probe, mine on top of theirs keeps what only they set", async ({
  dashboard,
  apply,
  page,
  get,
  browserProblems,
}) => {
  browserProblems.allowStatus(409);
  const ref = await apply(web());
  await openWorkload(page, dashboard, ref);
  await page.goto(`${pagePath(ref)}/edit?container=app&field=livenessProbe`);
  await live(page);
  await page.getByLabel("Period").fill("20");
  await page.getByRole("button", { name: "Add header" }).click();
  await page.getByLabel("Header 1 name").fill("Mine");
  await page.getByLabel("Header 1 value").fill("1");
  const httpGet = { path: "/readyz", port: "http", httpHeaders: [{ name: "Theirs", value: "2" }] };
  const theirs = change(await dashboard.detail(ref), "livenessProbe", { httpGet, initialDelaySeconds: 40 });
  await answered(200, dashboard.edit(ref, [theirs]));
  await page.getByRole("button", { name: "Review change" }).click();
  await page.getByRole("button", { name: "Review mine on top of theirs" }).click();
  await applyChange(page);
  expect(app(await get("deployment", "web")).livenessProbe).toMatchObject({
    httpGet: { httpHeaders: [{ name: "Theirs" }, { name: "Mine" }] },
    initialDelaySeconds: 40,
    periodSeconds: 20,
  });
});

test("Review and the API's dry run give the findings that a change brings", async ({ dashboard, apply, page }) => {
  const ref = await apply(web());
  const dryRun = async (probe: Json): Promise<Json> => {
    const changes = [change(await dashboard.detail(ref), "readinessProbe", probe)];
    return (await answered(200, dashboard.edit(ref, changes, { dryRun: true }))).findings;
  };
  expect(await dryRun(httpProbe("/readyz", "web"))).toMatchObject([{ rule: "unknown-port-name", severity: "error" }]);
  expect(await dryRun(httpProbe("/other"))).toEqual([]);

  await openWorkload(page, dashboard, ref);
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Port", { exact: true }).fill("web");
  await review(page);
  await expect(page.locator("#findings")).toContainText(/error.*unknown-port-name/s);
});
