import { answered, apiPath, container, deployment, expect, httpProbe, test, workload } from "../../support";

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
});
