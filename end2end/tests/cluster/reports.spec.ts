import type { Page } from "@playwright/test";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { deployment, expect, expectAccessible, httpProbe, readRules, test } from "../../support";
import { Process } from "../../support/process";
import { clusterFile } from "../../support/settings";

const MARKUP = "<img src=x onerror=alert(1)>";
const FORMULA = "=1+1";

async function download(page: Page, name: string, path: string): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name }).click()]);
  expect(file.suggestedFilename()).toMatch(/^probescope-report-[\w-]+\.(csv|json|html)$/);
  await file.saveAs(path);
  return readFileSync(path, "utf8");
}

test("an auditor reads and exports the report in read-only mode", async ({
  page,
  namespace,
  apply,
  startDashboard,
}, info) => {
  const headers = [
    { name: "-Note", value: `a;${FORMULA}` },
    { name: "Authorization", value: "Bearer hunter2-header" },
  ];
  await apply(
    deployment("bare", { container: { env: [{ name: "A", value: "hunter2-env" }] } }),
    deployment("probed", {
      container: { readinessProbe: { httpGet: { path: `/${MARKUP}`, port: "http", httpHeaders: headers } } },
    }),
    deployment("waived", {
      metadata: { annotations: { "probescope/ignore-unknown-port-name": MARKUP } },
      container: { readinessProbe: httpProbe("/readyz", "web") },
    }),
  );
  const dashboard = await startDashboard({ args: ["--read-only", "-n", namespace, "--require", "readiness"] });
  await page.goto(dashboard.url);
  await page.getByRole("link", { name: "Report", exact: true }).click();

  await test.step("the page has coverage, findings and waivers", async () => {
    await expect(page.locator(".provenance")).toContainText(`namespace ${namespace}`);
    await expect(page.locator(".provenance")).toContainText("3 workloads, complete");
    await expect(page.getByRole("table", { name: "Waivers" })).toContainText(MARKUP);
    await expect(page.locator("main img")).toHaveCount(0);
    await expectAccessible(page);
    await page.setViewportSize({ width: 390, height: 800 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);
    await page.setViewportSize({ width: 1280, height: 800 });
  });

  await test.step("a bar and a rule lead to their workloads", async () => {
    for (const name of [/66%.*1 lacks a readiness probe/, "required-missing"]) {
      await page.getByRole("link", { name }).click();
      await expect(page.locator("#workloads tbody .name a")).toHaveText([/bare/]);
      await page.goBack();
    }
  });

  await test.step("each export states its origin and holds no secret", async () => {
    const files: Record<string, string> = {};
    for (const format of ["CSV", "JSON", "HTML"]) {
      files[format] = await download(page, `Export as ${format}`, info.outputPath(`report.${format.toLowerCase()}`));
    }
    const report = JSON.parse(files.JSON);
    expect(report).toMatchObject({ version: 1, cluster: (await dashboard.status()).name, unread: [] });
    for (const text of Object.values(files)) {
      for (const fact of [report.cluster, report.time.slice(0, 4), report.probescope, namespace]) {
        expect(text).toContain(fact);
      }
      expect(text).not.toContain("hunter2");
    }
    expect(files.CSV.trim().split("\n")).toHaveLength(4);
    expect(files.CSV).toContain(`'-Note: a;'${FORMULA}`);
    expect(files.CSV).not.toMatch(/(^|[,;])"?[-=+@]/m);
  });

  await test.step("the fleet's export follows its filters as they are typed", async () => {
    await page.goto(dashboard.url);
    await expect(page.locator(".connection.open")).toBeVisible();
    await page.getByRole("searchbox").fill("prob");
    await expect(page.getByRole("link", { name: "Export as JSON" })).toHaveAttribute("href", /q=prob/);
    const report = JSON.parse(await download(page, "Export as JSON", info.outputPath("fleet.json")));
    expect(report).toMatchObject({ scope: { filters: ["q=prob"] }, workloads: [{ name: "probed" }] });
  });

  await test.step("the HTML file stands alone, and its markup stays text", async () => {
    await page.goto(pathToFileURL(info.outputPath("report.html")).href);
    await expect(page.getByRole("table", { name: "Workloads", exact: true })).toContainText(MARKUP);
    await expect(page.locator("script, link, img, a")).toHaveCount(0);
    await expectAccessible(page);
  });
});

test("a report on what RBAC partly hides says so, as does its snapshot", async ({
  page,
  namespace,
  apply,
  account,
  startDashboard,
}) => {
  await apply(deployment("cart", { container: { livenessProbe: httpProbe("/healthz", "web") } }));
  const { kubeconfig } = await account({ rules: readRules("statefulsets") });
  const dashboard = await startDashboard({ kubeconfig, args: ["-n", namespace] });
  await page.goto(`${dashboard.url}/report`);
  await expect(page.locator(".partial")).toContainText("You may not list StatefulSets");
  expect((await dashboard.request("/api/v1/report?format=csv")).text).toContain("You may not list StatefulSets");
  expect((await dashboard.read("/api/v1/snapshot")).unread.join()).toContain("You may not list StatefulSets");
  expect((await dashboard.request("/api/v1/report?format=pdf")).json.error.field).toBe("format");

  const partial = new Process(["check", "--kubeconfig", kubeconfig, "-n", namespace]);
  expect(await partial.exited).toBe(1);
  expect(partial.stdout).toContain("error[unknown-port-name]");
  expect(partial.log).toContain("You may not list StatefulSets");
  const whole = new Process(["check", "--kubeconfig", clusterFile("kubeconfig"), "-n", namespace, "-o", "json"]);
  expect(await whole.exited).toBe(1);
  expect(JSON.parse(whole.stdout)).toMatchObject({ unread: [], workloads: [{ name: "cart", file: null }] });
});
