// `probescope drill` evicts one pod while it sends requests. Pods and Services can be reached only from the node.
import { createServer } from "node:http";
import { join } from "node:path";
import { container, deployment, expect, httpProbe, runAsAdmin, service, test } from "../../support";
import { Loopback } from "../../support/loopback";
import { probescopeOnNode, runOnNode, startOnNode } from "../../support/on-node";
import { Process } from "../../support/process";
import { nginx, server as realServer } from "../../support/servers";
import { clusterFile, end2end } from "../../support/settings";

/** It exits at once on the stop signal. */
const web = (name) => deployment(name, { replicas: 2, container: { readinessProbe: httpProbe() } });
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

test.describe.configure({ timeout: 300_000 });

// Without the hook, the pod's exit races with kube-proxy, and either can win. So no test expects that to fail.
test("through kube-proxy a workload that drains loses no request @timed @own-cluster", async ({
  apply,
  get,
  kubectl,
}) => {
  const container = { readinessProbe: httpProbe(), lifecycle: { preStop: { sleep: { seconds: 5 } } } };
  const shape = { replicas: 2, container, pod: { terminationGracePeriodSeconds: 10 } };
  const ref = await apply(deployment("web", shape), service("web"));
  const url = `http://${(await get("service", "web")).spec.clusterIP}`;
  expect(await expectCleanDrill(ref, url, kubectl)).toMatchObject({ result: "passed" });
});

test("behind a late balancer a drill sees failures, and none after its command @timed @own-cluster", async ({
  apply,
  get,
  kubectl,
  namespace,
}) => {
  const ref = await apply(web("web"), service("web"));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  await withBalancer(namespace, 4, async (url) => {
    const before = uids(await get("pods"));
    const { code, out, error } = await drillOnNode(ref, url);
    expect(code, out + error).toBe(1);
    expect(uids(await get("pods")).filter((uid) => before.includes(uid))).toHaveLength(1);
    expect(error).toMatch(/Evict web-\S+, one of 2 ready pods/);
    expect(out).toMatch(/\d+ of \d+ requests failed, from [\d.]+ s to [\d.]+ s after the eviction/);
    expect(out).toMatch(/5xx: [1-9].*\n +On a new connection: [1-9]\d*\. With keep-alive: [1-9]/);

    await runAsAdmin("sh", ["-c", /Fix: .*\n +(kubectl .*)/.exec(out)[1]]);
    // No object of the cluster names this balancer, and httpd logs no request.
    expect(await expectCleanDrill(ref, url, kubectl)).toMatchObject({ result: "inconclusive" });
  });
});

test("a drill refuses the URL of another Service, and blames a slow start on the missing probe @timed @own-cluster", async ({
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

test("a drill gives the reason why a disruption budget refuses it", async ({ apply, get, kubectl, namespace }) => {
  const spec = { selector: { matchLabels: { app: "web" } }, minAvailable: 2 };
  const budget = (name) => ({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name }, spec });
  await apply(web("web"), budget("guard"));
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  await kubectl("wait", "--for=jsonpath={.status.currentHealthy}=2", "poddisruptionbudget/guard");
  const before = uids(await get("pods"));

  const server = new Loopback(createServer((_, answer) => answer.end()));
  await server.listen();
  const refusal = async () => {
    const args = ["drill", "web", "-n", namespace, "--url", `http://${server.address}`, "--yes"];
    const run = new Process(args, { KUBECONFIG: clusterFile("kubeconfig") });
    expect([await run.exited, run.stdout], run.log).toEqual([2, ""]);
    return run.log;
  };
  try {
    expect(await refusal()).toMatch(/refused to evict .*disruption budget guard needs 2/);
    await apply(budget("second"));
    expect(await refusal()).toMatch(/refused to evict .*more than one PodDisruptionBudget/);
  } finally {
    server.close();
  }
  expect(uids(await get("pods"))).toEqual(before);
});
