// Metrics, the second listener and shutdown.
import { once } from "node:events";
import { get as httpGet } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { answered, apiPath, deployment, expect, graceChange, readRules, test, type Dashboard } from "../../support";

const OPS = ["--ops-listen", "127.0.0.1:0"];

async function opsUrl(dashboard: Dashboard): Promise<string> {
  const find = () => /metrics are at (\S+)\n/.exec(dashboard.process.stdout)?.[1];
  await expect.poll(find).toBeDefined();
  return find()!;
}

/** Values by series, without the prefix of their names. */
async function scrape(url: string, headers = {}): Promise<Record<string, number>> {
  const lines = (await (await fetch(`${url}/metrics`, { headers })).text()).matchAll(/^probescope_(.+) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
}

async function openStream(dashboard: Dashboard) {
  const [stream] = await once(httpGet(`${dashboard.url}/live/status`), "response");
  return stream;
}

function socketTo(dashboard: Dashboard) {
  return connect(Number(new URL(dashboard.url).port), "127.0.0.1").on("error", () => {});
}

test("metrics count workloads, requests, edits and streams, and name no workload or user", async ({
  startDashboard,
  apply,
  namespace,
}) => {
  const ref = await apply(deployment("cart"), deployment("till"));
  const dashboard = await startDashboard({ args: [...OPS, "-n", namespace, "--base-path", "/probes"] });
  const ops = await opsUrl(dashboard);
  const changes = [graceChange(await dashboard.read(apiPath(ref)), 9)];
  await answered(200, dashboard.edit(ref, changes, { dryRun: true }));
  await answered(200, dashboard.edit(ref, changes));
  await answered(409, dashboard.edit(ref, [{ ...changes[0], to: 11 }]));
  for (const name of ["a", "b"]) await dashboard.request(`/${namespace}/${name}`, { method: "PROPFIND" });
  const stream = await openStream(dashboard);

  const route = 'route="/api/v1/workloads/{namespace}/{kind}/{name}/edits"';
  const metrics = await scrape(ops);
  expect(metrics).toMatchObject({
    'cluster_synced{cluster="local"}': 1,
    'cluster_stale{cluster="local"}': 0,
    'workloads{cluster="local",health="idle"}': 2,
    'workloads{cluster="local",health="failing"}': 0,
    'edits_total{cluster="local",outcome="dry-run"}': 1,
    'edits_total{cluster="local",outcome="applied"}': 1,
    'edits_total{cluster="local",outcome="conflict"}': 1,
    [`http_requests_total{${route},method="POST",status="2xx"}`]: 2,
    [`http_requests_total{${route},method="POST",status="4xx"}`]: 1,
    [`http_request_duration_seconds_count{${route}}`]: 3,
    'http_requests_total{route="other",method="other",status="4xx"}': 2,
    open_streams: 1,
  });
  expect(Object.keys(metrics).join()).not.toMatch(new RegExp(`${namespace}|cart|admin`));
  stream.destroy();
  await expect.poll(async () => (await scrape(dashboard.url)).open_streams).toBe(0);

  const paths = ["/startz", "/readyz", "/healthz", "/", "/api/v1/workloads", "/probes/api/v1/workloads"];
  const statuses = await Promise.all(paths.map(async (path) => (await fetch(ops + path)).status));
  expect(statuses).toEqual([200, 200, 200, 404, 404, 404]);
});

test("metrics show a forbidden list and a lost cluster", async ({
  startDashboard,
  account,
  apiProxy,
  kubeconfig,
  namespace,
}) => {
  const { token } = await account({ rules: readRules("cronjobs") });
  const login = kubeconfig({ cluster: { server: apiProxy.server }, user: { token } });
  const dashboard = await startDashboard({ kubeconfig: login, args: ["-n", namespace] });
  const metrics = await scrape(dashboard.url);
  expect(metrics['watch_errors_total{cluster="local",kind="cronjob",reason="forbidden"}']).toBeGreaterThan(0);
  expect(metrics['cluster_gaps{cluster="local"}']).toBe(1);
  apiProxy.cut();
  await expect.poll(() => scrape(dashboard.url)).toMatchObject({ 'cluster_stale{cluster="local"}': 1 });
});

test("with sign-in, the dashboard's own /metrics needs a user and counts only their workloads", async ({
  startDashboard,
  apply,
  namespace,
}) => {
  await apply(deployment("cart"));
  const args = [...OPS, "-n", namespace, "--auth", "proxy", "--trusted-proxy", "127.0.0.1"];
  const dashboard = await startDashboard({ args });
  const idle = 'workloads{cluster="local",health="idle"}';
  expect((await dashboard.request("/metrics")).status).toBe(401);
  expect((await scrape(dashboard.url, { "x-forwarded-user": "stranger" }))[idle]).toBe(0);
  expect((await scrape(await opsUrl(dashboard)))[idle]).toBe(1);
});

for (const caller of ["waits", "hangs up"]) {
  test(`on SIGTERM streams close, and an edit whose caller ${caller} is finished and audited`, async ({
    startDashboard,
    apiFront,
    apply,
    get,
    kubectl,
    namespace,
  }) => {
    const ref = await apply(deployment("cart"));
    const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args: ["-n", namespace] });
    const body = JSON.stringify({ changes: [graceChange(await dashboard.detail(ref), 9)] });
    const streamEnded = text(await openStream(dashboard));
    const writing = new Promise<() => void>((held) => (apiFront.beforeWrite = () => new Promise<void>(held)));
    const hangUp = new AbortController();
    const post = { method: "POST", headers: { "content-type": "application/json" }, body, signal: hangUp.signal };
    const reply = fetch(`${dashboard.url}${apiPath(ref)}/edits`, post).then(
      (it) => it.status,
      () => "none",
    );
    const letThrough = await writing;
    if (caller === "hangs up") hangUp.abort();

    dashboard.process.signal("SIGTERM");
    await streamEnded;
    await expect.poll(() => dashboard.request("/healthz").catch((error) => error.code)).toBe("ECONNREFUSED");
    letThrough();
    expect(await reply).toBe(caller === "waits" ? 200 : "none");
    expect(await dashboard.process.exited).toBe(0);
    expect((await get("deployment", "cart")).spec.template.spec.terminationGracePeriodSeconds).toBe(9);
    expect(dashboard.log).toContain("edit applied");
    expect(dashboard.log).not.toContain("in time");
    expect(await kubectl("events")).toContain("changed terminationGracePeriodSeconds from 5 to 9");
  });
}

for (const [signals, said] of [
  [1, "cut off"],
  [2, "second signal"],
] as const) {
  test(`a client that never reads does not outlast ${signals} SIGTERM`, async ({ startDashboard }) => {
    const dashboard = await startDashboard({ kubeconfig: null, args: ["--demo"] });
    const assets = /\/assets\/\w+/.exec((await dashboard.request("/")).text)![0];
    // More than the sockets' buffers hold.
    const socket = socketTo(dashboard);
    socket.write(`GET ${assets}/app_bg.wasm HTTP/1.1\r\nHost: localhost\r\n\r\n`.repeat(50));
    await once(socket, "readable");
    dashboard.process.signal("SIGTERM");
    await expect.poll(() => dashboard.log).toContain("stopping");
    if (signals === 2) dashboard.process.signal("SIGTERM");
    expect(await dashboard.process.exited).toBe(0);
    expect(dashboard.log).toContain(said);
    socket.destroy();
  });
}
