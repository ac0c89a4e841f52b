// `probescope drill` evicts one pod while it sends requests. Pods and Services can be reached only from the node.
import { createServer } from "node:http";
import { join } from "node:path";
import {
  answered,
  container,
  deployment,
  expect,
  httpProbe,
  readRules,
  runAsAdmin,
  service,
  test,
} from "../../support";
import { Loopback } from "../../support/loopback";
import { probescopeOnNode, runOnNode, startOnNode } from "../../support/on-node";
import { Process } from "../../support/process";
import { nginx, server as realServer } from "../../support/servers";
import { clusterFile, end2end } from "../../support/settings";

/** It exits at once on the stop signal. */
const web = (name, replicas = 2, path = "/readyz") =>
  deployment(name, { replicas, container: { readinessProbe: httpProbe(path) } });
const kinds = (result) => [...new Set(result.moments.map((moment) => moment.kind))];
const uids = (pods) => pods.items.filter((pod) => !pod.metadata.deletionTimestamp).map((pod) => pod.metadata.uid);

async function drillOnNode({ namespace, name }, url, ...args) {
  return probescopeOnNode("drill", `deploy/${name}`, "-n", namespace, "--url", `${url}/readyz`, "--yes", ...args);
}

/** Waits until only the newest pods are left, and a request to `url` reaches one of them. */
async function settled(url, kubectl) {
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  const pods = async () => (await kubectl("get", "pods", "--selector=app=web", "--output=name")).trim().split("\n");
  await expect.poll(pods, { timeout: 60_000 }).toHaveLength(2);
  await expect(() => runOnNode("timeout", "3", "busybox", "wget", "-qO-", `${url}/readyz`)).toPass({ timeout: 60_000 });
}

async function expectCleanDrill(ref, url, kubectl) {
  await settled(url, kubectl);
  const { code, out, error } = await drillOnNode(ref, url, "-o", "json");
  expect(code, out + error).toBe(0);
  const result = JSON.parse(out);
  expect(result).toMatchObject({ complete: true, failed: 0, fix: null });
  expect(result.sent).toBeGreaterThanOrEqual(100);
  expect(kinds(result).sort()).toEqual(["endpoint-removed", "eviction", "exit", "hook", "replacement-ready", "signal"]);
  expect(result.notes.join(" ")).toContain("one sample");
  return result;
}

/** The balancer learns of the endpoints of the Service `web` this many seconds late. */
async function withBalancer(namespace, seconds, use) {
  const program = (await runAsAdmin("sh", ["-c", "command -v kubectl"])).trim();
  const script = join(end2end, "support/late-balancer.js");
  const args = [program, clusterFile("kubeconfig"), namespace, "web", String(seconds)];
  const balancer = startOnNode(process.execPath, script, ...args);
  try {
    await expect.poll(balancer.output).toMatch(/endpoints: 2\n$/);
    await use(/listening at (\S+)/.exec(balancer.output())[1]);
  } finally {
    await balancer.stop();
  }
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
  const ports = [80, 81].map((port) => ({ name: `http-${port}`, port, targetPort: 8080 }));
  const ref = await apply(web("web"), service("web", { ports }));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  const { clusterIP } = (await get("service", "web")).spec;
  const [url, laterUrl] = ports.map(({ port }) => `http://${clusterIP}:${port}`);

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
  expect(await expectCleanDrill(ref, laterUrl, kubectl)).toMatchObject({ result: "passed" });
});

test("behind a late balancer a drill sees failures, and none after its command @own-cluster", async ({
  apply,
  get,
  kubectl,
  namespace,
}) => {
  const ref = await apply(web("web"), service("web"));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  await withBalancer(namespace, 8, async (url) => {
    const before = uids(await get("pods"));
    const { code, out, error } = await drillOnNode(ref, url);
    expect(code, out + error).toBe(1);
    expect(uids(await get("pods")).filter((uid) => before.includes(uid))).toHaveLength(1);
    expect(error).toMatch(/Evict web-\S+, one of 2 ready pods/);
    expect(out).toMatch(/\d+ of \d+ requests failed, from [\d.]+ s to [\d.]+ s after the eviction/);
    expect(out).toMatch(/5xx: [1-9].*\n +On a new connection: [1-9]\d*\. With keep-alive: [1-9]/);

    await runAsAdmin("sh", ["-c", /Fix: .*\n +(kubectl .*)/.exec(out)[1]]);
    // No object of the cluster names this balancer, and httpd logs no request.
    const doubt = expect.stringMatching(/^It is not known whether the URL leads to this workload/);
    expect(await expectCleanDrill(ref, url, kubectl)).toMatchObject({ result: "inconclusive", verdict: doubt });
  });
});

test("a drill refuses the URL of another Service, and blames a slow start on the missing probe @own-cluster", async ({
  apply,
  get,
  kubectl,
}) => {
  const slow = container({ lifecycle: { preStop: { sleep: { seconds: 8 } } } });
  slow.command[2] = `sleep 4; ${slow.command[2]}`;
  const shape = { replicas: 2, container: slow, pod: { terminationGracePeriodSeconds: 20 } };
  const ref = await apply(deployment("web", shape), service("web"), web("other"), service("other"));
  for (const name of ["web", "other"]) await kubectl("rollout", "status", `deployment/${name}`, "--timeout=90s");
  const urlOf = async (name) => `http://${(await get("service", name)).spec.clusterIP}`;
  const before = uids(await get("pods"));
  const elsewhere = await drillOnNode(ref, await urlOf("other"));
  expect([elsewhere.code, uids(await get("pods"))]).toEqual([2, before]);
  expect(elsewhere.error).toMatch(/does not lead to deployment\/web.*address of Service `\S+\/other`/);

  await settled(await urlOf("web"), kubectl);
  const { code, out, error } = await drillOnNode(ref, await urlOf("web"), "-o", "json");
  expect(code, out + error).toBe(1);
  expect(JSON.parse(out)).toMatchObject({ fix: null, advice: [expect.stringContaining("has no readiness probe")] });
});

test("a drill finds its own requests in the log of nginx @own-cluster", async ({ apply, kubectl, namespace }) => {
  const script = nginx("server { listen 8080; access_log /dev/stdout; return 200 ok; }");
  const ref = await apply(realServer("web", script, { readinessProbe: httpProbe() }, { replicas: 2 }), service("web"));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  await withBalancer(namespace, 0, async (url) => {
    const { out, error } = await drillOnNode(ref, url, "--timeout", "1");
    expect(out, error).toMatch(/The log of `web-\S+` shows the drill's requests/);
    expect(out).not.toContain("It is not known");
  });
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
    await apply({ ...budget, metadata: { name: "second" } });
    expect(await refusal("guarded", ["--yes"])).toMatch(/refused to evict .*more than one PodDisruptionBudget/);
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
