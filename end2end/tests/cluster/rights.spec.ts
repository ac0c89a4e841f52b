import {
  answered,
  apiPath,
  change,
  deployment,
  expect,
  graceChange,
  httpProbe,
  may,
  pagePath,
  podSpec,
  readRules,
  test,
  workload,
} from "../../support";

const gaps = async (dashboard) => (await dashboard.status()).gaps.map((gap) => gap.message).join("\n");

test("a user of one namespace sees it and no other", async ({ startDashboard, account, apply, namespace }) => {
  const ref = await apply(deployment("web", { replicas: 1 }));
  const dashboard = await startDashboard(await account({ rules: readRules() }));
  expect(await dashboard.status()).toMatchObject({ namespaces: [namespace], outage: null });
  expect(await dashboard.names({})).toEqual(["web"]);
  await dashboard.detail(ref, { health: "healthy", access: "forbidden" });
  await answered(404, dashboard.request(apiPath({ namespace: "scenarios", kind: "deployment", name: "healthy" })));
});

test("a namespace that cannot be read is named, and the others are shown", async ({
  startDashboard,
  account,
  apply,
}) => {
  const { namespace } = await apply(deployment("web"));
  const { kubeconfig } = await account({ rules: readRules() });
  const dashboard = await startDashboard({ kubeconfig, args: ["-n", namespace, "-n", "scenarios"] });
  expect(await dashboard.names({})).toEqual(["web"]);
  expect(await gaps(dashboard)).toContain("scenarios");
});

test("without events, a probe's state still comes from the pod", async ({ startDashboard, account, scenario }) => {
  const ref = await scenario("wrong-port");
  const dashboard = await startDashboard(await account({ rules: readRules("events") }));
  await dashboard.detail(ref, {
    pods: [{ containers: [{ probes: { readiness: { state: "failing", message: null } } }] }],
  });
  expect(await gaps(dashboard)).toMatch(/events/i);
  expect((await dashboard.status()).outage).toBeNull();
});

test("without DaemonSets, the rest is shown until the right is given", async ({
  startDashboard,
  account,
  apply,
  namespace,
}) => {
  await apply(deployment("web"), workload("DaemonSet", "node-proxy"));
  const user = await account({ clusterRules: readRules("daemonsets") });
  const dashboard = await startDashboard(user);
  expect(await dashboard.names({ namespace })).toEqual(["web"]);
  expect(await dashboard.names({ namespace: "scenarios" })).toContain("healthy");
  expect(await gaps(dashboard)).toMatch(/daemonsets/i);
  expect((await dashboard.request("/")).text).toMatch(/daemonsets/i);

  await user.grant({ clusterRules: readRules() });
  await expect.poll(() => dashboard.names({ namespace }), { timeout: 90_000 }).toEqual(["node-proxy", "web"]);
  expect(await gaps(dashboard)).toBe("");
});

test("without pods, health is unknown", async ({ startDashboard, account, apply }) => {
  const ref = await apply(deployment("web", { replicas: 1 }));
  const dashboard = await startDashboard(await account({ rules: readRules("pods") }));
  await dashboard.detail(ref, { health: "unknown", ready: null, pods: [], containers: [{ name: "app" }] });
  expect(await gaps(dashboard)).toMatch(/pods/i);
});

test("without ReplicaSets, a Deployment still has its pods", async ({ startDashboard, account, apply }) => {
  const ref = await apply(deployment("web", { replicas: 1 }));
  const dashboard = await startDashboard(await account({ rules: readRules("replicasets") }));
  await dashboard.detail(ref, { health: "healthy", ready: 1 });
  expect(await dashboard.names({})).toEqual(["web"]);
});

test("without logs, asking for one is a 403", async ({ startDashboard, account, apply }) => {
  const ref = await apply(deployment("web", { replicas: 1 }));
  const dashboard = await startDashboard(await account({ rules: readRules("pods/log") }));
  const [pod] = (await dashboard.detail(ref, { ready: 1 })).pods;
  await answered(403, dashboard.request(`${apiPath(ref)}/logs?pod=${pod.name}&container=app`));
});

test("with no rights, the list is empty and says why", async ({ startDashboard, account }) => {
  const dashboard = await startDashboard(await account({}));
  expect((await dashboard.list()).total).toBe(0);
  expect(await gaps(dashboard)).toMatch(/may not list/i);
  await answered(200, dashboard.request("/"));
});

test("editing follows RBAC, workload by workload, and needs no right to Events", async ({
  startDashboard,
  account,
  apply,
  get,
}) => {
  const [mine, theirs] = [await apply(deployment("mine")), await apply(deployment("theirs"))];
  const user = await account({ rules: [...readRules(), may(["patch"], "deployments", ["mine"])] });
  const dashboard = await startDashboard(user);
  const changes = [graceChange(await dashboard.detail(theirs, { access: "forbidden" }), 9)];
  for (const dryRun of [true, false]) await answered(403, dashboard.edit(theirs, changes, { dryRun }));
  expect((await dashboard.request(pagePath(theirs))).text).not.toMatch(/\/edit\b/);

  await dashboard.detail(mine, { access: "edit" });
  await answered(200, dashboard.edit(mine, changes));
  expect((await get("deployments")).items.map((it) => podSpec(it).terminationGracePeriodSeconds)).toEqual([9, 5]);
  await expect.poll(() => dashboard.log).toMatch(new RegExp(`edit applied.*${user.user}`));
});

test("credentials in probes and their output reach only those who may edit", async ({
  dashboard,
  startDashboard,
  account,
  apply,
}) => {
  const httpHeaders = [{ name: "Authorization", value: "Bearer hunter2-header" }];
  const container = {
    livenessProbe: { ...httpProbe(), httpGet: { path: "/healthz", port: "http", httpHeaders } },
    readinessProbe: {
      exec: { command: ["sh", "-c", 'echo "refused $2"; exit 1', "check", "--password", "hunter2-argument"] },
      periodSeconds: 1,
      timeoutSeconds: 10,
    },
  };
  const ref = await apply(deployment("web", { replicas: 1, container }));
  const failing = {
    pods: [{ containers: [{ probes: { readiness: { message: expect.stringContaining("refused") } } }] }],
  };
  const stored = await dashboard.detail(ref, { ...failing, containers: [container] });

  const reader = await startDashboard(await account({ rules: readRules() }));
  const readOnly = await startDashboard({ args: ["--read-only", "-n", ref.namespace] });
  for (const viewer of [reader, readOnly]) {
    const detail = await viewer.detail(ref, failing);
    expect(detail.containers[0].livenessProbe.httpGet.httpHeaders[0].name).toBe("Authorization");
    // A conflict would show the stored value.
    const guess = await viewer.edit(ref, [{ ...change(stored, "livenessProbe", null), from: httpProbe() }], {
      dryRun: true,
    });
    expect(guess.status).toBe(403);
    const paths = ["/", pagePath(ref), `${pagePath(ref)}/edit?container=app&field=livenessProbe`];
    const pages = await Promise.all(paths.map((path) => viewer.request(path)));
    expect(JSON.stringify([detail, guess, pages, await viewer.list(), viewer.log])).not.toContain("hunter2");
  }
});
