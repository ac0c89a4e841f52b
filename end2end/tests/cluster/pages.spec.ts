// What the pages show, to whom, and how they keep up.
import {
  card,
  container,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openForm,
  openTab,
  openWorkload,
  pagePath,
  readRules,
  review,
  test,
  withoutReload,
  workload,
} from "../../support";

const EDIT_CONTROLS = 'main :is(a[href*="/edit"], form[method="post"]:has([name="changes"]))';

test("the fleet's search, filters, order and page live in the URL", async ({ page, dashboard, apply, namespace }) => {
  const probed = { container: { readinessProbe: httpProbe() } };
  await apply(deployment("alpha", probed), deployment("beta"), workload("CronJob", "gamma"));
  await expect.poll(() => dashboard.names({ namespace })).toHaveLength(3);
  await page.goto(`/?namespace=${namespace}`);
  await live(page);
  const rows = page.locator("[data-row]");

  await page.keyboard.press("/");
  await page.keyboard.type("ta");
  await expect(rows).toHaveText(["beta"]);
  await expect(page.getByRole("searchbox")).toBeFocused();
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Lacks").selectOption("readiness");
  await expect(rows).toHaveText(["beta", "gamma"]);
  await page.getByLabel("Kind").selectOption("cronjob");
  await expect(page).toHaveURL(/kind=cronjob&lacks=readiness/);
  await page.reload();
  await expect(rows).toHaveText(["gamma"]);

  await page.goto(`/?namespace=${namespace}&limit=2&sort=name`);
  await page.getByRole("link", { name: "Workload", exact: true }).click();
  await expect(rows).toHaveText(["gamma", "beta"]);
  await page.getByRole("link", { name: "Next" }).click();
  await expect(rows).toHaveText(["alpha"]);
  await page.getByRole("link", { name: "3 idle" }).click();
  await expect(page).toHaveURL(/health=idle&sort=-name/);

  await live(page);
  await page.keyboard.press("?");
  await expect(page.getByRole("heading", { name: "Keys" })).toBeVisible();
  for (const key of ["Escape", "j", "j", "k", "j", "Enter"]) await page.keyboard.press(key);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("beta");

  await page.setViewportSize({ width: 390, height: 800 });
  await page.goto(`/?namespace=${namespace}&limit=2&offset=8&sort=name`);
  await expect(rows, "a page past the end shows the last").toHaveText(["gamma"]);
  await live(page);
  await page.getByLabel("Sort").selectOption("-name");
  await expect(rows).toHaveText(["gamma", "beta"]);
});

test("a live update keeps the scroll and the focus, and sends only the rows that changed", async ({
  page,
  dashboard,
  apply,
  kubectl,
  namespace,
}) => {
  const names = Array.from({ length: 20 }, (_, index) => `app-${index + 10}`);
  await apply(...names.map((name) => deployment(name)));
  await expect.poll(() => dashboard.names({ namespace })).toEqual(names);
  await page.setViewportSize({ width: 1280, height: 400 });
  const network = await page.context().newCDPSession(page);
  const messages: string[] = [];
  network.on("Network.eventSourceMessageReceived", ({ data }) => messages.push(data));
  await network.send("Network.enable");
  await page.goto(`/?namespace=${namespace}`);
  await live(page);
  const link = page.getByRole("link", { name: "app-25" });
  await link.focus();
  const [scrolled, stillSamePage] = [await page.evaluate(() => scrollY), await withoutReload(page)];
  expect(scrolled).toBeGreaterThan(0);

  await kubectl(
    "patch",
    "deployment",
    "app-25",
    "--patch",
    '{"spec":{"template":{"spec":{"terminationGracePeriodSeconds":77}}}}',
  );
  await expect(page.locator("tbody", { has: link })).toContainText("77 s");
  expect(await page.evaluate(() => scrollY)).toBe(scrolled);
  expect(messages.find((it) => it.includes("77 s"))?.match(/data-row/g)).toHaveLength(1);

  await kubectl("scale", "deployment/app-25", "--replicas=1");
  await kubectl("delete", "deployment/app-11");
  await expect(page.locator("[data-row]")).toHaveText([
    "app-25",
    ...names.filter((it) => it !== "app-25" && it !== "app-11"),
  ]);
  await expect(link).toBeFocused();
  await stillSamePage();
});

test("the workload page resolves ports, marks defaults, draws the timing and lists findings and waivers", async ({
  page,
  dashboard,
  apply,
}) => {
  const settings = {
    startupProbe: { tcpSocket: { port: "http" }, failureThreshold: 30 },
    livenessProbe: { grpc: { port: 9000, service: "shop" }, terminationGracePeriodSeconds: 4, failureThreshold: 1 },
    readinessProbe: { exec: { command: ["cat /tmp/ok"] }, timeoutSeconds: 2 },
    lifecycle: { postStart: { httpGet: { path: "/warm", port: 8080 } }, preStop: { sleep: { seconds: 2 } } },
  };
  const pod = { initContainers: [container({ name: "setup" }), container({ name: "proxy", restartPolicy: "Always" })] };
  const metadata = { annotations: { "probescope/ignore-hair-trigger-liveness": "it must fail fast" } };
  await openWorkload(page, dashboard, await apply(deployment("full", { container: settings, pod, metadata })));
  await expect(card(page, "Startup probe")).toContainText("TCP on http (8080)");
  await expect(card(page, "Startup probe")).toContainText(/Period\s*10 s default.*Failure threshold\s*30(?! default)/);
  await expect(card(page, "Liveness probe")).toContainText(/gRPC shop on port 9000.*Grace on failure\s*4 s/);
  await openTab(page, "Settings");
  await expect(card(page, "postStart hook")).toContainText("GET /warm on port 8080");
  await expect(card(page, "preStop hook")).toContainText("Sleep 2 s");
  await expect(card(page, "Grace period")).toContainText("5 s");
  await expect(page.locator(".container h2")).toHaveText(["app", "proxy"]);
  await expect(page.getByRole("region", { name: "Container proxy" })).toContainText("native sidecar");
  await page.getByLabel("Copy the startup probe of app").click();
  await expect(page.getByRole("link", { name: "To the liveness probe of proxy" }).first()).toBeVisible();
  await openTab(page, "Overview");
  await expect(page.getByRole("region", { name: "Findings" }).getByRole("listitem")).toContainText([
    /^error.*command-not-split/s,
    /^waived.*it must fail fast/s,
  ]);

  await openTab(page, "Timing");
  const timing = page.getByRole("group", { name: "Timing" }).first();
  await expect(timing.locator("svg.chart")).toHaveCount(5);
  await timing.getByRole("slider").fill("400");
  await expect(timing).toContainText("If it takes 400 s to start, the startup probe kills it after 290–300 s");
  await expect(page).toHaveURL(/timing\?start=400/);
  await page.goto(page.url().replace("/timing", ""));
  await expect(timing).toContainText("If it takes 400 s to start");
});

test("a lost cluster shows a banner with the data's age, costs no draft, and comes back alone", async ({
  page,
  startDashboard,
  apiProxy,
  apply,
  namespace,
  browserProblems,
}) => {
  browserProblems.allowStatus(503);
  const dashboard = await startDashboard({ kubeconfig: apiProxy.kubeconfig, args: ["-n", namespace] });
  await openWorkload(
    page,
    dashboard,
    await apply(deployment("cut-off", { container: { readinessProbe: httpProbe() } })),
  );
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Path").fill("/half-typed");

  apiProxy.cut();
  const banner = page.locator(".outage");
  await expect(banner).toContainText(/Stale.*This data is \d+ s old/s);
  const age = await banner.locator("time").innerText();
  await expect(banner.locator("time")).not.toHaveText(age);
  await expect(page.getByLabel("Path")).toBeFocused();
  await expectAccessible(page);
  await page.getByRole("button", { name: "Review change" }).click();
  await expect(page.locator("main").getByRole("alert")).toContainText("not available");
  await expect(page.getByLabel("Path")).toHaveValue("/half-typed");

  apiProxy.restore();
  await expect(banner).toBeHidden();
  await review(page);
  await expect(page.locator(".diff ins")).toHaveText([/half-typed/]);
});

test("the first sync shows its progress, and the page fills in without a reload", async ({
  page,
  startDashboard,
  apiProxy,
  apply,
  namespace,
}) => {
  await apply(deployment("awaited"));
  apiProxy.stall();
  const dashboard = await startDashboard({ kubeconfig: apiProxy.kubeconfig, args: ["-n", namespace], synced: false });
  expect((await dashboard.request("/")).text).toContain("Reading the cluster");
  await page.goto(dashboard.url);
  await expect(page.locator("main")).toContainText("No workloads have been read yet");
  const stillSamePage = await withoutReload(page);
  apiProxy.restore();
  await expect(page.locator("[data-row]")).toHaveText(["awaited"]);
  await expect(page.locator("#status")).toBeEmpty();
  await stillSamePage();
});

test("a page says so when the dashboard itself has gone", async ({
  page,
  startDashboard,
  namespace,
  browserProblems,
}) => {
  browserProblems.allow(/ERR_CONNECTION_REFUSED|ERR_INCOMPLETE_CHUNKED_ENCODING/);
  const dashboard = await startDashboard({ args: ["-n", namespace] });
  await page.goto(dashboard.url);
  await live(page);
  await dashboard.stop();
  await expect(page.getByRole("alert")).toContainText("probescope is not answering");
});

test("only those who may edit see edit controls or credentials", async ({
  page,
  dashboard,
  startDashboard,
  apply,
  account,
  namespace,
}) => {
  const livenessProbe = { exec: { command: ["redis-cli", "-a", "opensesame", "ping"] }, failureThreshold: 1 };
  const ref = await apply(deployment("viewed", { container: { livenessProbe } }));
  await openWorkload(page, dashboard, ref);
  await expect(page.locator(EDIT_CONTROLS)).not.toHaveCount(0);

  const viewer = await account({ rules: readRules("daemonsets") });
  const readOnly = await startDashboard({ args: ["--read-only", "-n", namespace] });
  for (const limited of [readOnly, await startDashboard({ kubeconfig: viewer.kubeconfig })]) {
    await openWorkload(page, limited, ref);
    await expect(card(page, "Liveness probe")).toContainText("redis-cli");
    await expect(page.locator(EDIT_CONTROLS)).toHaveCount(0);
    expect(await page.content()).not.toContain("opensesame");
    await expect(page.locator("body")).toContainText(limited === readOnly ? "read-only" : "but not change it");
  }
  await expect(page.locator("#status")).toContainText("You may not list DaemonSets");
});

test("a Job and a bare Pod say that they are immutable, in place of a form", async ({
  page,
  dashboard,
  apply,
  browserProblems,
}) => {
  browserProblems.allowStatus(422);
  for (const kind of ["Job", "Pod"] as const) {
    const ref = await apply(workload(kind, "fixed"));
    await openWorkload(page, dashboard, ref);
    await expect(page.locator("main")).toContainText(`A ${kind}'s probes, hooks and grace period are immutable`);
    await expect(page.locator(EDIT_CONTROLS)).toHaveCount(0);
    await page.goto(`${pagePath(ref)}/edit?container=app&field=livenessProbe`);
    await expect(page.locator("main")).toContainText("immutable");
  }
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 390],
] as const) {
  test(`pages are accessible and fit the screen: ${colorScheme}, ${width} px`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const workloadPage = pagePath({ namespace: "scenarios", kind: "deployment", name: "hooks-logged" });
    for (const path of ["/?namespace=scenarios", workloadPage, `${workloadPage}/edit?container=app&field=preStop`]) {
      await page.goto(path);
      await live(page);
      await expectAccessible(page);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(width);
    }
  });
}
