import { Ajv2020 } from "ajv/dist/2020.js";
import { writeFileSync } from "node:fs";
import {
  answered,
  apiPath,
  test as base,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openWorkload,
  pagePath,
  readRules,
  withoutReload,
  workload,
  type Json,
  type Ref,
} from "../../support";
import { getIn, kubectl } from "../../support/kubectl";
import { week } from "../../support/past";
import { BEHIND_PROXY, Person } from "../../support/people";
import { Process } from "../../support/process";
import { kubeletJob, Prometheus, PrometheusFront } from "../../support/prometheus";
import { clusterFile } from "../../support/settings";

const NEAR_MISS = { namespace: "scenarios", kind: "deployment", name: "near-miss" };
const HEALTHY = { ...NEAR_MISS, name: "healthy" };
const BASIC = `Basic ${btoa("me:hunter 2/@")}`;
const LOGIN = "me:hunter%202%2F%40";
const PROBED = {
  container: { livenessProbe: httpProbe("/healthz", "http", { periodSeconds: 10, timeoutSeconds: 1 }) },
};

const test = base.extend<{
  prometheus: Prometheus;
  front: (authorization: string, tls?: boolean) => Promise<PrometheusFront>;
}>({
  prometheus: async ({}, use) => {
    const prometheus = new Prometheus();
    await use(prometheus);
    await prometheus.stop();
  },
  front: async ({ prometheus }, use) => {
    const fronts: PrometheusFront[] = [];
    await use(async (authorization, tls) => {
      const front = new PrometheusFront(prometheus.url, authorization, tls);
      fronts.push(front);
      await front.loopback.listen();
      return front;
    });
    for (const front of fronts) front.loopback.close();
  },
});

const historyPath = (ref: Ref, range = "hour") => `${apiPath(ref)}/history?range=${range}`;
const liveness = (detail) => detail.pods[0].containers[0].probes.liveness;
const livenessOver = (history) => history.containers[0].probes.find((it) => it.probe === "livenessProbe");
const sum = (values) => values.reduce((sum, value) => sum + value, 0);

async function podOf({ namespace, name }: Ref): Promise<Json> {
  return (await getIn(namespace, "pods")).items.find((pod) => pod.metadata.generateName?.startsWith(`${name}-`));
}

test("counts and history come from a Prometheus that scrapes the kubelet twice over @own-cluster", async ({
  prometheus,
  startDashboard,
  apiFront,
  apply,
}) => {
  const probes = ["first", "second"].map((name) => kubeletJob(name, "/metrics/probes"));
  await prometheus.start({ jobs: [...probes, kubeletJob("resource", "/metrics/resource")] });
  const livenessProbe = httpProbe("/missing", "http", { failureThreshold: 6_000 });
  const ref = await apply(deployment("cart", { replicas: 1, container: { livenessProbe } }));
  const args = ["-n", `scenarios,${ref.namespace}`, "--prometheus-url", prometheus.url];
  const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args });
  const passing = { state: "passing", latency: { meanMicros: expect.any(Number) } };
  await dashboard.detail(HEALTHY, { pods: [{ containers: [{ probes: { liveness: passing } }] }] });
  await expect.poll(() => dashboard.status()).toMatchObject({ counters: { read: true, note: null } });

  // The counts keep moving, so those shown must lie between two of the kubelet's own readings.
  const failing = { failed: expect.any(Number) };
  await dashboard.detail(ref, { pods: [{ containers: [{ probes: { liveness: failing } }] }] });
  const { uid } = (await podOf(ref)).metadata;
  const kubeletCount = async () => {
    const text = await kubectl(["get", "--raw", "/api/v1/nodes/node-1/proxy/metrics/probes"]);
    return Number(new RegExp(`pod_uid="${uid}",probe_type="Liveness",result="failed"} (.+)`).exec(text)?.[1]);
  };
  const before = await kubeletCount();
  const counted = async () => liveness(await dashboard.read(apiPath(ref))).failed;
  await expect.poll(counted).toBeGreaterThan(before + 3);
  const [shown, history] = [await counted(), await dashboard.read(historyPath(ref))];
  const after = await kubeletCount();
  expect(shown).toBeLessThanOrEqual(after);
  expect(sum(livenessOver(history).failures.values)).toBeGreaterThanOrEqual(shown);
  expect(sum(livenessOver(history).failures.values)).toBeLessThanOrEqual(after);
  expect(history).toMatchObject({ restartsFrom: "kubelet", rollouts: [{ revision: 1 }] });
  expect(apiFront.requests.filter((line) => line.includes("/metrics/probes"))).toEqual([]);
});

test("an old sample gives counts but no verdict, however often it is read @own-cluster", async ({
  prometheus,
  startDashboard,
}) => {
  const { name, uid } = (await podOf(HEALTHY)).metadata;
  const scraped = Math.floor(Date.now() / 1000) - 130;
  const labels = { namespace: "scenarios", pod: name, pod_uid: uid, container: "app", probe_type: "Liveness" };
  const copy = (replica: string, time: number, count: number) => ({
    metric: "prober_probe_total",
    labels: { ...labels, replica, result: "successful" },
    samples: [[time, count]] as [number, number][],
  });
  // The replica that has stopped never saw the kubelet restart.
  await prometheus.start({ past: [copy("stopped", scraped - 20, 900), copy("going", scraped, 7)] });
  const args = ["-n", "scenarios", "--probe-metrics", "prometheus", "--prometheus-url", prometheus.url];
  const dashboard = await startDashboard({ args });
  const stale = { state: "no-failure-seen", passed: 7 };
  const detail = await dashboard.detail(HEALTHY, { pods: [{ containers: [{ probes: { liveness: stale } }] }] });
  expect(Date.parse(liveness(detail).countedAt) / 1000).toBe(scraped);
  await expect.poll(async () => (await dashboard.status()).counters.note).toMatch(/are \d min old/);
});

test("a day and a week count each failure and restart of past pods once, and nothing of others @own-cluster", async ({
  prometheus,
  startDashboard,
  namespace,
  apply,
  kubectl,
  page,
}) => {
  await prometheus.start({ past: week(namespace) });
  const cart = await apply(deployment("cart", PROBED), deployment("cart-api", PROBED));
  const legacy = await apply(workload("StatefulSet", "legacy"));
  const dotted = await apply(deployment("dotted", { ...PROBED, metadata: { name: "c.rt" } }));
  await expect.poll(() => kubectl("get", "controllerrevisions")).toContain("legacy");
  const dashboard = await startDashboard({
    args: ["-n", namespace, "--prometheus-url", `${prometheus.url}#cluster=eu`],
  });
  await dashboard.detail(cart, { timeline: [{ kind: "rollout" }] });

  const [day, all] = [await dashboard.read(historyPath(cart, "day")), await dashboard.read(historyPath(cart, "week"))];
  const totals = (it) => [sum(livenessOver(it).failures.values), sum(it.containers[0].restarts.values)];
  expect([totals(day), totals(all)]).toEqual([
    [9, 3],
    [13, 4],
  ]);
  expect(all).toMatchObject({ restartsFrom: "kube-state-metrics", notes: [] });
  // 119.5 hours at a run every 10 s. The step in which the kubelet restarted is an estimate.
  expect(Math.abs(sum(livenessOver(all).runs) - 119.5 * 360)).toBeLessThan(200);
  const hoursAgo = (hours: number) => livenessOver(all).failures.values.at(-1 - hours / 2);
  expect([150, 100, 60, 30].map(hoursAgo)).toEqual([null, 0, null, 0]);
  expect(Math.max(...livenessOver(day).latencyMicros.values) / 900_000).toBeCloseTo(1, 1);

  const fromStarts = await dashboard.read(historyPath(legacy, "day"));
  expect(fromStarts).toMatchObject({ restartsFrom: "kubelet", rollouts: [{ revision: 1 }] });
  expect(fromStarts.containers).toMatchObject([
    { restarts: { summary: expect.stringMatching(/^At least 3 restarts/) } },
  ]);
  const unknown = await dashboard.read(historyPath(dotted, "week"));
  expect(livenessOver(unknown).failures.values).toEqual(Array(84).fill(null));
  expect(unknown.notes).toEqual([expect.stringContaining("/metrics/probes"), expect.stringContaining("neither")]);
  expect((await dashboard.request(historyPath(cart, "year"))).json.error.field).toBe("range");

  const { paths, components } = await dashboard.read("/api/v1/openapi.json");
  const { schema } =
    paths["/api/v1/workloads/{namespace}/{kind}/{name}/history"].get.responses[200].content["application/json"];
  const fits = new Ajv2020({ strict: false, validateFormats: false }).compile({ ...schema, components });
  expect([all, unknown].flatMap((reply) => (fits(reply) ? [] : fits.errors))).toEqual([]);

  await openWorkload(page, dashboard, cart);
  await page.getByRole("link", { name: "History", exact: true }).click();
  await page.getByRole("link", { name: "Last week" }).click();
  await expect(page).toHaveURL(/history\?range=week$/);
  const failures = page.getByRole("article", { name: "Liveness failures" });
  await expect(failures).toContainText(/13 of [\d,]+ checks failed/);
  await expect(failures.locator(".rollout")).toContainText("rev 1");
  expect(await failures.locator(".gap").count()).toBeGreaterThanOrEqual(2);
  await expectAccessible(page);
  await page.setViewportSize({ width: 390, height: 800 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
});

test("history is the same where the scrape job renamed labels to exported_* @own-cluster", async ({
  prometheus,
  startDashboard,
  namespace,
  apply,
}) => {
  const renamed = week(namespace).map(({ labels: { pod, container, ...labels }, ...series }) => {
    const ofTarget = series.metric.startsWith("kube_")
      ? { pod: "state-0", exported_pod: pod, container: "state", exported_container: container }
      : { pod, container };
    return { ...series, labels: { ...labels, ...ofTarget, namespace: "monitoring", exported_namespace: namespace } };
  });
  // The names are found from the series that are scraped now, which can be those of any workload.
  const current = ["prober_probe_total", "kube_pod_container_status_restarts_total"].map((metric) => {
    const { labels } = renamed.find((series) => series.metric === metric);
    const samples: [number, number][] = [[Math.floor(Date.now() / 1000), 1]];
    return { metric, labels: { ...labels, exported_namespace: "other" }, samples };
  });
  await prometheus.start({ past: [...renamed, ...current] });
  const cart = await apply(deployment("cart", PROBED), deployment("cart-api", PROBED));
  const args = ["-n", namespace, "--prometheus-url", `${prometheus.url}#cluster=eu`];
  const dashboard = await startDashboard({ args });
  await dashboard.detail(cart, { timeline: [{ kind: "rollout" }] });
  const history = await dashboard.read(historyPath(cart, "week"));
  expect([sum(livenessOver(history).failures.values), sum(history.containers[0].restarts.values)]).toEqual([13, 4]);
  expect(history).toMatchObject({ restartsFrom: "kube-state-metrics", containers: [{ name: "app" }] });
});

test("a slow Prometheus holds up no page, a lost one is said, and its password is nowhere @own-cluster", async ({
  prometheus,
  front,
  startDashboard,
  namespace,
  apply,
  page,
  browser,
}) => {
  await prometheus.start({ past: week(namespace) });
  const ref = await apply(deployment("cart", PROBED));
  const ingress = await front(BASIC);
  const release = ingress.hold();
  const env = { PROBESCOPE_PROMETHEUS_URL: `http://${LOGIN}@${ingress.loopback.address}/prom/#cluster=eu` };
  const dashboard = await startDashboard({
    args: ["-n", `scenarios,${namespace}`],
    env: { ...env, RUST_LOG: "debug" },
  });
  await openWorkload(page, dashboard, ref);
  const url = `${dashboard.url}${pagePath(ref)}/history?range=day`;
  const plain = await (await browser.newContext({ javaScriptEnabled: false })).newPage();
  await Promise.all([page.goto(url), plain.goto(url)]);
  await live(page);
  for (const it of [page, plain]) await expect(it.getByText("Asking Prometheus")).toBeVisible();

  const expectNoReload = await withoutReload(page);
  release();
  await expect(page.getByText(/^9 of [\d,]+ checks failed/)).toBeVisible();
  await expectNoReload();
  await plain.getByRole("link", { name: "Look again" }).click();
  await expect(plain.getByText(/^9 of [\d,]+ checks failed/)).toBeVisible();
  await plain.context().close();
  expect(ingress.queries, "both pages shared one load").toBe(4);

  ingress.loopback.close();
  await page.getByRole("link", { name: "Last week" }).click();
  await expect(page.getByRole("alert")).toContainText("Prometheus cannot be reached");
  const refused = await dashboard.request(historyPath(ref));
  expect([refused.status, refused.json.error.message]).toEqual([503, expect.stringContaining("cannot be reached")]);
  await expect.poll(async () => (await dashboard.status()).counters.note).toContain("cannot be reached");
  const help = new Process(["--help"], env);
  await help.exited;
  const said = [
    await page.content(),
    refused.text,
    JSON.stringify(await dashboard.status()),
    dashboard.log,
    help.stdout,
  ];
  expect(said.join()).not.toMatch(new RegExp(`hunter|${BASIC}`));
});

test("an ingress that closes its idle connections fails no query @own-cluster", async ({
  prometheus,
  front,
  startDashboard,
}) => {
  await prometheus.start({});
  const ingress = await front(BASIC);
  ingress.dropsUsedConnections = true;
  const url = `http://${LOGIN}@${ingress.loopback.address}/prom`;
  const dashboard = await startDashboard({ args: ["-n", "scenarios", "--prometheus-url", url] });
  for (const range of ["hour", "day"]) await answered(200, dashboard.request(historyPath(HEALTHY, range)));
});

test("a token is read anew from its file, a private CA is trusted, and history needs the right to list pods @own-cluster", async ({
  prometheus,
  front,
  startDashboard,
  dashboard: withoutPrometheus,
  account,
}, info) => {
  await prometheus.start({});
  const ingress = await front("Bearer second", true);
  const token = info.outputPath("token");
  writeFileSync(token, "first\n");
  const url = `https://${ingress.loopback.address}/prom`;
  const args = ["-n", "scenarios", "--prometheus-url", url, "--prometheus-token-file", token];
  const trusting = [...args, "--prometheus-ca-file", clusterFile("ca.crt")];
  const [wary, dashboard] = [await startDashboard({ args }), await startDashboard({ args: trusting })];
  expect((await wary.request(historyPath(HEALTHY))).text).toContain("certificate");
  expect((await dashboard.request(historyPath(HEALTHY))).text).toContain("refused the credentials");
  writeFileSync(token, "second\n");
  expect((await dashboard.request(historyPath(HEALTHY, "day"))).status).toBe(200);

  const { kubeconfig } = await account({ clusterRules: readRules("pods") });
  const blind = await startDashboard({ kubeconfig, args: trusting });
  expect((await blind.request(historyPath(HEALTHY))).status).toBe(403);
  expect((await withoutPrometheus.request(historyPath(HEALTHY))).status).toBe(404);
  expect((await withoutPrometheus.request(`${pagePath(HEALTHY)}/history`)).text).toContain("--prometheus-url");
});

test("a history that one person has loaded is not shown to another who may not list pods @own-cluster", async ({
  prometheus,
  startDashboard,
  namespace,
  apply,
}) => {
  await prometheus.start({});
  const [viewer, blind] = [new Person("viewer"), new Person("blind")];
  const ref = await apply(deployment("cart", PROBED), ...viewer.role(readRules()), ...blind.role(readRules("pods")));
  const args = [...BEHIND_PROXY, "-n", namespace, "--prometheus-url", prometheus.url];
  const dashboard = await startDashboard({ args });
  const status = async (person: Person, path: string) => (await person.ask(dashboard, path)).status;
  for (const path of [historyPath(ref), `${pagePath(ref)}/history`]) {
    expect([await status(viewer, path), await status(blind, path)]).toEqual([200, 403]);
  }
  expect(await status(blind, apiPath(ref))).toBe(200);
});
