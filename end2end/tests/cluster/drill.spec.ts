// `probescope drill` evicts one pod while it sends requests. Pods and Services can be reached only from the node.
import { createServer } from "node:http";
import { join } from "node:path";
import { answered, deployment, expect, httpProbe, readRules, runAsAdmin, service, test } from "../../support";
import { Loopback } from "../../support/loopback";
import { probescopeOnNode, startOnNode } from "../../support/on-node";
import { Process } from "../../support/process";
import { clusterFile, end2end } from "../../support/settings";

/** It exits at once on the stop signal. */
const web = (name, replicas = 2, path = "/readyz") =>
  deployment(name, { replicas, container: { readinessProbe: httpProbe(path) } });
const kinds = (result) => [...new Set(result.moments.map((moment) => moment.kind))];
const uids = (pods) => pods.items.filter((pod) => !pod.metadata.deletionTimestamp).map((pod) => pod.metadata.uid);

async function drillOnNode({ namespace, name }, url, ...args) {
  return probescopeOnNode("drill", `deploy/${name}`, "-n", namespace, "--url", `${url}/readyz`, "--yes", ...args);
}

/**
 * Drills each URL until one drill is clean. On a machine that is short of CPU, the proxy can be later than in the first
 * drill. It then needs another fix.
 */
async function expectCleanDrill(ref, [url, ...spareUrls], kubectl) {
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  const { code, out, error } = await drillOnNode(ref, url, "-o", "json");
  if (code === 1 && spareUrls.length > 0) {
    await runAsAdmin("sh", ["-c", JSON.parse(out).command ?? "true"]);
    return expectCleanDrill(ref, spareUrls, kubectl);
  }
  expect(code, out + error).toBe(0);
  const result = JSON.parse(out);
  expect(result).toMatchObject({ complete: true, failed: 0, fix: null });
  expect(result.sent).toBeGreaterThanOrEqual(100);
  expect(kinds(result).sort()).toEqual(["endpoint-removed", "eviction", "exit", "hook", "replacement-ready", "signal"]);
  expect(result.notes.join(" ")).toMatch(/Nothing here shows that the URL leads to this workload.*one sample/);
}

/** A server on this machine, which answers each request with `status()`. */
async function localServer(status) {
  const loopback = new Loopback(createServer((_, answer) => answer.writeHead(status()).end()));
  await loopback.listen();
  return loopback;
}

test.describe.configure({ timeout: 300_000 });

test("through kube-proxy a drill sees failures, and none after its fix @own-cluster", async ({
  apply,
  dashboard,
  get,
  kubectl,
}) => {
  // Each drill gets a port of its own. For two minutes, conntrack still sends some connections to the evicted pod.
  const ports = [80, 81, 82, 83].map((port) => ({ name: `http-${port}`, port, targetPort: 8080 }));
  const ref = await apply(web("web"), service("web", { ports }));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  const { clusterIP } = (await get("service", "web")).spec;
  const [url, ...laterUrls] = ports.map(({ port }) => `http://${clusterIP}:${port}`);

  // The pod's exit races with kube-proxy, which sometimes wins.
  let result;
  await expect(async () => {
    const { code, out, error } = await drillOnNode(ref, url, "--rate", "200", "-o", "json");
    expect(code, out + error).toBe(1);
    result = JSON.parse(out);
  }).toPass({ timeout: 180_000 });
  const failures = result.moments.filter((moment) => moment.kind === "request-failed");
  expect(failures).toHaveLength(result.failed);
  expect(Object.values(result.failures).reduce((sum, count) => sum + count)).toBe(result.failed);

  await answered(200, dashboard.edit(ref, result.fix.changes));
  await expectCleanDrill(ref, laterUrls, kubectl);
});

test("behind a late balancer a drill sees failures, and none after its command @own-cluster", async ({
  apply,
  get,
  kubectl,
  namespace,
}) => {
  const ref = await apply(web("web"), service("web"));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  const program = (await runAsAdmin("sh", ["-c", "command -v kubectl"])).trim();
  const script = join(end2end, "support/late-balancer.js");
  const balancer = startOnNode(process.execPath, script, program, clusterFile("kubeconfig"), namespace, "web", "3");
  try {
    await expect.poll(balancer.output).toMatch(/endpoints: 2\n$/);
    const url = /listening at (\S+)/.exec(balancer.output())[1];
    const before = uids(await get("pods"));
    const { code, out, error } = await drillOnNode(ref, url);
    expect(code, out + error).toBe(1);
    expect(uids(await get("pods")).filter((uid) => before.includes(uid))).toHaveLength(1);
    expect(error).toMatch(/Evict web-\S+, one of 2 ready pods/);
    expect(out).toMatch(/\d+ of \d+ requests failed, from [\d.]+ s to [\d.]+ s after the eviction/);
    expect(out).toMatch(/5xx: [1-9].*\n +On a new connection: [1-9]\d*\. With keep-alive: [1-9]/);

    await runAsAdmin("sh", ["-c", /Fix: .*\n +(kubectl .*)/.exec(out)[1]]);
    await expectCleanDrill(ref, [url, url, url], kubectl);
  } finally {
    await balancer.stop();
  }
});

test("a drill that is unsafe or not allowed evicts nothing", async ({ account, apply, get, kubectl, namespace }) => {
  const spec = { selector: { matchLabels: { app: "guarded" } }, minAvailable: 2 };
  const budget = { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "guarded" }, spec };
  await apply(web("guarded"), web("single", 1), web("unready", 2, "/missing"), web("paused"), budget);
  for (const name of ["guarded", "single", "paused"]) await kubectl("rollout", "status", `deployment/${name}`);
  await kubectl("rollout", "pause", "deployment/paused");
  await kubectl("set", "env", "deployment/paused", "RELEASE=2");
  const reader = await account({ rules: readRules() });
  const before = uids(await get("pods"));

  let status = 200;
  const server = await localServer(() => status);
  const refusal = async (name, args, env = {}) => {
    const run = new Process(["drill", name, "-n", namespace, "--url", `http://${server.address}`, ...args], {
      KUBECONFIG: clusterFile("kubeconfig"),
      ...env,
    });
    run.answer("no\n");
    expect([await run.exited, run.stdout], run.log).toEqual([2, ""]);
    return run.log;
  };
  try {
    expect(await refusal("single", ["--yes"])).toContain("It has one ready pod");
    expect(await refusal("unready", ["--yes"])).toMatch(/It is not well|Its rollout has not ended/);
    expect(await refusal("paused", ["--yes"])).toContain("Its rollout has not ended");
    expect(await refusal("guarded", [])).toMatch(/may be a port-forward.*\nGo ahead\? .*nothing was done/s);
    expect(await refusal("guarded", ["--yes"], { PROBESCOPE_READ_ONLY: "true" })).toContain(
      "--read-only does not allow",
    );
    expect(await refusal("guarded", ["--yes"])).toMatch(/refused to evict .*disruption budget guarded needs 2/);
    expect(await refusal("guarded", ["--yes"], { KUBECONFIG: reader.kubeconfig })).toMatch(
      /refused to evict .*pods\/eviction/,
    );
    status = 503;
    expect(await refusal("guarded", ["--yes"])).toContain("the URL fails before the drill (status 503)");
  } finally {
    server.close();
  }
  expect(uids(await get("pods"))).toEqual(before);
});

test("Ctrl-C gives what a drill has measured so far", async ({ apply, kubectl, namespace }) => {
  const container = { readinessProbe: httpProbe(), lifecycle: { preStop: { exec: { command: ["sleep", "100"] } } } };
  await apply(deployment("web", { replicas: 2, container, pod: { terminationGracePeriodSeconds: 130 } }));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  const server = await localServer(() => 200);
  const args = ["drill", "web", "-n", namespace, "--url", `http://${server.address}`, "-o", "json"];
  const run = new Process(args, { KUBECONFIG: clusterFile("kubeconfig") });
  try {
    run.answer("y\n");
    await expect.poll(() => run.log).toMatch(/requests so far, 0 failed/);
    run.signal("SIGINT");
    expect(await run.exited, run.log).toBe(2);
    const result = JSON.parse(run.stdout);
    expect(result).toMatchObject({ complete: false, failed: 0, fix: null });
    expect(result.sent).toBeGreaterThan(0);
    expect(kinds(result)).not.toContain("exit");
  } finally {
    await run.stop();
    server.close();
  }
});
