import {
  answered,
  apiPath,
  applyChange,
  card,
  deployment,
  expect,
  graceChange,
  httpProbe,
  live,
  openForm,
  openWorkload,
  pagePath,
  podSpec,
  review,
  test,
  workload,
} from "../../support";
import { BadClients, inParallel, openFiles } from "../../support/bad-clients";
import { hugeDeployment, laxCrd, MALFORMED_SPECS, probeFailure, rollout, write } from "../../support/bad-objects";
import { install } from "../../support/owners";

const inDefault = (name, kind = "deployment") => ({ namespace: "default", kind, name });
const plain = inDefault("plain");

/** An edit through the API reaches the page that is open on `plain`. */
async function expectWorking(page, dashboard) {
  const detail = await dashboard.detail(plain);
  const grace = detail.terminationGracePeriodSeconds + 1;
  await answered(200, dashboard.edit(plain, [graceChange(detail, grace)]));
  await expect(page.locator("main")).toContainText(`${grace} s`);
  for (const path of ["/", "/report", "/readyz"]) await answered(200, dashboard.request(path));
  expect((await dashboard.status()).outage).toBeNull();
}

test.describe.configure({ timeout: 480_000 });

test("bad objects leave the rest working @own-cluster", async ({ spareApi, startDashboard, page }) => {
  await install(spareApi.kubectl, laxCrd("argoproj.io", "Rollout"), laxCrd("apps.kruise.io", "CloneSet"));
  const malformed = MALFORMED_SPECS.map((spec, i) => rollout(`malformed-${i}`, spec));
  await spareApi.apply(
    deployment("plain", { pod: { terminationGracePeriodSeconds: 40 } }),
    rollout("sound"),
    ...malformed,
  );
  const front = await spareApi.front();
  // As when a CRD's conversion webhook is down.
  front.mishap = ({ url }) => (url.pathname.endsWith("/clonesets") ? { status: 500 } : undefined);
  const dashboard = await startDashboard({ kubeconfig: front.kubeconfig });
  await openWorkload(page, dashboard, plain, "/settings");
  const status = page.locator("#status");

  await test.step("a custom kind that cannot be listed is named", async () => {
    await expect(status).toContainText("CloneSets cannot be read");
    await expectWorking(page, dashboard);
    front.mishap = () => {};
  });

  await test.step("a malformed custom resource is named, until it is mended or deleted", async () => {
    await expect(status).toContainText(/could not be read, such as default\/malformed-0/);
    const names = await dashboard.names({ kind: "rollout" });
    expect(names).toContain("sound");
    for (const name of names) await answered(200, dashboard.request(pagePath(inDefault(name, "rollout"))));
    await spareApi.apply(rollout("malformed-1"), rollout("sound", "broken later"));
    await dashboard.detail(inDefault("malformed-1", "rollout"));
    await expect.poll(() => dashboard.names({ kind: "rollout" })).not.toContain("sound");
    await expectWorking(page, dashboard);
    await spareApi.kubectl(["delete", "rollouts", "--all"]);
    await expect(status).not.toContainText("be read");
  });

  await test.step("after a flood of events, a pod has its latest message and a short timeline", async () => {
    const lone = workload("Pod", "lone", { container: { readinessProbe: httpProbe() } });
    const { namespace, name, uid } = (await write(front, "POST", "/api/v1/namespaces/default/pods", lone)).metadata;
    const post = (...event) => write(front, "POST", "/api/v1/namespaces/default/events", probeFailure(...event));
    const subject = (i) => (i % 2 ? { namespace, name, uid } : { namespace, name: `gone-${i}`, uid: `gone-${i}` });
    const flood = inParallel(1_500, 8, (i) => post(`flood-${i}`, subject(i), `failure ${i} ${"x".repeat(2_000)}`));
    await Promise.all([flood, expectWorking(page, dashboard)]);
    await post("last", subject(1), "the last word", new Date(Date.now() + 1_000));
    const text = async (path) => (await dashboard.request(path)).text;
    await expect.poll(() => text(pagePath(inDefault("lone", "pod")))).toContain("the last word");
    const snapshot = JSON.parse(await text("/api/v1/snapshot"));
    expect(snapshot.items.filter((it) => it.involvedObject?.uid === uid)).toHaveLength(32);
  });

  await test.step("a probe command of 1 MB can be read, reported and edited", async () => {
    // A debug build on a busy machine needs many seconds to search this much text for credentials.
    page.setDefaultTimeout(120_000);
    const huge = inDefault("huge");
    await spareApi.apply(hugeDeployment("huge", "echo the end"));
    const { command } = (await dashboard.detail(huge)).containers[0].livenessProbe.exec;
    expect(command[2].length).toBeGreaterThan(1_000_000);
    for (const path of ["/", "/report", pagePath(huge)]) {
      await page.goto(dashboard.url + path);
      await live(page);
      const size = await page.evaluate(() => [document.body.scrollWidth, document.body.scrollHeight]);
      expect(size[0], `the width of ${path}`).toBeLessThanOrEqual(page.viewportSize().width);
      expect(size[1], `the height of ${path}`).toBeLessThan(5_000);
    }
    await expect(card(page, "Liveness")).toContainText("test -e /tmp/healthy");
    await openForm(page, "Edit the liveness probe of app");
    await page.getByLabel("Period").first().fill("17");
    await review(page);
    await expect(page.locator(".diff ins")).toHaveText([/17/]);
    expect(await page.evaluate(() => document.body.scrollHeight)).toBeLessThan(5_000);
    await applyChange(page);
    const stored = JSON.parse(await spareApi.kubectl(["get", "deployment/huge", "--output=json"]));
    const probe = podSpec(stored).containers[0].livenessProbe;
    expect([probe.periodSeconds, probe.exec.command[2] === command[2]]).toEqual([17, true]);
  });
});

test("bad clients leave the rest working, and are let go @own-cluster", async ({ spareApi, startDashboard, page }) => {
  // Together they make a download that the kernel's buffers cannot swallow.
  const huge = Array.from({ length: 6 }, (_, i) => hugeDeployment(`huge-${i}`, "true", { timeoutSeconds: 5 }));
  await spareApi.apply(deployment("plain", { pod: { terminationGracePeriodSeconds: 40 } }), ...huge);
  const dashboard = await startDashboard({ kubeconfig: spareApi.kubeconfig });
  await openWorkload(page, dashboard, plain, "/settings");
  const clients = new BadClients(dashboard);
  const streams = ["/live/fleet", "/live/status", `${pagePath(plain)}/live`];
  /** Connections to the API server come and go. */
  const usual = openFiles(dashboard) + 20;
  try {
    await inParallel(300, 10, (i) => clients.neverRead(streams[i % 3]));
    await inParallel(100, 10, () => clients.neverAsk());
    // They are counted now, because the dashboard soon hangs up on those that ask nothing.
    await expect.poll(() => openFiles(dashboard)).toBeGreaterThan(usual + 300);
    await inParallel(100, 10, () => clients.neverFinishHead("/"));
    await inParallel(30, 10, () => clients.neverFinishBody(`${apiPath(plain)}/edits`));
    const downloads = await Promise.all(["/api/v1/report", "/api/v1/snapshot"].map((it) => clients.neverRead(it)));
    await expectWorking(page, dashboard);

    await test.step("thousands of page loads are aborted", async () => {
      const paths = ["/", pagePath(plain), `${pagePath(plain)}/revisions`, "/api/v1/workloads", ...streams];
      const heavy = ["/report", "/api/v1/report", "/api/v1/snapshot"];
      await inParallel(2_000, 10, (i) => clients.abort(paths[i % paths.length], i % 2 === 0));
      await inParallel(300, 10, (i) => clients.abort(heavy[i % heavy.length], false));
      await expectWorking(page, dashboard);
    });

    await test.step("the dashboard hangs up on all but the streams, whose few bytes the kernel has taken", async () => {
      await expect.poll(() => openFiles(dashboard), { timeout: 90_000 }).toBeLessThan(usual + 300);
      // A write is how a client that does not read learns that its connection has gone.
      const ended = () => downloads.every((socket) => socket.destroyed || !socket.write("\r\n"));
      await expect.poll(ended, { timeout: 90_000 }).toBe(true);
      await expectWorking(page, dashboard);
    });
  } finally {
    clients.leave();
  }
  await expect.poll(() => openFiles(dashboard)).toBeLessThan(usual);
});
