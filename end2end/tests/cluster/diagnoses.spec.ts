import {
  answered,
  apiPath,
  deployment,
  expect,
  httpProbe,
  openWorkload,
  runAsAdmin,
  test,
  workload,
} from "../../support";
import { getIn } from "../../support/kubectl";
import { scenarioManifest, scenarioObjects, scenarioTruths } from "../../support/scenarios";

const PATIENT = { timeout: 240_000, intervals: [1000] };
const OFF = ["--probe-metrics", "off"];

async function details(dashboard, namespace) {
  const { items } = await dashboard.list({ namespace });
  const replies = await Promise.all(items.map((item) => dashboard.request(apiPath(item))));
  return Object.fromEntries(replies.map(({ json }) => [json.name, json]));
}

/** Waits until every workload has its true causes at the same moment. */
async function expectTruths(dashboard, namespace, truths, timeout = PATIENT.timeout) {
  const line = (name, causes, container) => `${name}: ${causes.join(", ") || "none"} in ${container ?? "no container"}`;
  const found = async () => {
    const all = await details(dashboard, namespace);
    return truths.map(({ name, causes }) => {
      const leading = all[name]?.diagnoses.slice(0, causes.length || undefined) ?? [{ cause: "not listed" }];
      const named = leading.map((it) => it.cause);
      return line(name, named, leading[0]?.container);
    });
  };
  await expect.poll(found, { ...PATIENT, timeout }).toEqual(truths.map((it) => line(it.name, it.causes, it.container)));
}

/** The probes of these workloads keep failing, so 20 s with no warning means that the kubelet holds them back. */
async function eventsGoQuiet(namespace, names) {
  const noisy = async () => {
    const warnings = (await getIn(namespace, "events")).items.filter((event) => event.type === "Warning");
    return names.filter((name) => {
      const own = warnings.filter((event) => event.involvedObject.name.startsWith(name));
      const sent = own.reduce((sum, event) => sum + (event.count ?? 1), 0);
      return sent < 25 || own.some((event) => Date.now() - Date.parse(event.lastTimestamp) < 20_000);
    });
  };
  await expect.poll(noisy, { timeout: 300_000, intervals: [3000] }).toEqual([]);
}

/** With and without counters, from dashboards that saw nothing of what came before. */
async function expectTruthsOnArrival(startDashboard, namespace, truths) {
  const checks = [[], OFF].map(async (flags) => {
    const dashboard = await startDashboard({ args: ["-n", namespace, ...flags] });
    if (flags !== OFF) await expect.poll(() => dashboard.status()).toMatchObject({ counters: { read: true } });
    await expectTruths(dashboard, namespace, truths, 60_000);
  });
  await Promise.all(checks);
}

async function expectCured(dashboard, namespace, { name, causes }) {
  const ref = { namespace, kind: scenarioManifest(name).kind.toLowerCase(), name };
  let cure;
  const offered = async () => {
    const leading = (await dashboard.request(apiPath(ref))).json.diagnoses?.[0];
    cure = leading?.cure;
    return { name, cause: leading?.cause, hasCure: Boolean(cure) };
  };
  await expect.poll(offered, PATIENT).toEqual({ name, cause: causes[0], hasCure: true });
  await answered(200, dashboard.edit(ref, cure.changes));
  const well = {
    health: "healthy",
    diagnoses: [],
    pods: [{ ready: true, outdated: false, containers: [{ restarts: 0 }] }],
  };
  await dashboard.detail(ref, well, 120_000);
}

test.describe("the scenarios", () => {
  // One after another, so that the shared namespace goes quiet while the others run.
  test.describe.configure({ mode: "default", timeout: 420_000 });

  test("each cure, applied as offered, makes the pods ready and clears the diagnosis", async ({
    dashboard,
    namespace,
    apply,
  }) => {
    const curable = scenarioTruths("faults.tsv").filter((truth) => truth.curable);
    expect(curable).toHaveLength(7);
    await apply(...curable.map(({ name }) => scenarioManifest(name)));
    await Promise.all(curable.map((truth) => expectCured(dashboard, namespace, truth)));
  });

  test("faults of other kinds, ports and timings are told as they arise and later, and are cured", async ({
    startDashboard,
    namespace,
    apply,
    kubectl,
  }) => {
    const truths = scenarioTruths("more-faults.tsv");
    const [quota, ...workloads] = scenarioObjects("more-faults.yaml");
    const [counting, blind] = await Promise.all(
      [[], OFF].map((flags) => startDashboard({ args: ["-n", namespace, ...flags] })),
    );
    await apply(quota);
    await kubectl("wait", "--for=jsonpath={.status.hard.pods}=0", `resourcequota/${quota.metadata.name}`);
    await apply(...workloads);

    const alarms = [];
    const slowStart = async () => {
      const { json } = await counting.request(apiPath({ namespace, kind: "statefulset", name: "patient-start" }));
      alarms.push(...(json.diagnoses ?? []));
      return json.health;
    };
    await expect.poll(slowStart, PATIENT).toBe("healthy");
    expect(alarms).toEqual([]);

    await Promise.all([counting, blind].map((dashboard) => expectTruths(dashboard, namespace, truths)));
    await eventsGoQuiet(namespace, ["grpc-silent", "says-refused"]);
    await expectTruthsOnArrival(startDashboard, namespace, truths);
    await Promise.all(truths.filter((it) => it.curable).map((truth) => expectCured(counting, namespace, truth)));
  });

  test("all 24 faults are told, also by a dashboard that starts after their events have gone quiet", async ({
    dashboard,
    startDashboard,
  }) => {
    const truths = scenarioTruths("faults.tsv");
    expect(truths).toHaveLength(24);
    await expectTruths(dashboard, "scenarios", truths);
    await eventsGoQuiet("scenarios", ["wrong-port", "slow-answer", "missing-binary", "flapping", "near-miss"]);
    await expectTruthsOnArrival(startDashboard, "scenarios", truths);
    await expectTruths(dashboard, "scenarios", truths, 60_000);
  });
});

test("a bad release beside a good one gets a rollback that works, and no looser probe", async ({
  dashboard,
  apply,
  get,
}) => {
  const probes = { livenessProbe: httpProbe("/healthz", "http", { failureThreshold: 6 }), readinessProbe: httpProbe() };
  const ref = await apply(deployment("web", { replicas: 1, container: probes }));
  await dashboard.detail(ref, { health: "healthy" });
  // The node has one image, so its id stands for another release.
  const image = (await get("pods")).items[0].status.containerStatuses[0].imageID;
  const command = ["sh", "-c", "trap exit TERM; sleep 3600 & wait"];
  await apply(deployment("web", { replicas: 1, container: { ...probes, image, imagePullPolicy: "Never", command } }));

  const summary = expect.stringMatching(
    /^The new release may be at fault, because pods with `busybox:1` are still ready/,
  );
  const { diagnoses } = await dashboard.detail(ref, {
    ready: 1,
    diagnoses: [{ cause: "killed-while-starting", summary, cure: null }],
  });
  const [program, ...args] = diagnoses[0].rollback.split(" ");
  expect(program).toBe("kubectl");
  await runAsAdmin("kubectl", args);
  await dashboard.detail(ref, { health: "healthy", diagnoses: [], pods: [{ ready: true }] });
});

test("a preStop hook that failed is told after its pod has gone, and is cured", async ({
  dashboard,
  apply,
  kubectl,
}) => {
  const lifecycle = { preStop: { exec: { command: ["/opt/absent/sleep", "2"] } } };
  const ref = await apply(deployment("web", { replicas: 1, container: { lifecycle } }));
  const before = await dashboard.detail(ref, { health: "healthy", diagnoses: [] });
  await kubectl("delete", "pod", before.pods[0].name);

  const { diagnoses } = await dashboard.detail(ref, {
    health: "at-risk",
    pods: [{ name: expect.not.stringContaining(before.pods[0].name) }],
    diagnoses: [{ cause: "prestop-failed", container: "app" }],
  });
  await answered(200, dashboard.edit(ref, diagnoses[0].cure.changes));
  await dashboard.detail(ref, {
    health: "healthy",
    containers: [{ preStop: { sleep: { seconds: 2 } } }],
    pods: [{ outdated: false }],
    diagnoses: [],
  });
});

test("a probe that ends a pod which never restarts is blamed, though no event names it", async ({
  dashboard,
  apply,
}) => {
  const command = ["sh", "-c", "trap 'exit 1' TERM; httpd -f -p 8080 -h /tmp & wait"];
  const container = { command, livenessProbe: httpProbe("/absent", "http", { initialDelaySeconds: 3 }) };
  const ref = await apply(workload("Job", "task", { replicas: 1, container }));
  // Between two of the Job's attempts, when only the way in which the last one ended is left to tell.
  const pods = expect.not.arrayContaining([expect.objectContaining({ phase: "Running" })]);
  await dashboard.detail(ref, { pods, diagnoses: [{ cause: "bad-status", container: "app" }] });
});

test("the name of a UDP port is resolved, as the kubelet resolves it", async ({ apply, dashboard, page }) => {
  const ports = [{ name: "dns", containerPort: 8080, protocol: "UDP" }];
  const container = { ports, readinessProbe: httpProbe("/readyz", "dns") };
  const ref = await apply(deployment("dns", { replicas: 1, container }));
  const { findings } = await dashboard.detail(ref, { ready: 1, health: "healthy", diagnoses: [] });
  expect(findings.map((found) => found.rule)).not.toContain("unknown-port-name");
  await openWorkload(page, dashboard, ref, "/settings");
  await expect(page.getByRole("region", { name: "Container app" })).toContainText(/dns 8080\/UDP.*on dns \(8080\)/s);
});
