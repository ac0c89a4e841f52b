import { answered, apiPath, container, deployment, expect, httpProbe, pagePath, test, workload } from "../../support";

const KINDS = [
  "CronJob",
  "DaemonSet",
  "Deployment",
  "Job",
  "Pod",
  "ReplicaSet",
  "ReplicationController",
  "StatefulSet",
];
const scenario = (name) => ({ namespace: "scenarios", kind: "deployment", name });
const probesOf = (detail) => detail.pods[0].containers[0].probes;
const podWith = (probes) => ({ pods: [{ containers: [{ probes }] }] });

test.describe("the fleet", () => {
  test("every kind is listed, and has a detail that names its source", async ({ dashboard, apply, namespace }) => {
    await apply(...KINDS.map((kind) => workload(kind, kind.toLowerCase())));
    const slugs = KINDS.map((kind) => kind.toLowerCase());
    await expect.poll(() => dashboard.names({ namespace, sort: "name" })).toEqual(slugs);
    for (const kind of KINDS) {
      const name = kind.toLowerCase();
      expect((await dashboard.list({ namespace, kind: name })).items).toMatchObject([{ kind: name, cluster: "local" }]);
      const health = kind === "Pod" ? "healthy" : "idle";
      await dashboard.detail({ namespace, kind: name, name }, { source: { kind, name }, health });
    }
  });

  test("what a workload owns is no row, and its pods count as the owner's", async ({ dashboard, apply, kubectl }) => {
    const web = await apply(deployment("web", { replicas: 1 }));
    const nightly = await apply(workload("CronJob", "nightly"));
    await kubectl("create", "job", "tonight", "--from=cronjob/nightly");
    await dashboard.detail(web, { ready: 1, pods: [{ name: expect.stringMatching(/^web-/) }] });
    await dashboard.detail(nightly, { pods: [{ name: expect.stringMatching(/^tonight-/) }] });
    expect(await dashboard.names({ namespace: web.namespace, sort: "name" })).toEqual(["nightly", "web"]);
  });

  test("an orphaned ReplicaSet becomes a row, and a deleted workload goes", async ({ dashboard, apply, kubectl }) => {
    const web = await apply(deployment("web"));
    await dashboard.detail(web, { rollout: { stage: "complete" } });
    await kubectl("delete", "deployment/web", "--cascade=orphan");
    await expect
      .poll(() => dashboard.list({ namespace: web.namespace }))
      .toMatchObject({ items: [{ kind: "replicaset" }] });
    await answered(404, dashboard.request(apiPath(web)));
  });

  test("the worst come first, and health is a filter", async ({ dashboard, apply, namespace }) => {
    const bad = await apply(deployment("z-bad", { replicas: 1, container: { command: ["false"] } }));
    const good = await apply(deployment("m-good", { replicas: 1 }), deployment("a-idle"));
    await dashboard.detail(good, { health: "healthy" });
    await dashboard.detail(bad, { health: "failing" });
    await expect.poll(() => dashboard.names({ namespace })).toEqual(["z-bad", "m-good", "a-idle"]);
    expect(await dashboard.names({ namespace, health: "idle" })).toEqual(["a-idle"]);
    expect(await dashboard.names({ namespace, health: "healthy" })).toEqual(["m-good"]);
  });

  test("search and the lacks filter narrow the list", async ({ dashboard, apply, namespace }) => {
    const having = (name, container) => deployment(name, { container });
    await apply(
      having("has-liveness", { livenessProbe: httpProbe() }),
      having("has-prestop", { lifecycle: { preStop: { sleep: { seconds: 1 } } } }),
      having("has-readiness", { readinessProbe: httpProbe() }),
      having("has-startup", { startupProbe: httpProbe() }),
    );
    const all = ["has-liveness", "has-prestop", "has-readiness", "has-startup"];
    await expect.poll(() => dashboard.names({ namespace })).toEqual(all);
    for (const lacks of ["liveness", "prestop", "readiness", "startup"]) {
      expect(await dashboard.names({ namespace, lacks })).toEqual(all.filter((name) => name !== `has-${lacks}`));
    }
    expect(await dashboard.names({ namespace, q: "NESS" })).toEqual(["has-liveness", "has-readiness"]);
    expect(await dashboard.names({ namespace, q: "ness", lacks: "liveness" })).toEqual(["has-readiness"]);
    expect(await dashboard.list({ namespace, q: "nothing" })).toMatchObject({ total: 0, items: [] });
  });

  test("pages hold 50 rows unless told, and together every row once", async ({ dashboard, apply, namespace }) => {
    const names = Array.from({ length: 53 }, (_, i) => `job-${100 + i}`);
    await apply(...names.map((name) => workload("CronJob", name)));
    await expect.poll(async () => (await dashboard.list({ namespace })).total).toBe(53);
    expect(await dashboard.names({ namespace })).toEqual(names.slice(0, 50));
    expect(await dashboard.names({ namespace, offset: "50" })).toEqual(names.slice(50));
    expect(await dashboard.names({ namespace, offset: "7", limit: "3" })).toEqual(names.slice(7, 10));
    expect(await dashboard.names({ namespace, sort: "-name", limit: "2" })).toEqual(["job-152", "job-151"]);
    expect(await dashboard.list({ namespace, offset: "4294967295" })).toMatchObject({ total: 53, items: [] });
  });

  test("a bad parameter is a 400 that names it", async ({ dashboard }) => {
    for (const [name, value] of Object.entries({ kind: "secret", health: "fine", limit: "-1", offset: "x" })) {
      const { error } = await answered(400, dashboard.request(`/api/v1/workloads?${name}=${value}`));
      expect(error).toMatchObject({ field: name, message: expect.stringContaining(name) });
    }
  });

  test("-n narrows the watches, not just the view", async ({ startDashboard, apiFront, apply, namespace }) => {
    await apply(deployment("web"));
    const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args: ["-n", namespace] });
    expect(await dashboard.names({})).toEqual(["web"]);
    expect(await dashboard.status()).toMatchObject({ namespaces: [namespace], simulated: false, gaps: [] });
    const reads = apiFront.requests.filter((line) => /^GET .*\/(pods|deployments|events)\b/.test(line));
    expect(reads.length).toBeGreaterThan(0);
    expect(reads.filter((line) => !line.includes(`/namespaces/${namespace}/`))).toEqual([]);
  });
});

test.describe("a workload", () => {
  test("shows each container and native sidecar as stored", async ({ dashboard, apply, get }) => {
    const app = {
      startupProbe: { tcpSocket: { port: "http" } },
      livenessProbe: { grpc: { port: 9000, service: "live" }, terminationGracePeriodSeconds: 2 },
      readinessProbe: { exec: { command: ["cat", "/tmp/readyz"] } },
      lifecycle: { postStart: { httpGet: { path: "/warm", port: 8080 } }, preStop: { sleep: { seconds: 3 } } },
    };
    const sidecar = container({ name: "proxy", ports: [], restartPolicy: "Always", readinessProbe: httpProbe() });
    const pod = { initContainers: [container({ name: "migrate", ports: [] }), sidecar] };
    const detail = await dashboard.detail(await apply(deployment("web", { container: app, pod })));
    const stored = (await get("deployment", "web")).spec.template.spec;
    const { startupProbe, livenessProbe, readinessProbe, lifecycle } = stored.containers[0];
    const shown = Object.fromEntries(detail.containers.map((it) => [it.name, it]));
    expect(Object.keys(shown).sort()).toEqual(["app", "proxy"]);
    expect(shown.app).toMatchObject({ startupProbe, livenessProbe, readinessProbe, ...lifecycle, stopSignal: null });
    expect(shown.proxy).toMatchObject({
      sidecar: true,
      readinessProbe: stored.initContainers[1].readinessProbe,
      preStop: null,
    });
    expect(detail).toMatchObject({ terminationGracePeriodSeconds: 5, progressDeadlineSeconds: 600, managedBy: null });
  });

  test("that is well passes its probes, with no claim made for liveness", async ({ dashboard }) => {
    const liveness = { state: expect.stringMatching(/^(no-failure-seen|passing)$/) };
    const passing = podWith({ startup: { state: "passing" }, readiness: { state: "passing" }, liveness });
    const detail = await dashboard.detail(scenario("healthy"), { health: "healthy", ...passing });
    const { state, passed } = probesOf(detail).liveness;
    expect(state).toBe(passed === null ? "no-failure-seen" : "passing");
  });

  test("keeps failing after its events are gone", async ({ dashboard, startDashboard, scenario, kubectl }) => {
    const ref = await scenario("wrong-port");
    const readiness = { state: "failing", message: expect.stringContaining("connection refused") };
    const detail = await dashboard.detail(ref, podWith({ readiness }));
    expect(probesOf(detail).readiness.since).not.toBeNull();
    await kubectl("delete", "events", "--all");
    const later = await startDashboard({ args: ["-n", ref.namespace] });
    await later.detail(ref, { ready: 0, ...podWith({ readiness: { state: "failing" } }) });
  });

  test("whose probe names no port is errored, not passing", async ({ dashboard }) => {
    await dashboard.detail(scenario("liveness-never-runs"), {
      ready: 1,
      ...podWith({ liveness: { state: "errored" } }),
    });
  });

  test("that crashes shows its restarts and last exit", async ({ dashboard }) => {
    const crashed = { pods: [{ containers: [{ lastExit: { code: 3 } }] }] };
    await dashboard.detail(scenario("crashes"), { health: "failing", ...crashed });
    const restarts = async () => (await dashboard.detail(scenario("crashes"))).pods[0].containers[0].restarts;
    await expect.poll(restarts).toBeGreaterThan(0);
  });

  test("tells which pods still run an older template", async ({ dashboard, apply }) => {
    const version = (path) => deployment("web", { replicas: 1, container: { readinessProbe: httpProbe(path) } });
    const ref = await apply(version("/readyz"));
    const [old] = (await dashboard.detail(ref, { ready: 1, pods: [{ outdated: false }] })).pods;
    await apply(version("/missing"));
    const pods = [
      { outdated: false, ready: false },
      { outdated: true, ready: true, name: old.name },
    ];
    await dashboard.detail(ref, { pods, rollout: { stage: "rolling", outdated: 1, updatedReady: 0 } });
  });

  test("gives current and previous logs, with what hooks printed", async ({ dashboard, apply, kubectl }) => {
    const say = (text) => ({ exec: { command: ["sh", "-c", `echo ${text} >/proc/1/fd/1`] } });
    const container = {
      livenessProbe: {
        exec: { command: ["test", "!", "-e", "/tmp/sick"] },
        periodSeconds: 1,
        failureThreshold: 1,
        timeoutSeconds: 10,
      },
      lifecycle: { postStart: say("hello"), preStop: say("goodbye") },
    };
    const ref = await apply(deployment("web", { replicas: 1, container }));
    const pod = (await dashboard.detail(ref, { ready: 1 })).pods[0].name;
    await kubectl("exec", pod, "--", "touch", "/tmp/sick");
    await dashboard.detail(ref, { pods: [{ containers: [{ restarts: 1, ready: true }] }] });
    const log = (previous) => dashboard.read(`${apiPath(ref)}/logs?pod=${pod}&container=app&previous=${previous}`);
    expect((await log(true)).text).toMatch(/hello[^]*goodbye/);
    expect((await log(false)).text).toMatch(/^[^\n]*hello\n?$/);
  });

  test("gives no log of a pod that is not its own", async ({ dashboard }) => {
    const pod = (await dashboard.detail(scenario("healthy"), { ready: 1 })).pods[0].name;
    await answered(404, dashboard.request(`${apiPath(scenario("wrong-port"))}/logs?pod=${pod}&container=app`));
  });

  test("that does not exist is a 404, as JSON and as a page", async ({ dashboard }) => {
    const { error } = await answered(404, dashboard.request(apiPath(scenario("no-such"))));
    expect(error.message).toContain("no-such");
    await answered(404, dashboard.request(apiPath({ ...scenario("healthy"), kind: "secret" })));
    await answered(404, dashboard.request(pagePath(scenario("no-such"))));
  });
});

test("the dashboard answers its own probes, and describes its API", async ({ dashboard }) => {
  for (const path of ["/startz", "/readyz", "/healthz"]) await answered(200, dashboard.request(path));
  const document = await dashboard.read("/api/v1/openapi.json");
  const one = "/api/v1/workloads/{namespace}/{kind}/{name}";
  expect(Object.keys(document.paths)).toEqual(
    expect.arrayContaining(["/api/v1/status", "/api/v1/workloads", one, `${one}/edits`, `${one}/logs`]),
  );
  const referred = [...JSON.stringify(document).matchAll(/#\/components\/schemas\/([^"]+)/g)].map(([, name]) => name);
  expect(referred.filter((name) => !document.components.schemas[name])).toEqual([]);
});
