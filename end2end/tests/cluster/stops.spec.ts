// How pods stop on a real kubelet. Kubernetes reports no forced kill, so probescope measures each stop.
import { writeFileSync } from "node:fs";
import { answered, container, deployment, expect, expectAccessible, httpProbe, openWorkload } from "../../support";
import { podSpec, readRules, service, test, workload } from "../../support";

const SERVE = "echo ok >/tmp/readyz; httpd -f -p 8080 -h /tmp";
const DEAF = `${SERVE}; echo done`;
const onSignal = (action) => `trap '${action}' TERM; ${SERVE} & wait`;
const preStop = (...command) => ({ lifecycle: { preStop: { exec: { command } } } });

function app(name, script, { grace = 5, replicas = 1, settings = {}, kind = "Deployment" } = {}) {
  const container = { command: ["sh", "-c", script], readinessProbe: httpProbe(), ...settings };
  return workload(kind, name, { replicas, container, pod: { terminationGracePeriodSeconds: grace } });
}

const causes = (detail) => detail.diagnoses.map((diagnosis) => diagnosis.cause);
const stopped = (...recent) => ({ stops: [{ container: "app", recent }] });
const finding = (detail, rule) => detail.findings.find((found) => found.rule === rule);

test.describe.configure({ timeout: 240_000 });

test("a shell that keeps the stop signal is found, until the command is mended", async ({
  account,
  apply,
  dashboard,
  kubectl,
  page,
  startDashboard,
}, info) => {
  const ref = await apply(app("web", DEAF, { replicas: 2 }));
  const { kubeconfig } = await account({ rules: readRules("events") });
  const auditor = await startDashboard({ kubeconfig, args: ["--read-only"] });
  for (const it of [dashboard, auditor]) await it.detail(ref, { ready: 2, diagnoses: [], stops: [] });
  await openWorkload(page, dashboard, ref, "/timing");
  await expect(page.getByText("No stop has been measured yet.")).toBeVisible();

  await kubectl("rollout", "restart", "deployment/web");
  const kill = { ending: "killed", exitCode: 137, graceSeconds: 5, circumstance: "ordinary", outdated: false };
  const diagnoses = [{ cause: "killed-on-stop", container: "app", certainty: "likely", cure: null }];
  const found = { health: "at-risk", diagnoses, ...stopped(kill, kill) };
  await auditor.detail(ref, found);
  expect((await dashboard.detail(ref, found)).diagnoses[0].advice).toContain("`exec`");
  const measured = page.getByRole("group", { name: "Measured stops" });
  await expect(measured).toContainText("2 of 2 pods used the whole 5 s and were killed");
  await expect(measured.getByRole("img")).toHaveCount(2);
  await expect(page.getByText(`probescope drill deployment/web -n ${ref.namespace}`)).toBeVisible();
  await expectAccessible(page);

  expect(await dashboard.names({ namespace: ref.namespace, cause: "killed-on-stop" })).toEqual(["web"]);
  expect(await dashboard.names({ namespace: ref.namespace, cause: "prestop-running" })).toEqual([]);
  await page.goto(`/report?namespace=${ref.namespace}`);
  await expect(page.getByRole("row", { name: /^killed-on-stop 1 / })).toBeVisible();

  const file = info.outputPath("snapshot.json");
  writeFileSync(file, (await dashboard.request(`/api/v1/snapshot?namespace=${ref.namespace}`)).text);
  await (await startDashboard({ kubeconfig: null, args: ["--from", file] })).detail(ref, found);

  // This rollout kills the old pods too, but their fault is gone from the template.
  await apply(app("web", onSignal("exit"), { replicas: 2 }));
  const old = { ...kill, outdated: true };
  await dashboard.detail(ref, { diagnoses: [], ready: 2, ...stopped(old, old, old, old) });
});

test("a sleep that uses up the grace period gets a longer one, which ends the kills", async ({
  apply,
  dashboard,
  kubectl,
}) => {
  const ref = await apply(app("web", onSignal("sleep 6; exit"), { grace: 6, settings: preStop("sleep", "5") }));
  await dashboard.detail(ref, { ready: 1 });
  await kubectl("delete", "pod", "--selector", "app=web");
  const cure = { changes: [{ field: "terminationGracePeriodSeconds", from: 6, to: 35 }] };
  const { diagnoses } = await dashboard.detail(ref, { diagnoses: [{ cause: "killed-on-stop", cure }], ready: 1 });

  await answered(200, dashboard.edit(ref, diagnoses[0].cure.changes));
  await dashboard.detail(ref, { ready: 1, ...stopped({ outdated: true }, { outdated: true }) });
  await kubectl("delete", "pod", "--selector", "app=web");
  await dashboard.detail(ref, { diagnoses: [], ...stopped({ ending: "exited", graceSeconds: 35 }, {}, {}) });
});

test("a stop that is clean, forced, evicted or unwatched raises nothing", async ({
  apply,
  dashboard,
  get,
  kubectl,
  namespace,
  startDashboard,
}, info) => {
  const remove = (name, ...flags) => kubectl("delete", "pod", "--selector", `app=${name}`, "--wait=false", ...flags);
  const evict = async (name) => {
    const pod = (await get("pods")).items.find((pod) => pod.metadata.labels.app === name).metadata.name;
    const file = info.outputPath("eviction.json");
    writeFileSync(file, JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name: pod } }));
    await kubectl("create", "--raw", `/api/v1/namespaces/${namespace}/pods/${pod}/eviction`, "--filename", file);
  };
  const cases = [
    [app("slow", onSignal("sleep 12; exit 0"), { grace: 20 }), remove, { ending: "exited", exitCode: 0 }],
    [app("exit-143", onSignal("exit 143")), remove, { ending: "exited", exitCode: 143 }],
    [app("no-grace", DEAF, { grace: 0 }), remove, { ending: "unknown" }],
    [app("forced", DEAF), (name) => remove(name, "--force", "--grace-period=0"), { ending: "unknown" }],
    [app("hurried", DEAF), (name) => remove(name, "--grace-period=1"), { circumstance: "forced" }],
    [app("evicted", DEAF), evict, { circumstance: "evicted", ending: "killed" }],
  ];
  const watched = await apply(app("unwatched", DEAF, { grace: 25 }), ...cases.map(([manifest]) => manifest));
  await Promise.all(
    cases.map(async ([{ metadata }, stop, expected]) => {
      const ref = { ...watched, name: metadata.name };
      await dashboard.detail(ref, { ready: 1 });
      await stop(ref.name);
      expect(causes(await dashboard.detail(ref, { ready: 1, ...stopped(expected) })), ref.name).toEqual([]);
    }),
  );

  await dashboard.detail(watched, { ready: 1 });
  await remove("unwatched");
  const late = await startDashboard({ args: ["-n", namespace] });
  const unknown = stopped({ circumstance: "unwatched", ending: "unknown", seconds: null });
  expect(causes(await late.detail(watched, { ready: 1, ...unknown }))).toEqual([]);
});

test("a hook that waits for ever, and a helper that holds a Job, are named", async ({ apply, dashboard, kubectl }) => {
  const settings = preStop("sh", "-c", "until [ -f /tmp/quorum ]; do sleep 1; done");
  const set = await apply(app("db", onSignal("exit"), { kind: "StatefulSet", grace: 604_800, settings }));
  const work = { name: "work", image: "busybox:1", command: ["sleep", "1"] };
  const proxy = container({ name: "proxy" });
  const job = (name, pod) => apply(workload("Job", name, { replicas: 1, pod }));
  const held = await job("held", { containers: [work, proxy] });
  const native = await job("native", { containers: [work], initContainers: [{ ...proxy, restartPolicy: "Always" }] });
  await dashboard.detail(set, { ready: 1 });
  await kubectl("rollout", "restart", "statefulset/db");

  const waits = await dashboard.detail(set, { diagnoses: [{ cause: "prestop-running", cure: null }] }, 120_000);
  expect(waits.diagnoses[0].summary).toMatch(
    /`db-0` has been stopping.*waits for it until 20.*replacement is not made/,
  );
  const blocks = await dashboard.detail(held, { diagnoses: [{ cause: "sidecar-blocks-job", container: "proxy" }] });
  expect(blocks.diagnoses[0].advice).toContain("native sidecar");
  await dashboard.detail(native, { health: "idle", diagnoses: [] });

  await kubectl("exec", "db-0", "--", "touch", "/tmp/quorum").catch(() => {});
  await dashboard.detail(set, { diagnoses: [], ready: 1, ...stopped({ ending: "exited" }) });
});

test("the fixes of the rules about draining are accepted, and end their findings", async ({
  apply,
  dashboard,
  get,
}) => {
  const serving = (settings) => ({
    container: { readinessProbe: httpProbe(), ...settings },
    pod: { terminationGracePeriodSeconds: 30 },
  });
  // No pod is scheduled, because the rules need none.
  const allAtOnce = deployment("downtime", {
    replicas: 2,
    container: { readinessProbe: httpProbe(), ...preStop("sleep", "5") },
    pod: { terminationGracePeriodSeconds: 30, nodeSelector: { "no-such": "node" } },
    spec: { strategy: { rollingUpdate: { maxUnavailable: "100%" } } },
  });
  const grace = (stored) => podSpec(stored).terminationGracePeriodSeconds;
  const hook = (stored) => podSpec(stored).containers[0].lifecycle.preStop;
  for (const [rule, manifest, type, read, expected] of [
    ["no-drain", deployment("plain", serving()), "ClusterIP", hook, { sleep: { seconds: 5 } }],
    ["no-drain", deployment("balanced", serving()), "LoadBalancer", grace, 55],
    ["short-drain", deployment("short", serving(preStop("sleep", "5"))), "LoadBalancer", grace, 50],
    [
      "prestop-does-not-wait",
      deployment("signal", serving(preStop("kill", "-QUIT", "1"))),
      "ClusterIP",
      hook,
      { exec: { command: ["sh", "-c", "sleep 5; kill -QUIT 1; sleep 25"] } },
    ],
    ["rollout-downtime", allAtOnce, "ClusterIP", (stored) => stored.spec.strategy.rollingUpdate.maxUnavailable, "25%"],
  ]) {
    const { name } = manifest.metadata;
    const ref = await apply(manifest, service(name, { type }));
    const findings = expect.arrayContaining([expect.objectContaining({ rule })]);
    await answered(200, dashboard.edit(ref, finding(await dashboard.detail(ref, { findings }), rule).fix.changes));
    expect(read(await get("deployment", name)), name).toEqual(expected);
    await expect.poll(async () => finding(await dashboard.detail(ref), rule), name).toBeUndefined();
  }
});
