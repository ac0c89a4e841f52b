// An edit in the cluster goes into the repository with `probescope write`, so that the next deploy keeps it.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { applyChange, deployment, expect, expectAccessible, httpProbe, openForm, openWorkload } from "../../support";
import { podSpec, review, runAsAdmin, test } from "../../support";
import { binary, helmProgram } from "../../support/settings";

const web = deployment("web", { container: { readinessProbe: httpProbe() } });

function save(file: string, text: string): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return file;
}

/** Runs a command as a user would, with probescope and Helm on PATH. */
const shell = (command: string): Promise<string> =>
  runAsAdmin("sh", ["-c", `probescope() { '${binary}' "$@"; }; PATH='${dirname(helmProgram)}':$PATH; ${command}`]);

test("the command of a receipt writes the Helm values, and the next upgrade changes nothing", async ({
  dashboard,
  get,
  kubectl,
  namespace,
  page,
}, info) => {
  const chart = info.outputPath("shop");
  const template = JSON.stringify(web, null, 1)
    .replace('"timeoutSeconds": 3', '"timeoutSeconds": {{ .Values.patience }}')
    .replace('"terminationGracePeriodSeconds": 5', '"terminationGracePeriodSeconds": {{ .Values.linger }}');
  save(join(chart, "Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}");
  save(join(chart, "values.yaml"), "patience: 3\nlinger: 5\n");
  save(join(chart, "templates/web.yaml"), template);
  const values = save(info.outputPath("prod.yaml"), "# ours\n");
  const upgrade = (): Promise<string> => shell(`helm upgrade --install live '${chart}' -f '${values}' -n ${namespace}`);
  await upgrade();

  await openWorkload(page, dashboard, { namespace, kind: "deployment", name: "web" });
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Timeout").fill("7");
  await review(page);
  const forms = page.getByRole("region", { name: "For the repository" }).locator("summary");
  await expect(forms).toHaveText(["Write it into the repository", "As a YAML snippet", "As a Kustomize patch"]);
  await applyChange(page);
  await page.getByText("Write it into the repository").click();
  const command = await page.locator("#write pre").innerText();
  expect(command).toContain(`write deployment/web -n ${namespace} --to CHART --values VALUES_FILE --release live`);
  await expectAccessible(page);
  await shell(command.replace("CHART", `'${chart}'`).replace("VALUES_FILE", `'${values}'`));
  expect(readFileSync(values, "utf8")).toBe("# ours\npatience: 7\n");

  // Without --changes it reads the cluster, whose defaults are no difference.
  const patch = JSON.stringify({ spec: { template: { spec: { terminationGracePeriodSeconds: 9 } } } });
  await kubectl("patch", "deployment", "web", "--field-manager", "someone", "--patch", patch);
  const fromCluster = `probescope write deploy/web -n ${namespace} --to '${chart}' --values '${values}'`;
  await shell(fromCluster);
  expect(readFileSync(values, "utf8")).toBe("# ours\npatience: 7\nlinger: 9\n");
  expect(await shell(fromCluster)).toContain("Nothing was changed");

  const before = await get("deployment", "web");
  await upgrade();
  expect(podSpec(await get("deployment", "web"))).toEqual(podSpec(before));
});

test("--from keeps two workloads of one name, each with its file and its patch", async ({
  page,
  startDashboard,
}, info) => {
  const faulty = deployment("web", { container: { readinessProbe: httpProbe("/readyz", "nope") } });
  const staging = save(info.outputPath("repo/staging/web.json"), JSON.stringify(web));
  const production = save(info.outputPath("repo/production/web.json"), JSON.stringify(faulty));
  const dashboard = await startDashboard({ kubeconfig: null, args: ["--from", info.outputPath("repo")] });
  expect((await dashboard.read("/api/v1/workloads")).items.map((row) => row.file)).toEqual([production, staging]);

  await page.goto(dashboard.url);
  await expect(page.getByText(staging)).toBeVisible();
  await expect(page.getByText("The files hold no pods")).toHaveCount(1);
  await page.getByRole("link", { name: "web", exact: true }).first().click();
  await expect(page.getByText(`from ${production}`)).toBeVisible();
  await page.getByRole("link", { name: "Get the patch for unknown-port-name" }).click();
  await expect(page.locator("#snippet")).toContainText("port: http");
  await expect(page.getByText("The same change with kubectl")).toBeHidden();
  await shell((await page.locator("#write pre").innerText()).replace("PATH", `'${production}'`));
  expect(JSON.parse(readFileSync(production, "utf8"))).toEqual(web);
});

test("--from gives each overlay the Service of a third folder, and does not call files live", async ({
  page,
  startDashboard,
}, info) => {
  const put = (path: string, content: unknown) => save(info.outputPath("repo", path), JSON.stringify(content));
  const unready = deployment("web");
  const spec = { selector: unready.spec.template.metadata.labels, ports: [{ port: 8080 }] };
  put("base/web.json", unready);
  put("base/kustomization.yaml", { resources: ["web.json"] });
  for (const name of ["staging", "production"]) put(`${name}/kustomization.yaml`, { resources: ["../base"] });
  put("network/web.json", { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec });
  const dashboard = await startDashboard({ kubeconfig: null, args: ["--from", info.outputPath("repo")] });
  const { workloads } = await dashboard.read("/api/v1/report");
  expect(workloads.map((it) => it.findings.some(({ rule }) => rule === "missing-readiness"))).toEqual([true, true]);

  await page.goto(dashboard.url);
  await expect(page.getByText("The files hold no pods")).toBeVisible();
  await expect(page.getByRole("banner")).toContainText("from files");
});
