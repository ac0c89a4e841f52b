import { apiPath, expect, httpProbe, may, readRules, test, workload } from "../../support";
import { getIn, kubectl } from "../../support/kubectl";
import { withDashboardOnNode } from "../../support/on-node";
import { Process } from "../../support/process";
import { clusterFile } from "../../support/settings";

const NEAR_MISS = { namespace: "scenarios", kind: "deployment", name: "near-miss" };
const HEALTHY = { ...NEAR_MISS, name: "healthy" };

const liveness = (detail) => detail?.pods?.[0]?.containers[0].probes.liveness;
const withLiveness = (expected) => ({ pods: [{ containers: [{ probes: { liveness: expected } }] }] });
const COUNTED = withLiveness({ state: "passing", passed: expect.any(Number) });

async function kubeletCounts(pod) {
  const text = await kubectl(["get", "--raw", `/api/v1/nodes/${pod.spec.nodeName}/proxy/metrics/probes`]);
  const count = (result) => {
    const labels = `pod_uid="${pod.metadata.uid}",probe_type="Liveness",result="${result}"`;
    return Number(new RegExp(`^prober_probe_total{.*${labels}} (.+)$`, "m").exec(text)?.[1] ?? 0);
  };
  return { passed: count("successful"), failed: count("failed") };
}

/** The counts keep moving, so those shown must lie between two of the kubelet's own readings. */
async function expectKubeletCounts(read, namespace, podName) {
  const pod = await getIn(namespace, "pod", podName);
  const before = await kubeletCounts(pod);
  const asked = Date.now();
  let shown;
  await expect.poll(async () => Date.parse((shown = liveness(await read())).countedAt)).toBeGreaterThan(asked);
  const after = await kubeletCounts(pod);
  for (const result of ["passed", "failed"]) {
    expect(shown[result]).toBeGreaterThanOrEqual(before[result]);
    expect(shown[result]).toBeLessThanOrEqual(after[result]);
  }
  return shown;
}

test("near-miss shows the kubelet's own counts, in its pod, its sentence and its row", async ({ dashboard }) => {
  const summary = expect.stringMatching(/has failed \d+ of \d+ checks/);
  const detail = await dashboard.detail(NEAR_MISS, { diagnoses: [{ cause: "near-miss", summary }] }, 100_000);
  const { passed, failed } = liveness(detail);
  expect(detail.diagnoses[0].summary).toContain(`has failed ${failed} of ${passed + failed} checks`);

  const shown = await expectKubeletCounts(() => dashboard.read(apiPath(NEAR_MISS)), "scenarios", detail.pods[0].name);
  expect(shown.latency.meanMicros).toBeGreaterThan(0);
  expect(shown.recent.some((batch) => batch.failed > 0)).toBe(true);
  const row = async () => (await dashboard.list({ namespace: "scenarios", q: "near-miss" })).items[0];
  await expect.poll(async () => (await row()).probes.liveness.failed).toBeGreaterThanOrEqual(shown.failed);

  const explain = new Process(["explain", "near-miss", "-n", "scenarios"], { KUBECONFIG: clusterFile("kubeconfig") });
  expect(await explain.exited).toBe(0);
  expect(explain.stdout).toMatch(/has failed \d+ of \d+ checks/);
});

test("a pod that is made again under its name starts its counts afresh", async ({ dashboard, apply, kubectl }) => {
  const livenessProbe = httpProbe("/healthz", "http", { initialDelaySeconds: 2, failureThreshold: 600 });
  const ref = await apply(workload("StatefulSet", "db", { replicas: 1, container: { livenessProbe } }));
  const read = () => dashboard.read(apiPath(ref));
  await dashboard.detail(ref, COUNTED);
  await kubectl("exec", "db-0", "--", "rm", "/tmp/healthz");
  await expect.poll(async () => liveness(await read()).failed).toBeGreaterThanOrEqual(3);

  await kubectl("delete", "pod", "db-0");
  await dashboard.detail(ref, withLiveness({ state: "passing", failed: 0 }));
  const shown = await expectKubeletCounts(read, ref.namespace, "db-0");
  expect(shown.recent).toMatchObject([{ passed: shown.passed, failed: 0 }]);
});

test("nodes/metrics is enough to read the kubelet itself, whose certificate is checked @own-cluster", async ({
  account,
  kubeconfig,
}) => {
  const user = await account({ clusterRules: [may(["get"], "nodes/metrics"), ...readRules()] });
  const direct = (file) => ["--kubeconfig", file, "-n", "scenarios", "--probe-metrics", "kubelet"];
  await withDashboardOnNode(direct(user.kubeconfig), async (read) => {
    await expect.poll(async () => (await read(apiPath(HEALTHY))) ?? {}).toMatchObject(COUNTED);
    const { pods } = await read(apiPath(HEALTHY));
    await expectKubeletCounts(() => read(apiPath(HEALTHY)), "scenarios", pods[0].name);
  });

  const cluster = { "certificate-authority": undefined, "insecure-skip-tls-verify": true };
  const withoutCa = kubeconfig({ cluster, user: { token: user.token } });
  await withDashboardOnNode(direct(withoutCa), async (read) => {
    const counters = { read: false, note: expect.stringMatching(/node-1.*certificate.*--kubelet-insecure-tls/) };
    await expect.poll(() => read("/api/v1/status")).toMatchObject({ counters });
  });
  await withDashboardOnNode([...direct(withoutCa), "--kubelet-insecure-tls"], async (read) => {
    await expect.poll(() => read("/api/v1/status")).toMatchObject({ counters: { read: true, note: null } });
  });
});
