import { readFileSync, writeFileSync } from "node:fs";
import {
  apiPath,
  deployment,
  expect,
  expectAccessible,
  graceChange,
  pagePath,
  test,
  type Dashboard,
  type Json,
} from "../../support";
import { Process } from "../../support/process";
import { clusterFile } from "../../support/settings";

const WRONG_PORT = { namespace: "scenarios", kind: "deployment", name: "wrong-port" };

async function verdicts(dashboard: Dashboard): Promise<Record<string, string>> {
  const { items } = await dashboard.list({ limit: "500" });
  const details: Json[] = await Promise.all(items.map((item: Json) => dashboard.read(apiPath(item))));
  const verdict = ({ health, diagnoses, findings }: Json): string =>
    JSON.stringify([
      health,
      diagnoses.map((it: Json) => [it.cause, it.container, it.cure?.changes]),
      findings.map((it: Json) => it.rule),
    ]);
  return Object.fromEntries(details.map((detail) => [detail.name, verdict(detail)]));
}

test("a snapshot of the fault scenarios gives the same diagnoses as the live cluster", async ({
  page,
  startDashboard,
}, info) => {
  const live = await startDashboard({ args: ["--read-only", "-n", "scenarios"] });
  await live.detail(WRONG_PORT, { diagnoses: [{ cause: "connection-refused" }] }, 120_000);
  await live.detail({ ...WRONG_PORT, name: "flapping" }, { diagnoses: [{ cause: "flapping" }] }, 120_000);
  const path = info.outputPath("snapshot.json");
  await page.goto(`${live.url}/report`);

  // The scenarios keep moving, so a try counts only if the live verdicts held still around it.
  let saved = live;
  await expect(async () => {
    const before = await verdicts(live);
    const button = page.getByRole("link", { name: "Save a snapshot" });
    const [file] = await Promise.all([page.waitForEvent("download"), button.click()]);
    await file.saveAs(path);
    expect(await verdicts(live)).toEqual(before);
    saved = await startDashboard({ kubeconfig: null, args: ["--from", path] });
    expect(await verdicts(saved)).toEqual(before);
  }).toPass({ timeout: 90_000 });

  const { time, cluster } = JSON.parse(readFileSync(path, "utf8"));
  expect(await saved.status()).toMatchObject({ name: cluster, saved: { from: "snapshot", time }, gaps: [] });
  expect((await saved.edit(WRONG_PORT, [graceChange(await saved.read(apiPath(WRONG_PORT)), 6)])).status).toBe(403);

  await page.clock.install();
  await page.goto(saved.url + pagePath(WRONG_PORT));
  await expect(page.locator("#status")).toContainText(`This is a snapshot, taken at ${time}`);
  await expect(page.locator(".connection.still")).toBeVisible();
  const ages = await page.locator("main time").allTextContents();
  expect(ages.length).toBeGreaterThan(0);
  await page.clock.fastForward("10:00:00");
  expect(await page.locator("main time").allTextContents()).toEqual(ages);
  await page.clock.resume();
  await expectAccessible(page);
});

test("a snapshot holds no env value or credential, and a dump opens too", async ({
  namespace,
  apply,
  kubectl,
  startDashboard,
}, info) => {
  const readinessProbe = {
    exec: { command: ["sh", "-c", 'echo "refused ${1#*=}"; exit 1', "probe", "--password=hunter2-argument"] },
    periodSeconds: 1,
    timeoutSeconds: 5,
  };
  const env = [{ name: "COLOUR", value: "hunter2-env" }];
  const ref = await apply(deployment("cart", { replicas: 1, container: { env, readinessProbe } }));
  await expect.poll(() => kubectl("get", "events"), { timeout: 90_000 }).toContain("refused hunter2-argument");

  const snapshot = new Process(["snapshot", "--kubeconfig", clusterFile("kubeconfig"), "-n", namespace]);
  expect(await snapshot.exited).toBe(0);
  expect(snapshot.stdout).toContain("Readiness probe failed: refused");
  expect(snapshot.stdout).not.toContain("hunter2");

  const dump = await kubectl("get", "pods,deployments,replicasets,events", "--output", "yaml");
  for (const [name, text] of Object.entries({ snapshot: snapshot.stdout, dump })) {
    writeFileSync(info.outputPath(name), text);
    const saved = await startDashboard({ kubeconfig: null, args: ["--from", info.outputPath(name)] });
    const detail = await saved.read(apiPath(ref));
    expect(detail.pods[0].containers[0].probes.readiness.message).toContain("refused");
    expect(JSON.stringify(detail)).not.toContain("hunter2");
    const { saved: origin, gaps } = await saved.status();
    expect(origin.from).toBe(name);
    expect(JSON.stringify(gaps).includes("The files hold no Services")).toBe(name === "dump");
  }
});
