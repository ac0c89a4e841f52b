// Two real API servers as one fleet.
import { readFileSync, writeFileSync } from "node:fs";
import { parse } from "yaml";
import {
  answered,
  apiPath,
  applyChange,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openForm,
  pagePath,
  readRules,
  review,
  test,
} from "../../support";
import { BEHIND_PROXY, Person } from "../../support/people";

/** One kubeconfig, with a context for each of several. */
function joined(path, files) {
  const config = { apiVersion: "v1", kind: "Config", clusters: [], users: [], contexts: [] };
  for (const [name, file] of Object.entries(files)) {
    const { clusters, users } = parse(readFileSync(file, "utf8"));
    config.clusters.push({ ...clusters[0], name });
    config.users.push({ ...users[0], name });
    config.contexts.push({ name, context: { cluster: name, user: name } });
  }
  writeFileSync(path, JSON.stringify(config));
  return path;
}

test("two clusters are one fleet, an edit lands in the one named, and the loss of one spares the other @own-cluster", async ({
  startDashboard,
  spareApi,
  apiProxy,
  apply,
  get,
  namespace,
  page,
}, info) => {
  const shape = { container: { readinessProbe: httpProbe() }, metadata: { namespace } };
  const person = new Person("viewer");
  const ref = await apply(deployment("web", shape));
  await spareApi.apply(
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    ...["api", "web"].map((name) => deployment(name, shape)),
    ...person.role(readRules(), namespace),
  );
  const far = "arn:aws:eks:us/prod";
  const kubeconfig = joined(info.outputPath("both"), { eu: apiProxy.kubeconfig, [far]: spareApi.kubeconfig });
  const args = ["--context", "eu", "--context", far, "-n", namespace];
  const dashboard = await startDashboard({ kubeconfig, args });
  const rows = async (query) => (await dashboard.list(query)).items.map((item) => `${item.cluster} ${item.name}`);
  const periods = async () => {
    const there = JSON.parse(await spareApi.kubectl(["-n", namespace, "get", "deployment", "web", "-o", "json"]));
    return [await get("deployment", "web"), there].map(
      (it) => it.spec.template.spec.containers[0].readinessProbe.periodSeconds,
    );
  };

  await test.step("the API lists both, and needs a cluster for one workload", async () => {
    expect(await rows({ sort: "name" })).toEqual([`${far} api`, `${far} web`, "eu web"]);
    expect(await dashboard.list({ sort: "name", offset: "2", limit: "1" })).toMatchObject({
      total: 3,
      items: [{ cluster: "eu" }],
    });
    expect(await rows({ cluster: "eu" })).toEqual(["eu web"]);
    for (const path of [apiPath(ref), `${apiPath(ref)}/revisions`, "/api/v1/snapshot"]) {
      expect((await answered(400, dashboard.request(path))).error.field).toBe("cluster");
    }
    await answered(400, dashboard.edit(ref, [{ field: "terminationGracePeriodSeconds", from: 5, to: 6 }]));
    await answered(404, dashboard.request(`${apiPath(ref)}?cluster=mars`));
    const { workloads } = await dashboard.read("/api/v1/report");
    expect(workloads.map((it) => it.cluster)).toEqual(["eu", far, far]);
    const csv = (await dashboard.request("/api/v1/report?format=csv")).text.trim().split("\n");
    expect(csv.map((line) => line.split(",")[0])).toEqual(["cluster", "eu", far, far]);
  });

  await test.step("a report of one cluster is compared with that cluster alone", async () => {
    const one = await startDashboard({ kubeconfig, args: ["--context", far, "-n", namespace] });
    const body = (await one.request("/api/v1/report")).text;
    await one.stop();
    const answer = await fetch(`${dashboard.url}/api/v1/report`, { method: "POST", body });
    const unchanged = { workloads: { then: 2, now: 2 }, came: [], went: [], new: [], fixed: [] };
    expect(await answer.json()).toMatchObject({ comparison: unchanged });
  });

  await test.step("rights are those of each cluster", async () => {
    const env = { PROBESCOPE_CONTEXT: `eu,${far}` };
    const shared = await startDashboard({ kubeconfig, args: [...BEHIND_PROXY, "-n", namespace], env });
    expect((await person.read(shared, "/api/v1/workloads")).items.map((it) => it.cluster)).toEqual([far, far]);
    await answered(403, person.ask(shared, `${apiPath(ref)}?cluster=eu`));
    await shared.stop();
  });

  await test.step("the filter leads to an edit in that cluster alone", async () => {
    await page.goto(dashboard.url);
    await live(page);
    await expect(page.locator("td.of-cluster")).toHaveText([far, far, "eu"]);
    await expectAccessible(page);
    await page.getByRole("combobox", { name: "Cluster" }).selectOption(far);
    await expect(page.locator("#count-all")).toHaveText("2 all");
    await expect(page.locator(".switcher summary")).toContainText(far);
    await page.getByRole("link", { name: "web", exact: true }).click();
    await openForm(page, "Edit the readiness probe of app");
    await page.locator("[name=periodSeconds]").fill("7");
    await review(page);
    await applyChange(page);
    await expect(page.getByRole("status", { name: "Result" })).toContainText(`Applied to cluster ${far}`);
    expect(await periods()).toEqual([1, 7]);
  });

  await test.step("a stalled cluster is marked, and the other stays live", async () => {
    await page.goto(dashboard.url);
    await live(page);
    apiProxy.stall();
    await expect(page.getByRole("alert")).toContainText("Stale: eu is out of touch.");
    await expect(page.locator("tbody.stale td.of-cluster")).toHaveText(["eustale"]);
    await spareApi.apply(deployment("later", shape));
    await expect(page.getByRole("link", { name: "later" })).toBeVisible();
    expect((await dashboard.status()).clusters.map((it) => it.outage !== null)).toEqual([true, false]);
    await page.goto(`${dashboard.url}${pagePath(ref)}?${new URLSearchParams({ cluster: far })}`);
    await expect(page.getByRole("alert")).toHaveCount(0);

    const late = await startDashboard({ kubeconfig, args });
    expect(await late.names({ sort: "name" })).toEqual(["api", "later", "web"]);
    apiProxy.restore();
    await expect.poll(async () => (await late.list()).total).toBe(4);
  });
});
