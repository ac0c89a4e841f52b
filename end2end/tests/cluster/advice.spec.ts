// What Try and a recommendation say of real servers is what the kubelet finds.
import {
  answered,
  apiPath,
  applyChange,
  container,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  pagePath,
  podSpec,
  service,
  test,
} from "../../support";
import { gunicorn, nginx, server } from "../../support/servers";

const recommendation = (dashboard, ref) => dashboard.read(`${apiPath(ref)}/recommendation`);
const changed = ({ changes }, field) => changes.filter((it) => it.field === field);
const tried = (dashboard, ref, probe) => answered(200, dashboard.tryProbe(ref, { probe }));

/** With no probe, a pod is ready before its server listens. */
async function recommendationThat(dashboard, ref, isComplete) {
  await dashboard.detail(ref, { ready: 1 }, 120_000);
  let found;
  await expect(async () => {
    found = await recommendation(dashboard, ref);
    expect(isComplete(found), JSON.stringify(found)).toBe(true);
  }).toPass({ timeout: 90_000 });
  return found;
}

test.describe.configure({ timeout: 240_000 });

test("each of two serving containers gets its own probes", async ({ dashboard, apply }) => {
  const admin = container({ name: "admin", ports: [{ containerPort: 9000 }] });
  admin.command[2] = admin.command[2].replace("8080", "9000");
  const ports = [9000, 8080].map((port) => ({ name: `to-${port}`, port }));
  const pod = { containers: [admin, container({ name: "web" })] };
  const ref = await apply(deployment("two", { replicas: 1, pod }), service("two", { ports }));
  const found = await recommendationThat(dashboard, ref, (it) => it.reasons.filter((it) => it.verified).length === 6);
  expect(changed(found, "readinessProbe")).toMatchObject([
    { container: "admin", to: { httpGet: { path: "/readyz", port: 9000 } } },
    { container: "web", to: { httpGet: { path: "/readyz", port: 8080 } } },
  ]);
  await answered(200, dashboard.edit(ref, found.changes));
  await dashboard.detail(ref, { rollout: { stage: "complete" }, health: "healthy", findings: [] });
});

test("the page asks who listens on an undeclared port, and keeps a changed number", async ({
  dashboard,
  apply,
  get,
  page,
}) => {
  const logs = container({ name: "logs", ports: [], command: ["sh", "-c", "trap exit TERM; sleep 9999 & wait"] });
  const pod = { containers: [logs, container({ ports: [] })] };
  const ref = await apply(deployment("shy", { replicas: 1, pod }), service("shy"));
  const found = await recommendationThat(dashboard, ref, (it) => it.unownedPorts !== undefined);
  expect(found).toMatchObject({ changes: [], unownedPorts: [{ port: 8080, containers: ["logs", "app"] }] });
  await expect
    .poll(async () => (await dashboard.request(`${apiPath(ref)}/recommendation?portOwner=8080:app`)).text)
    .toContain("/readyz");

  await page.goto(`${pagePath(ref)}/recommendation`);
  await expect(page.getByRole("main")).toContainText("Which container listens on port 8080?");
  await expect(page.getByRole("main")).not.toContainText("sound");
  await expectAccessible(page);
  await page.getByRole("link", { name: "app", exact: true }).click();
  await live(page);
  await page.getByRole("group", { name: "readiness probe of app" }).getByLabel("Period").fill("4");
  await page.getByRole("button", { name: "Review as recommended" }).click();
  await applyChange(page);
  const [stillBare, app] = podSpec(await get("deployment", "shy")).containers;
  expect([stillBare.livenessProbe, stillBare.lifecycle]).toEqual([undefined, undefined]);
  expect(app).toMatchObject({ readinessProbe: { periodSeconds: 4 }, lifecycle: { preStop: {} } });
});

test("gunicorn gets checks that notice a hang, and Redis gets no HTTP @own-cluster", async ({
  dashboard,
  apply,
  kubectl,
  namespace,
}) => {
  const redis = server("redis", "exec redis-server --requirepass example", { ports: [{ containerPort: 6379 }] });
  await apply(server("site", gunicorn("0.0.0.0:8080", "True", "/")), service("site"));
  await apply(redis, service("redis", { ports: [{ port: 6379 }] }));
  const [site, store] = ["site", "redis"].map((name) => ({ namespace, kind: "deployment", name }));

  const ofSite = await recommendationThat(dashboard, site, (it) => it.reasons[0].verified);
  expect(ofSite.changes.slice(0, 3).map((it) => it.to.httpGet?.path)).toEqual(["/", "/", "/"]);
  const ofStore = await recommendationThat(dashboard, store, (it) => changed(it, "readinessProbe").length > 0);
  expect(ofStore.reasons[0]).toMatchObject({ field: "readinessProbe", verified: false });
  expect(await tried(dashboard, store, { tcpSocket: { port: 6379 } })).toMatchObject({ result: "inconclusive" });
  const log = await kubectl("logs", "deployment/redis");
  expect([log.includes("Ready to accept"), log.includes("SECURITY ATTACK")]).toEqual([true, false]);

  await answered(200, dashboard.edit(store, ofStore.changes));
  await dashboard.detail(store, { rollout: { stage: "complete" }, health: "healthy" }, 120_000);
});

test("Try agrees with the kubelet where the Host header or the address decides @own-cluster", async ({
  dashboard,
  apply,
  namespace,
}) => {
  const allowing = (hosts) => gunicorn("0.0.0.0:8080", `environ["HTTP_HOST"].split(":")[0] in (${hosts},)`);
  const http = httpProbe("/readyz", 8080, { periodSeconds: 2 });
  const cases = [
    ["only-localhost", allowing(`"localhost", "127.0.0.1"`), http, "failed", /400/],
    ["only-pod-address", allowing(`os.environ["POD_IP"]`), http, "passed", /200/],
    ["to-https", nginx("server { listen 8080; return 301 https://$host$request_uri; }"), http, "failed", /refused/],
    ["loopback", gunicorn("127.0.0.1:8080"), { tcpSocket: { port: 8080 } }, "failed", /only on the loopback/],
  ];
  const manifests = cases.map(([name, script, readinessProbe]) => {
    const manifest = server(name, script, { readinessProbe });
    const address = { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } };
    podSpec(manifest).containers[0].env.push(address);
    return manifest;
  });
  await apply(...manifests);
  for (const [name, , probe, result, summary] of cases) {
    const ref = { namespace, kind: "deployment", name };
    await dashboard.detail(ref, result === "passed" ? { ready: 1 } : { ready: 0, diagnoses: [{}] }, 150_000);
    await expect
      .poll(() => tried(dashboard, ref, probe), name)
      .toMatchObject({ result, summary: expect.stringMatching(summary) });
  }
});
