// --base-path behind a proxy that routes by path. Any request or link outside the prefix fails a test.
import type { Page } from "@playwright/test";
import {
  applyChange,
  card,
  deployment,
  expect,
  httpProbe,
  live,
  openForm,
  podSpec,
  review,
  test as base,
  withoutReload,
  type Ref,
} from "../../support";
import { PathRouter } from "../../support/path-router";

const PREFIX = "/ops/probes";

const test = base.extend<{ strips: boolean; site: { url: string; ref: Ref } }>({
  strips: [false, { option: true }],
  site: async ({ page, startDashboard, apply, namespace, browserProblems, strips }, use) => {
    const container = { readinessProbe: httpProbe(), livenessProbe: httpProbe("/healthz") };
    const ref = await apply(deployment("cart", { replicas: 1, container }));
    const dashboard = await startDashboard({ args: ["--base-path", `${PREFIX}/`, "-n", namespace] });
    await dashboard.detail(ref, { ready: 1 });
    const router = new PathRouter(PREFIX, dashboard.url, strips);
    await router.loopback.listen();
    browserProblems.allow(new RegExp(`^other origin: ${router.url}`));
    await use({ url: router.url, ref });
    await page.close();
    router.loopback.close();
    expect(router.strays).toEqual([]);
  },
});

/** Checks every address on the page, and gives those of its links. */
async function linksWithinPrefix(page: Page): Promise<string[]> {
  const attributes = (await page.content()).matchAll(/\s(href|src|action|formaction|data-[\w-]+)="([^"]*)"/g);
  const links: string[] = [];
  for (const [, name, value] of attributes) {
    if (name.startsWith("data-") && !value.startsWith("/")) continue;
    const { origin, pathname, search } = new URL(value.replaceAll("&amp;", "&"), page.url());
    if (origin !== new URL(page.url()).origin) continue;
    expect(`${pathname}/`, `${name} on ${page.url()}`).toMatch(new RegExp(`^${PREFIX}/`));
    if (name === "href") links.push(origin + pathname + search);
  }
  return links;
}

test("live updates, search and the editor stay under the prefix", async ({ page, site, kubectl, get }) => {
  await page.goto(site.url);
  await live(page);
  await page.getByRole("searchbox").fill("car");
  await expect(page).toHaveURL(new RegExp(`^${site.url}/?\\?q=car`));
  await kubectl("create", "deployment", "carrier", "--image=busybox:1", "--replicas=0");
  await expect(page.locator("[data-row]")).toHaveText(["cart", "carrier"]);
  await linksWithinPrefix(page);

  await page.getByRole("link", { name: "cart", exact: true }).click();
  await live(page);
  const expectSamePage = await withoutReload(page);
  const path = "/spec/template/spec/containers/0/livenessProbe/httpGet/path";
  const patch = JSON.stringify([{ op: "add", path, value: "/startz" }]);
  await kubectl("patch", "deployment", "cart", "--type=json", "--patch", patch);
  await expect(card(page, "Liveness")).toContainText("/startz");
  await expectSamePage();
  await linksWithinPrefix(page);

  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Timeout").fill("7");
  await page.getByRole("button", { name: "Add header" }).click();
  await linksWithinPrefix(page);
  await page.getByRole("button", { name: "Remove header 1" }).click();
  await review(page);
  await applyChange(page);
  await live(page);
  await linksWithinPrefix(page);
  expect(podSpec(await get("deployment", "cart")).containers[0].readinessProbe.timeoutSeconds).toBe(7);
});

test.describe("without JavaScript, behind a proxy that strips the prefix", () => {
  test.use({ javaScriptEnabled: false, strips: true });

  test("every kind of page and form stays under the prefix", async ({ page, site, get, browserProblems }) => {
    browserProblems.allowStatus(404);
    const press = async (name: string | RegExp) => {
      await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name }).first().click()]);
      await linksWithinPrefix(page);
    };
    // One page of each kind: the editor, say, has an address for each setting.
    const pages = new Map([[`${PREFIX}/`, `${site.url}/`]]);
    for (const url of pages.values()) {
      const reply = await page.request.get(url);
      expect(reply.status(), url).toBe(200);
      if (!reply.headers()["content-type"].includes("html") || reply.headers()["content-disposition"]) continue;
      await page.goto(url);
      for (const link of await linksWithinPrefix(page)) {
        if (!pages.has(new URL(link).pathname)) pages.set(new URL(link).pathname, link);
      }
    }
    const kinds = [...pages.keys()].map((path) => path.split("/").pop());
    expect(kinds).toEqual(expect.arrayContaining(["report", "cart", "edit", "logs", "revisions", "openapi.json"]));
    const { servers } = await (await page.request.get(`${site.url}/api/v1/openapi.json`)).json();
    expect(servers).toEqual([{ url: PREFIX }]);

    await page.goto(`${site.url}/no-such-page`);
    await page.getByRole("link", { name: "See all workloads" }).click();
    await page.getByRole("searchbox").fill("car");
    await press("Filter");
    await page.getByRole("link", { name: "cart", exact: true }).click();
    await press("Try the readiness probe of app");
    await expect(page.getByRole("region", { name: "Result of Try" })).toContainText("It answered 200.");
    await page.goBack();
    await page.getByRole("link", { name: "Edit the readiness probe of app" }).click();
    await page.getByLabel("Timeout").fill("7");
    await press("Try on a pod");
    await press("Review change");
    await press(/^Apply to/);
    const timeout = async () => podSpec(await get("deployment", "cart")).containers[0].readinessProbe.timeoutSeconds;
    expect(await timeout()).toBe(7);
    await press(/Undo/);
    await press(/^Apply to/);
    expect(await timeout()).toBe(3);
  });
});
