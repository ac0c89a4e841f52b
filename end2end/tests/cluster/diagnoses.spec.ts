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
import { scenarioAnswer, scenarioManifest, scenarioObjects } from "../../support/scenarios";

const PATIENT = { timeout: 240_000, intervals: [1000] };
const ANSWERS = scenarioObjects("faults.yaml")
  .filter((it) => it.spec?.template)
  .map((it) => scenarioAnswer(it.metadata.name));

async function details(dashboard, namespace) {
  const { items } = await dashboard.list({ namespace });
  const replies = await Promise.all(items.map((item) => dashboard.request(apiPath(item))));
  return Object.fromEntries(replies.map(({ json }) => [json.name, json]));
}

async function expectCured(dashboard, namespace, { name, told }) {
  const ref = { namespace, kind: scenarioManifest(name).kind.toLowerCase(), name };
  let cure;
  const offered = async () => {
    const leading = (await dashboard.request(apiPath(ref))).json.diagnoses?.[0];
    cure = leading?.cure;
    return { name, cause: leading?.cause, hasCure: Boolean(cure) };
  };
  await expect.poll(offered, PATIENT).toEqual({ name, cause: told, hasCure: true });
  await answered(200, dashboard.edit(ref, cure.changes));
  const well = {
    health: "healthy",
    diagnoses: [],
    pods: [{ ready: true, outdated: false, containers: [{ restarts: 0 }] }],
  };
  await dashboard.detail(ref, well, 120_000);
}

test("each cure, applied as offered, makes the pods ready and clears the diagnosis", async ({
  dashboard,
  namespace,
  apply,
}) => {
  test.setTimeout(420_000);
  const curable = ANSWERS.filter((answer) => answer.fix === "heals");
  expect(curable).toHaveLength(7);
  await apply(...curable.map(({ name }) => scenarioManifest(name)));
  await Promise.all(curable.map((answer) => expectCured(dashboard, namespace, answer)));
});

test("all 24 faults are told at the same moment", async ({ dashboard }) => {
  test.setTimeout(300_000);
  expect(ANSWERS).toHaveLength(24);
  const leading = async () => {
    const all = await details(dashboard, "scenarios");
    return ANSWERS.map(({ name, told }) => {
      const diagnoses = all[name]?.diagnoses.slice(0, told.split(",").length) ?? [{ cause: "not listed" }];
      return { name, told: diagnoses.map((it) => it.cause).join() || "-", container: diagnoses[0]?.container ?? "-" };
    });
  };
  await expect.poll(leading, PATIENT).toEqual(ANSWERS.map(({ name, told, container }) => ({ name, told, container })));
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
