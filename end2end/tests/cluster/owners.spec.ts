// Stand-ins for the owners' CRDs on the real API server. Their controllers do not run: the tests make the children.
import {
  answered,
  applyButton,
  applyChange,
  card,
  change,
  container,
  deployment,
  expect,
  expectAccessible,
  graceChange,
  httpProbe,
  openForm,
  openWorkload,
  pagePath,
  readRules,
  review,
  test,
  workload,
  type Change,
  type Dashboard,
  type Json,
  type Ref,
} from "../../support";
import { kustomize } from "../../support/kustomize";
import { getIn, kubectl } from "../../support/kubectl";
import { controlledBy, crd, createLinked, install, ownerObjects } from "../../support/owners";

const KSVC = "services.serving.knative.dev";
const MAIN = "user-container-0";
const GRACE = "terminationGracePeriodSeconds";
const TCP = { tcpSocket: { port: 8080 }, periodSeconds: 7 };
const HOOK = { exec: { command: ["/bin/sh", "-c", 'echo "$(date)" > /proc/1/fd/1'] } };

async function onlyRows(dashboard: Dashboard, namespace: string, expected: string[]): Promise<void> {
  const rows = async (): Promise<string[]> =>
    (await dashboard.list({ namespace })).items.map((it: Json) => `${it.kind}/${it.name}`).sort();
  await expect.poll(rows).toEqual(expected);
}

async function refused(dashboard: Dashboard, ref: Ref, edit: Change, reason: RegExp): Promise<void> {
  expect((await answered(422, dashboard.edit(ref, [edit]))).error.message).toMatch(reason);
}

/** Checks that `edits` change the spec of `source` just as `expected` does, and that their undo restores it. */
async function editAndUndo(
  dashboard: Dashboard,
  ref: Ref,
  source: [kind: string, name: string],
  edits: Change[],
  expected: (spec: Json) => void,
): Promise<Json> {
  const stored = async (): Promise<Json> => (await getIn(ref.namespace, ...source)).spec;
  const { apiVersion, kind, spec: before } = await getIn(ref.namespace, ...source);
  const accepted = { acknowledge: ["outage"] };
  const reply = await answered(200, dashboard.edit(ref, edits, accepted));
  const wanted = structuredClone(before);
  expected(wanted);
  expect(await stored()).toEqual(wanted);
  const built = await kustomize([{ apiVersion, kind, metadata: { name: source[1] }, spec: before }], reply.kustomize);
  expect(built[source[1]].spec, "what kustomize builds from the exported patch").toEqual(wanted);
  await answered(200, dashboard.edit(ref, reply.undo.changes, accepted));
  const undone = await stored();
  // A revision's name is never used twice.
  if (source[0] === KSVC) undone.template.metadata.name = before.template.metadata.name;
  expect(undone).toEqual(before);
  return reply;
}

test.describe("with the owners' CRDs", () => {
  test.beforeAll(async () => {
    const names = ["knative", "configuration", "revision", "clowder", "olm", "rollouts", "kruise"] as const;
    await install(kubectl, ...names.map(crd));
  });

  test("a Knative Service is one row, edited in Knative's own ways", async ({ dashboard, namespace, page }) => {
    const objects = ownerObjects("greeter");
    objects[0].spec.traffic = [{ revisionName: "greeter-v1", percent: 100 }];
    await createLinked(kubectl, namespace, objects);
    const ref = { namespace, kind: "ksvc", name: "greeter" };
    const detail = await dashboard.detail(ref, { health: "healthy", ready: 1, [GRACE]: 300 });
    await onlyRows(dashboard, namespace, ["ksvc/greeter"]);
    expect(detail.source).toEqual({ kind: "Service", name: "greeter" });
    expect(detail.containers[0].readinessProbe).toEqual({ httpGet: { path: "/readyz" }, successThreshold: 1 });
    expect(detail.injectedContainers).toMatchObject([{ name: "queue-proxy" }]);
    expect(detail.findings).toContainEqual(expect.objectContaining({ rule: "slow-restart", fix: null }));

    const startup = { httpGet: { path: "/healthz", port: 8080 }, failureThreshold: 30 };
    const edits = [change(detail, "startupProbe", startup, MAIN), change(detail, "livenessProbe", TCP, "cache")];
    const reply = await editAndUndo(dashboard, ref, [KSVC, "greeter"], edits, ({ template }) => {
      template.metadata.name = "greeter-v1-g2";
      template.spec.containers[0].startupProbe = startup;
      template.spec.containers[1].livenessProbe = TCP;
    });
    expect(reply.diff).toContain("-name: greeter-v1\n+name: greeter-v1-g2");
    expect(reply.warnings.join()).toContain("pinned: 100% to greeter-v1");

    const no = (edit: Change, reason: RegExp): Promise<void> => refused(dashboard, ref, edit, reason);
    await no(change(detail, "livenessProbe", { ...TCP, [GRACE]: 5 }, MAIN), /CRD has no livenessProbe.termination/);
    await no(change(detail, "preStop", HOOK, MAIN), /no lifecycle/);
    await no(graceChange(detail, 10), /request timeout/);
    await no(change(detail, "readinessProbe", { httpGet: {}, failureThreshold: 2 }, MAIN), /Needs a period/);
    await no({ container: "queue-proxy", field: "livenessProbe", from: null, to: TCP }, /injected/);

    await openWorkload(page, dashboard, ref, "/settings");
    await expect(card(page, "Readiness probe", MAIN)).toContainText(/Aggressive.*queue-proxy/);
    await expect(card(page, "Grace period", MAIN)).toContainText("request timeout");
    await expect(card(page, "Grace period", MAIN).getByRole("link")).toHaveCount(0);
    await expectAccessible(page);
    await openForm(page, `Edit the liveness probe of ${MAIN}`);
    await expect(page.getByLabel("Grace on failure")).toBeDisabled();
    await expect(page.getByLabel("Grace on failure")).toHaveAccessibleDescription(/This cluster's .* CRD has no/);
    await page.getByLabel("Period", { exact: true }).fill("9");
    await review(page);
    await applyChange(page);
    const { livenessProbe } = (await getIn(namespace, KSVC, "greeter")).spec.template.spec.containers[0];
    expect(livenessProbe).toEqual({ httpGet: { path: "/healthz" }, periodSeconds: 9 });

    await kubectl(["--namespace", namespace, "scale", "deployment/greeter-v1-deployment", "--replicas=0"]);
    await dashboard.detail(ref, { health: "idle" });
  });

  test("readiness that fails on queue-proxy is credited to the user's probe", async ({ dashboard, namespace }) => {
    const objects = ownerObjects("greeter");
    objects[3].spec.template.spec.containers[2].readinessProbe = httpProbe("/missing", 8012);
    await createLinked(kubectl, namespace, objects);
    const readiness = { state: "failing", message: expect.stringContaining("404") };
    const containers = [{ name: MAIN, probes: { readiness } }, { name: "cache" }, { name: "queue-proxy" }];
    const detail = await dashboard.detail({ namespace, kind: "ksvc", name: "greeter" }, { pods: [{ containers }] });
    expect(detail.pods[0].containers[2].probes).toEqual({});
  });

  test("each entry of a ClowdApp is a row, and is patched alone", async ({ dashboard, namespace, page }) => {
    const objects = ownerObjects("hello");
    objects[0].spec.jobs = [{ name: "report", schedule: "0 0 1 1 *", podSpec: { image: "busybox:1" } }];
    objects.push(workload("CronJob", "hello-report", { metadata: controlledBy(objects[0]) }));
    await createLinked(kubectl, namespace, objects);
    const [app, worker, job] = ["app", "queue-worker", "report"].map((entry) => ({
      namespace,
      kind: "clowdapp",
      name: `hello-${entry}`,
    }));
    const detail = await dashboard.detail(worker, { health: "healthy", source: { kind: "ClowdApp", name: "hello" } });
    await onlyRows(
      dashboard,
      namespace,
      [app, worker, job].map((it) => `clowdapp/${it.name}`),
    );
    const injected = { livenessProbe: { httpGet: { path: "/healthz", port: 8000 } } };
    await dashboard.detail(app, { [GRACE]: 500, containers: [{ livenessProbe: null, injected }], pods: [{}] });

    const of = (field: string, to: Json): Change => change(detail, field, to, worker.name);
    const edits = [of("preStop", HOOK), of("postStart", HOOK), of("readinessProbe", TCP), graceChange(detail, 45)];
    await editAndUndo(dashboard, worker, ["clowdapp", "hello"], edits, ({ deployments }) => {
      const lifecycle = { preStop: HOOK, postStart: HOOK };
      Object.assign(deployments[1].podSpec, { lifecycle, readinessProbe: TCP, [GRACE]: 45 });
    });
    await refused(dashboard, worker, of("startupProbe", TCP), /CRD has no startupProbe/);
    await refused(dashboard, worker, of("livenessProbe", { ...TCP, ...HOOK }), /only one handler/);
    await refused(dashboard, job, { container: job.name, field: "preStop", from: null, to: HOOK }, /ignores/);

    await openWorkload(page, dashboard, app);
    await expect(card(page, "Liveness probe", app.name)).toContainText("Injected");
    await expect(card(page, "Liveness probe", app.name).getByRole("link")).toHaveText(["Add"]);
    await expect(card(page, "Startup probe", app.name).getByRole("link")).toHaveCount(0);
  });

  test("a slow start in a ClowdApp is cured with the initial delay", async ({ dashboard, namespace }) => {
    const [clowdApp, , child] = ownerObjects("hello");
    const livenessProbe = httpProbe("/healthz", 8000, { failureThreshold: 2 });
    const slow = { command: ["sh", "-c", "trap exit TERM; sleep 999 & wait"], livenessProbe };
    Object.assign(clowdApp.spec.deployments[1].podSpec, slow);
    Object.assign(child.spec.template.spec.containers[0], slow);
    await createLinked(kubectl, namespace, [clowdApp, child]);
    const ref = { namespace, kind: "clowdapp", name: "hello-queue-worker" };
    const cure = { changes: [{ field: "livenessProbe", to: { ...livenessProbe, initialDelaySeconds: 300 } }] };
    const detail = await dashboard.detail(ref, { diagnoses: [{ cause: "killed-while-starting", cure }] });
    await answered(200, dashboard.edit(ref, detail.diagnoses[0].cure.changes));
  });

  test("under OLM the entry is edited, and copies are hidden", async ({ dashboard, namespace }) => {
    const [csv, child] = ownerObjects("cache-operator");
    const copy = structuredClone(csv);
    copy.metadata = { name: "other.v1", labels: { "olm.copiedFrom": "operators" } };
    copy.spec.install.spec.deployments[0].name = "other";
    await createLinked(kubectl, namespace, [copy, csv, child]);
    const ref = { namespace, kind: "csv", name: child.metadata.name };
    const detail = await dashboard.detail(ref, { health: "healthy", ready: 1, source: { name: csv.metadata.name } });
    await onlyRows(dashboard, namespace, [`csv/${ref.name}`]);
    const edits = [change(detail, "startupProbe", TCP, "manager")];
    const reply = await editAndUndo(dashboard, ref, ["csv", csv.metadata.name], edits, ({ install }) => {
      install.spec.deployments[0].spec.template.spec.containers[0].startupProbe = TCP;
    });
    expect(reply.warnings).toEqual([expect.stringContaining("An upgrade")]);
    await refused(dashboard, ref, change(detail, "readinessProbe", { ...TCP, [GRACE]: 5 }, "manager"), /stops nothing/);
  });

  test("a Rollout is edited where its template is", async ({ dashboard, namespace, account, startDashboard }) => {
    await createLinked(kubectl, namespace, [...ownerObjects("canary"), ...ownerObjects("by-reference")]);
    const [own, referring] = ["canary", "by-reference"].map((name) => ({ namespace, kind: "rollout", name }));
    const source = { kind: "Deployment", name: "by-reference-template" };
    const detail = await dashboard.detail(own, { health: "healthy", ready: 1 });
    await dashboard.detail(referring, { health: "healthy", ready: 1, source });
    await onlyRows(dashboard, namespace, ["rollout/by-reference", "rollout/canary"]);
    const probe = { ...TCP, timeoutSeconds: 1, successThreshold: 1, failureThreshold: 3 };
    const edits = [change(detail, "livenessProbe", probe)];
    const added = ({ template }: Json): void => {
      template.spec.containers[0].livenessProbe = probe;
    };
    await editAndUndo(dashboard, own, ["rollout", "canary"], edits, added);
    await editAndUndo(dashboard, referring, ["deployment", source.name], edits, added);
    expect((await getIn(namespace, "rollout", "by-reference")).metadata.generation).toBe(1);
    await refused(dashboard, own, change(detail, "livenessProbe", { ...TCP, successThreshold: 2 }), /Must be 1/);

    const patchRollouts = { apiGroups: ["argoproj.io"], resources: ["rollouts"], verbs: ["patch"] };
    const limited = await startDashboard(await account({ rules: [...readRules(), patchRollouts] }));
    await answered(200, limited.edit(own, edits, { dryRun: true }));
    await answered(403, limited.edit(referring, edits, { dryRun: true }));
  });

  test("the receipt of a Rollout's edit writes to the Deployment that holds its template", async ({
    dashboard,
    namespace,
    page,
  }) => {
    await createLinked(kubectl, namespace, ownerObjects("by-reference"));
    const ref = { namespace, kind: "rollout", name: "by-reference" };
    await dashboard.detail(ref, { health: "healthy", ready: 1 });
    await openWorkload(page, dashboard, ref);
    await openForm(page, "Edit the readiness probe of app");
    await page.getByLabel("Timeout").fill("2");
    await review(page);
    await applyChange(page);
    await expect(page.locator("#receipt #write")).toContainText("probescope write deployment/by-reference-template ");
  });

  test("a CloneSet has its pods, and is checked though its CRD is not", async ({ dashboard, namespace }) => {
    const { selector, template } = deployment("web").spec;
    const spec = { selector, template, replicas: 1 };
    const set = { apiVersion: "apps.kruise.io/v1alpha1", kind: "CloneSet", metadata: { name: "web" }, spec };
    await createLinked(kubectl, namespace, [set, workload("Pod", "web-x", { metadata: controlledBy(set) })]);
    const ref = { namespace, kind: "cloneset", name: "web" };
    const detail = await dashboard.detail(ref, { health: "healthy", pods: [{ name: "web-x", outdated: false }] });
    await onlyRows(dashboard, namespace, ["cloneset/web"]);
    await editAndUndo(dashboard, ref, ["cloneset", "web"], [change(detail, "preStop", HOOK)], ({ template }) => {
      template.spec.containers[0].lifecycle = { preStop: HOOK };
    });
    await refused(dashboard, ref, change(detail, "livenessProbe", { tcpSocket: { port: 0 } }), /between 1 and/);
  });

  test("with no rights on a kind, a note says so and its Deployments are shown", async ({
    namespace,
    account,
    startDashboard,
  }) => {
    const objects = ownerObjects("hello");
    for (const child of objects.slice(1)) child.spec.replicas = 0;
    await createLinked(kubectl, namespace, objects);
    const dashboard = await startDashboard(await account({ clusterRules: readRules("clowdapps") }));
    await onlyRows(dashboard, namespace, ["deployment/hello-app", "deployment/hello-queue-worker"]);
    expect((await dashboard.status()).gaps).toEqual([{ message: expect.stringContaining("may not list ClowdApps") }]);
    await dashboard.detail({ namespace, kind: "deployment", name: "hello-app" }, { controlledBy: { name: "hello" } });
  });
});

test("an unknown controller is named, and must be acknowledged", async ({ dashboard, namespace, get, page }) => {
  const boss = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "boss" } };
  await createLinked(kubectl, namespace, [boss, deployment("web", { metadata: controlledBy(boss) })]);
  const ref = { namespace, kind: "deployment", name: "web" };
  const changes = [graceChange(await dashboard.detail(ref), 9)];
  const { warnings } = await answered(200, dashboard.edit(ref, changes, { dryRun: true }));
  expect(warnings).toEqual([expect.stringContaining("ConfigMap boss controls")]);

  await openWorkload(page, dashboard, ref, "/settings");
  await openForm(page, "Edit the grace period");
  await page.getByRole("textbox", { name: "Grace period" }).fill("9");
  await review(page);
  const template = await page.locator("[name=template]").inputValue();
  const bare = await dashboard.submit(pagePath(ref), { action: "apply", template, changes: JSON.stringify(changes) });
  expect(bare.text).toContain("you must acknowledge");
  await applyButton(page).click();
  expect((await get("deployment", "web")).metadata.generation).toBe(1);
  await page.getByRole("checkbox", { name: "ConfigMap boss may undo" }).check();
  await applyChange(page);
  expect((await get("deployment", "web")).spec.template.spec[GRACE]).toBe(9);
});

test("a probe that Istio rewrote is shown as the user's own", async ({ dashboard, namespace, get, page }) => {
  const set = workload("ReplicaSet", "web", { container: { readinessProbe: httpProbe() } });
  const path = "/app-health/app/readyz";
  const value = JSON.stringify({ [path]: { httpGet: { path: "/readyz", port: 8080, scheme: "HTTP" } } });
  const serve = `trap exit TERM; mkdir -p /tmp/app-health/app; echo ok >/tmp${path}; httpd -f -p 15020 -h /tmp & wait`;
  const env = [{ name: "ISTIO_KUBE_APP_PROBERS", value }];
  const containers = [
    container({ readinessProbe: httpProbe(path, 15020) }),
    container({ name: "istio-proxy", command: ["sh", "-c", serve], ports: [], env }),
  ];
  // The ReplicaSet adopts a pod that is already there, as injection would have left it.
  set.spec.replicas = 1;
  const pod = workload("Pod", "web-x", { pod: { containers }, metadata: { labels: { app: "web" } } });
  await createLinked(kubectl, namespace, [pod]);
  // The controller could otherwise see the ReplicaSet first, and make a pod of its own.
  await dashboard.detail({ namespace, kind: "pod", name: "web-x" }, { health: "healthy" });
  await createLinked(kubectl, namespace, [set]);
  const ref = { namespace, kind: "replicaset", name: "web" };
  const detail = await dashboard.detail(ref, { health: "healthy", pods: [{ name: "web-x", outdated: false }] });
  expect(detail.containers).toMatchObject([{ readinessProbe: httpProbe(), relays: { readinessProbe: "istio" } }]);

  await openWorkload(page, dashboard, ref, "/settings");
  await expect(card(page, "Readiness probe")).toContainText(/passing.*\/readyz.*Istio relays it/);
  await expect(page.getByRole("region", { name: "Container istio-proxy" })).toContainText("injected");
  await refused(dashboard, ref, change(detail, "readinessProbe", httpProbe(path, 15020)), /Istio's relay/);
  const slower = { ...detail.containers[0].readinessProbe, periodSeconds: 2 };
  await answered(200, dashboard.edit(ref, [change(detail, "readinessProbe", slower)]));
  expect((await get("replicaset", "web")).spec.template.spec.containers).toMatchObject([{ readinessProbe: slower }]);
});

test("CRDs are followed as they are installed, changed and removed @own-cluster", async ({
  startDashboard,
  spareApi: api,
}) => {
  const dashboard = await startDashboard(api);
  const namespace = "default";
  expect((await dashboard.status()).gaps).toEqual([]);
  const requests = await api.kubectl(["get", "--raw", "/metrics"]);
  expect(requests).toMatch(/verb="LIST".*deployments|deployments.*verb="LIST"/);
  expect(requests).not.toContain("clowdapps");

  const knative = crd("knative");
  await install(api.kubectl, knative, crd("olderClowder"));
  const [clowdApp, , child] = ownerObjects("hello");
  clowdApp.spec.deployments.shift();
  await createLinked(api.kubectl, namespace, [ownerObjects("greeter")[0], clowdApp, child]);
  await onlyRows(dashboard, namespace, ["clowdapp/hello-queue-worker", "ksvc/greeter"]);

  const worker = { namespace, kind: "clowdapp", name: "hello-queue-worker" };
  const bars = expect.arrayContaining([expect.objectContaining({ field: "preStop", part: null })]);
  const older = await dashboard.detail(worker, { limits: { bars } });
  await refused(dashboard, worker, change(older, "preStop", HOOK, worker.name), /cluster's ClowdApp CRD has no pre/);
  await refused(dashboard, worker, graceChange(older, 45), /CRD has no terminationGrace/);
  await answered(200, dashboard.edit(worker, [change(older, "livenessProbe", TCP, worker.name)]));

  const greeter = { namespace, kind: "ksvc", name: "greeter" };
  const slow = (fix: Json): Json => ({
    findings: expect.arrayContaining([expect.objectContaining({ rule: "slow-restart", container: MAIN, fix })]),
  });
  const pruned = await dashboard.detail(greeter, { health: "idle", ...slow(null) });
  const graceful = change(pruned, "livenessProbe", { ...TCP, [GRACE]: 5 }, MAIN);
  await refused(dashboard, greeter, graceful, /a save looks fine and does nothing/);
  const { template } = knative.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
  const { livenessProbe } = template.properties.spec.properties.containers.items.properties;
  livenessProbe.properties[GRACE] = { type: "integer", format: "int64" };
  await install(api.kubectl, knative);
  await dashboard.detail(greeter, slow(expect.anything()));
  await answered(200, dashboard.edit(greeter, [graceful]));
  const stored = JSON.parse(await api.kubectl(["get", KSVC, "greeter", "--output=json"]));
  expect(stored.spec.template.spec.containers[0].livenessProbe).toEqual(graceful.to);

  await api.kubectl(["delete", "crd", "clowdapps.cloud.redhat.com"]);
  await onlyRows(dashboard, namespace, ["deployment/hello-queue-worker", "ksvc/greeter"]);
  await expect.poll(() => dashboard.status()).toMatchObject({ gaps: [], loading: [], outage: null });
});
