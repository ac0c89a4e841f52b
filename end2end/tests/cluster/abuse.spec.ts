import {
  answered,
  applyChange,
  card,
  deployment,
  expect,
  graceChange,
  live,
  openForm,
  openWorkload,
  pagePath,
  podSpec,
  review,
  test,
} from "../../support";
import { hugeDeployment, laxCrd, MALFORMED_SPECS, rollout } from "../../support/bad-objects";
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

test.describe.configure({ timeout: 240_000 });

test("bad objects leave the rest working @timed @own-cluster", async ({ spareApi, startDashboard, page }) => {
  await install(spareApi.kubectl, laxCrd("argoproj.io", "Rollout"));
  const malformed = MALFORMED_SPECS.map((spec, i) => rollout(`malformed-${i}`, spec));
  await spareApi.apply(
    deployment("plain", { pod: { terminationGracePeriodSeconds: 40 } }),
    rollout("sound"),
    ...malformed,
  );
  const dashboard = await startDashboard({ kubeconfig: spareApi.kubeconfig });
  await openWorkload(page, dashboard, plain, "/settings");
  const status = page.locator("#status");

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
