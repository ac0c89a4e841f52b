// An edit never blocks the next deploy: real Helm 4, Helm 3 and kubectl against the real API server.
import {
  answered,
  applyButton,
  applyChange,
  change,
  container,
  deployment,
  expect,
  expectAccessible,
  graceChange,
  openForm,
  openWorkload,
  pagePath,
  podSpec,
  review,
  runAsAdmin,
  test,
  workload,
  type Change,
  type Dashboard,
  type Json,
  type Ref,
} from "../../support";
import { DEPLOYERS, managers } from "../../support/deployers";
import { getIn, kubectl } from "../../support/kubectl";
import { controllersCatchUp } from "../../support/namespaces";
import { crd, install } from "../../support/owners";

const GRACE = "terminationGracePeriodSeconds";
const ACKNOWLEDGED = { acknowledge: ["blocks-deploy"] };
const ENV_VALUE = "tulip-harbour-42";
const TCP = { tcpSocket: { port: 8080 } };
const sleep = (seconds: number): Json => ({ sleep: { seconds } });
const exec = (...command: string[]): Json => ({ exec: { command } });

/** Every value that a case edits differs between two releases. */
function settings(release: number): Json {
  const httpGet = { path: `/v${release}`, port: 8080 };
  return {
    env: [{ name: "DB", value: ENV_VALUE }],
    livenessProbe: { httpGet, timeoutSeconds: 1 + release, [GRACE]: 10 + release },
    readinessProbe: { httpGet, periodSeconds: 3 + release },
    lifecycle: { postStart: exec("echo", `v${release}`) },
  };
}

interface Case {
  /** Each is one edit, from the workload's detail at that time. */
  edits: ((detail: Json) => Change[])[];
  /** Helm 3 has no way to make the deploy pass. */
  blocksHelm3?: true;
  manifest?: (name: string, release: number) => Json;
}

const set = (field: string, to: Json, name?: string) => (detail: Json) => [change(detail, field, to, name)];
const adjust = (field: string, values: Json) => (detail: Json) => [
  change(detail, field, { ...detail.containers[0][field], ...values }),
];
const grace = (seconds: number) => (detail: Json) => [graceChange(detail, seconds)];
const usual = (name: string, release: number): Json =>
  deployment(name, { container: settings(release), pod: { [GRACE]: 5 + release } });
const withHook = (hook: (release: number) => Json, pod: Json) => (name: string, release: number) =>
  deployment(name, { container: { lifecycle: { preStop: hook(release) } }, pod });

const CASES: Record<string, Case> = {
  "probe-value": { edits: [adjust("livenessProbe", { timeoutSeconds: 9 })] },
  "probe-grace": { edits: [adjust("livenessProbe", { [GRACE]: 99 })] },
  "probe-handler": { edits: [set("livenessProbe", TCP)], blocksHelm3: true },
  "probe-handler-twice": { edits: [set("livenessProbe", TCP), set("livenessProbe", exec("true"))], blocksHelm3: true },
  "probe-added": { edits: [set("startupProbe", TCP)] },
  "probe-added-then-other-handler": { edits: [set("startupProbe", TCP), set("startupProbe", exec("true"))] },
  "probe-added-and-in-next-release": {
    edits: [set("startupProbe", { ...TCP, failureThreshold: 50 })],
    manifest: (name, release) =>
      deployment(name, { container: release > 1 ? { startupProbe: { ...TCP, failureThreshold: 20 } } : {} }),
  },
  "probe-removed": { edits: [set("readinessProbe", null)] },
  "probe-removed-then-other-handler": {
    edits: [set("readinessProbe", null), set("readinessProbe", TCP)],
    blocksHelm3: true,
  },
  "hook-value": { edits: [set("postStart", exec("echo", "edited"))] },
  "hook-handler": { edits: [set("postStart", sleep(1))], blocksHelm3: true },
  "hook-added": { edits: [set("preStop", sleep(2))] },
  "hook-removed": { edits: [set("postStart", null)] },
  "pod-grace": { edits: [grace(77)] },
  "pod-grace-added": {
    edits: [grace(77)],
    manifest: (name, release) => deployment(name, { pod: { [GRACE]: release > 1 ? 40 : undefined } }),
  },
  "sleep-with-longer-grace": {
    edits: [(detail) => [change(detail, "preStop", sleep(20)), graceChange(detail, 40)]],
    blocksHelm3: true,
  },
  "sleep-after-longer-grace": { edits: [grace(30), set("preStop", sleep(20))], blocksHelm3: true },
  "shorter-grace-without-sleep": {
    edits: [(detail) => [change(detail, "preStop", null), graceChange(detail, 3)]],
    manifest: withHook((release) => sleep(10 + release), { [GRACE]: undefined }),
    blocksHelm3: true,
  },
  "sidecar-handler": {
    edits: [set("readinessProbe", TCP, "proxy")],
    manifest: (name, release) => {
      const proxy = container({ name: "proxy", ports: [], restartPolicy: "Always", ...settings(release) });
      return workload("CronJob", name, { pod: { initContainers: [container({ name: "migrate", ports: [] }), proxy] } });
    },
    blocksHelm3: true,
  },
};

const manifests = (release: number): Json[] =>
  Object.entries(CASES).map(([name, { manifest = usual }]) => manifest(name, release));

const refOf = (namespace: string, manifest: Json): Ref => ({
  namespace,
  kind: manifest.kind.toLowerCase(),
  name: manifest.metadata.name,
});

/** Waits until the dashboard has seen the object as it is now. A caller that has just read it passes it. */
async function current(dashboard: Dashboard, ref: Ref, stored?: Json): Promise<Json> {
  const spec = podSpec(stored ?? (await getIn(ref.namespace, ref.kind, ref.name)));
  const shown = (it: Json): Json => ({
    ...Object.fromEntries(["startupProbe", "livenessProbe", "readinessProbe"].map((key) => [key, it[key] ?? null])),
    ...Object.fromEntries(["postStart", "preStop"].map((key) => [key, it.lifecycle?.[key] ?? null])),
  });
  const sidecars = (spec.initContainers ?? []).filter((it: Json) => it.restartPolicy);
  return dashboard.detail(ref, { [GRACE]: spec[GRACE], containers: [...spec.containers, ...sidecars].map(shown) });
}

/** Every value of `wanted` is stored, and no object is left with a field of probescope's. */
async function expectDeployed(namespace: string, wanted: Json[]): Promise<void> {
  const args = ["--namespace", namespace, "get", "deployments,cronjobs", "--show-managed-fields", "--output=json"];
  const stored = JSON.parse(await kubectl(args)).items;
  for (const manifest of JSON.parse(
    JSON.stringify(wanted, (_, it) => (Array.isArray(it) && !it.length ? undefined : it)),
  )) {
    const object = stored.find((it: Json) => it.metadata.name === manifest.metadata.name);
    expect(podSpec(object), manifest.metadata.name).toMatchObject(podSpec(manifest));
    expect(object.metadata.managedFields.map((it: Json) => it.manager)).not.toContain("probescope");
  }
}

for (const [deployerName, start] of Object.entries(DEPLOYERS)) {
  test.describe(deployerName, () => {
    for (const way of ["Apply", "Apply and Undo", "the offered command"]) {
      test(`an upgrade and a rollback pass after ${way}`, async ({ dashboard, namespace }) => {
        test.slow();
        /** Gives the body that undoes the edit, unless it was refused. */
        const edit = async (ref: Ref, changes: Change[], blocks: boolean): Promise<Change[] | undefined> => {
          if (blocks) {
            const { error } = await answered(422, dashboard.edit(ref, changes));
            expect(error.message, ref.name).toMatch(/Helm 3.*in the chart instead.*blocks-deploy/s);
            if (way !== "Apply and Undo") return;
          }
          const options = { dryRun: way === "the offered command", ...(blocks && ACKNOWLEDGED) };
          const reply = await answered(200, dashboard.edit(ref, changes, options));
          expect(JSON.stringify(reply), ref.name).not.toContain(ENV_VALUE);
          expect([reply.unfinished, reply.blocksDeploy !== null], ref.name).toEqual([null, blocks]);
          if (options.dryRun) expect(await runAsAdmin("sh", ["-c", reply.command])).not.toContain(ENV_VALUE);
          return reply.undo.changes;
        };
        const editAll = async (release: number): Promise<void> => {
          const deployed = (await getIn(namespace, "deployments,cronjobs")).items;
          for (const manifest of manifests(release)) {
            const ref = refOf(namespace, manifest);
            const { edits, blocksHelm3 } = CASES[ref.name];
            // What kubectl did is not remembered, so these two cannot be told from a chart's own settings.
            const needsMemory = ["sleep-after-longer-grace", "probe-added-then-other-handler"].includes(ref.name);
            if (way === "the offered command" && needsMemory && deployerName !== "kubectl apply") continue;
            // An added setting is still there from the first release.
            if (release > 1 && way !== "Apply and Undo" && ref.name.includes("added")) continue;
            const undos = [];
            for (const [step, changesOf] of edits.entries()) {
              const isLast = step === edits.length - 1 || ref.name === "probe-handler-twice";
              const blocks = deployerName === "Helm 3" && Boolean(blocksHelm3) && isLast;
              const stored = step === 0 ? deployed.find((it: Json) => it.metadata.name === ref.name) : undefined;
              undos.unshift(await edit(ref, changesOf(await current(dashboard, ref, stored)), blocks));
            }
            for (const undo of way === "Apply and Undo" ? undos : []) {
              await answered(200, dashboard.edit(ref, undo, undos.length > 1 ? ACKNOWLEDGED : {}));
            }
          }
        };

        const deployer = start(namespace);
        await deployer.deploy(manifests(1));
        await editAll(1);
        await deployer.deploy(manifests(2));
        await expectDeployed(namespace, manifests(2));
        const added = podSpec(await getIn(namespace, "deployment", "probe-added")).containers[0].startupProbe;
        expect(added?.tcpSocket, "an added probe outlasts the deploy").toEqual(
          way.includes("Undo") ? undefined : TCP.tcpSocket,
        );
        await editAll(2);
        await deployer.rollBack();
        await expectDeployed(namespace, manifests(1));
        expect(dashboard.log + (await kubectl(["--namespace", namespace, "events"]))).not.toContain(ENV_VALUE);
      });
    }

    test("custom kinds, whose lists are atomic, deploy after an edit", async ({ dashboard, namespace }) => {
      await install(kubectl, ...(["knative", "clowder", "rollouts"] as const).map(crd));
      const objects = (release: number): Json[] => {
        const { livenessProbe, readinessProbe } = settings(release);
        const app = {
          image: "busybox:1",
          livenessProbe: { ...livenessProbe, [GRACE]: undefined },
          readinessProbe,
        };
        const template = { spec: { containers: [{ name: "app", ...app }] } };
        const clowder = { envName: "e", deployments: [{ name: "app", podSpec: app }] };
        return [
          { apiVersion: "serving.knative.dev/v1", kind: "Service", metadata: { name: "web" }, spec: { template } },
          { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", metadata: { name: "web" }, spec: { template } },
          { apiVersion: "cloud.redhat.com/v1alpha1", kind: "ClowdApp", metadata: { name: "web" }, spec: clowder },
        ];
      };
      const rows = [
        { namespace, kind: "ksvc", name: "web" },
        { namespace, kind: "rollout", name: "web" },
        { namespace, kind: "clowdapp", name: "web-app" },
      ];
      const deployed = (ref: Ref, release: number): Promise<Json> =>
        dashboard.detail(ref, { containers: [{ livenessProbe: { httpGet: { path: `/v${release}` } } }] });
      const editAll = async (release: number, dryRun: boolean): Promise<void> => {
        for (const ref of rows) {
          const detail = await deployed(ref, release);
          const { name } = detail.containers[0];
          const changes = [change(detail, "livenessProbe", TCP, name), change(detail, "readinessProbe", null, name)];
          const reply = await answered(200, dashboard.edit(ref, changes, { dryRun }));
          if (dryRun) await runAsAdmin("sh", ["-c", reply.command]);
          await dashboard.detail(ref, { containers: [{ livenessProbe: TCP }] });
        }
      };
      const deployer = start(namespace);
      await deployer.deploy(objects(1));
      await editAll(1, false);
      await deployer.deploy(objects(2));
      await editAll(2, true);
      await deployer.rollBack();
      for (const ref of rows) expect((await deployed(ref, 1)).containers[0].livenessProbe.tcpSocket).toBeUndefined();
    });

    test("the next edit releases the fields that an earlier one still owns", async ({ dashboard, namespace }) => {
      const deployer = start(namespace);
      await deployer.deploy([usual("web", 1)]);
      const probe = "/spec/template/spec/containers/0/livenessProbe";
      const value = deployerName === "Helm 3" ? { ...settings(1).livenessProbe, timeoutSeconds: 9 } : TCP;
      const patch = JSON.stringify([{ op: "add", path: probe, value }]);
      const flags = ["--type=json", "--field-manager=probescope", "--patch", patch];
      await kubectl(["--namespace", namespace, "patch", "deployment/web", ...flags]);

      const ref = refOf(namespace, usual("web", 1));
      await answered(200, dashboard.edit(ref, grace(9)(await current(dashboard, ref))));
      await deployer.deploy([usual("web", 2)]);
      await expectDeployed(namespace, [usual("web", 2)]);
    });
  });
}

test("a change of handler is one write of the template, and one rollout", async ({ dashboard, apply, get }) => {
  const ref = await apply(usual("web", 1));
  await answered(200, dashboard.edit(ref, set("livenessProbe", TCP)(await current(dashboard, ref))));
  await controllersCatchUp(ref.namespace);
  expect((await get("replicasets")).items).toHaveLength(2);
  expect((await get("deployment", "web")).metadata.generation).toBe(2);
});

test("after a changed value, kubectl can still move the object to server-side apply", async ({
  dashboard,
  namespace,
}) => {
  await DEPLOYERS["kubectl apply"](namespace).deploy([usual("web", 1)]);
  const ref = refOf(namespace, usual("web", 1));
  const changes = adjust("livenessProbe", { timeoutSeconds: 9 })(await current(dashboard, ref));
  await answered(200, dashboard.edit(ref, changes));
  await DEPLOYERS["kubectl apply --server-side"](namespace).deploy([usual("web", 1)]);
  await expectDeployed(namespace, [usual("web", 1)]);
});

test("a sleep is safe after a grace period that another replica changed", async ({
  dashboard,
  startDashboard,
  namespace,
}) => {
  const deployer = DEPLOYERS["Helm 4"](namespace);
  await deployer.deploy([usual("web", 1)]);
  const ref = refOf(namespace, usual("web", 1));
  const other = await startDashboard({ args: ["-n", namespace] });
  await answered(200, other.edit(ref, grace(60)(await current(other, ref))));
  const reply = await answered(200, dashboard.edit(ref, set("preStop", sleep(20))(await current(dashboard, ref))));
  expect(reply.warnings.join()).toContain("The next deploy removes the preStop hook of app");
  await deployer.deploy([usual("web", 2)]);
  await expectDeployed(namespace, [usual("web", 2)]);
});

test("when the fields cannot be released, the receipt gives the command that does it", async ({
  startDashboard,
  apiFront,
  namespace,
  page,
}) => {
  const deployer = DEPLOYERS["Helm 4"](namespace);
  await deployer.deploy([usual("web", 1), usual("api", 1)]);
  const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args: ["-n", namespace] });
  apiFront.beforeRelease = () => 503;
  const api = refOf(namespace, usual("api", 1));
  const reply = await answered(200, dashboard.edit(api, set("livenessProbe", TCP)(await current(dashboard, api))));
  expect(reply).toMatchObject({ applied: true, warnings: [expect.stringContaining(reply.unfinished.command)] });

  await openWorkload(page, dashboard, refOf(namespace, usual("web", 1)));
  await openForm(page, "Edit the liveness probe of app");
  await page.getByLabel("TCP").check();
  await review(page);
  await applyChange(page);
  const receipt = page.getByRole("status", { name: "Result" });
  await expect(receipt).toContainText("could not release its fields");
  await expectAccessible(page);
  await expect(deployer.deploy([usual("web", 2), usual("api", 2)])).rejects.toThrow();
  apiFront.beforeRelease = () => {};

  for (const command of [reply.unfinished.command, await receipt.locator(".unfinished pre").innerText()]) {
    await runAsAdmin("sh", ["-c", command]);
  }
  expect(await managers(namespace, "deployment", "web")).not.toContain("probescope");
  await deployer.deploy([usual("web", 2), usual("api", 2)]);
  await expectDeployed(namespace, [usual("web", 2), usual("api", 2)]);
});

test("under Helm 3 the page asks before a change of handler, and the server checks that", async ({
  dashboard,
  namespace,
  page,
  browserProblems,
}) => {
  browserProblems.allowStatus(422);
  const deployer = DEPLOYERS["Helm 3"](namespace);
  await deployer.deploy([usual("web", 1)]);
  const ref = refOf(namespace, usual("web", 1));
  await current(dashboard, ref);
  await page.goto(`${pagePath(ref)}/edit?container=app&field=livenessProbe`);
  await page.getByLabel("TCP").check();
  await review(page);
  await expect(page.locator("#blocks-deploy")).toContainText("would not remove tcpSocket");
  await expectAccessible(page);
  const box = page.getByLabel("I accept that the next deploy may fail");
  await box.evaluate((it) => it.removeAttribute("required"));
  await applyButton(page).click();
  await expect(page.getByRole("alert")).toContainText("Nothing was applied");

  await box.check();
  await applyChange(page);
  await expect(page.getByRole("status", { name: "Result" })).toContainText(
    "undo this edit before the next helm upgrade",
  );
  await expect(deployer.deploy([usual("web", 2)])).rejects.toThrow(/more than 1 handler type/);
  await page.getByRole("button", { name: "Undo" }).click();
  await applyChange(page);
  await deployer.deploy([usual("web", 2)]);
});

for (const helm of ["Helm 4", "Helm 3"]) {
  test(`${helm} reverts the fields that the review says it will, and keeps the others`, async ({
    dashboard,
    namespace,
    get,
    page,
  }) => {
    const deployer = DEPLOYERS[helm](namespace);
    const manifest = deployment("web", { container: { readinessProbe: { ...TCP, periodSeconds: 7 } } });
    await deployer.deploy([manifest]);
    const ref = { namespace, kind: "deployment", name: "web" };
    const edited = { periodSeconds: 9, timeoutSeconds: 4, initialDelaySeconds: 2 };
    const detail = await dashboard.detail(ref);
    const changes = [...adjust("readinessProbe", edited)(detail), change(detail, "livenessProbe", TCP)];
    const { management } = await answered(200, dashboard.edit(ref, changes));
    expect(Object.fromEntries(management.fields.map((it) => [it.path || it.field, it.revert]))).toEqual({
      periodSeconds: "later",
      // Helm 3 does not record whether the chart spells out a default.
      timeoutSeconds: helm === "Helm 3" ? "maybe" : "never",
      initialDelaySeconds: "never",
      livenessProbe: "never",
    });
    await deployer.deploy([manifest]);
    const [app] = podSpec(await get("deployment", "web")).containers;
    expect(app).toMatchObject({ readinessProbe: { ...edited, periodSeconds: 7 }, livenessProbe: TCP });

    await dashboard.detail(ref, { containers: [{ readinessProbe: { periodSeconds: 7 } }] });
    await openWorkload(page, dashboard, ref);
    await openForm(page, "Edit the readiness probe of app");
    await page.getByLabel("Period").fill("8");
    await review(page);
    await applyChange(page);
    await expect(page.getByRole("status", { name: "Result" })).toContainText("reverts the change to periodSeconds");
  });
}
