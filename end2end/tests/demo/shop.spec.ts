// The demo needs no cluster, so these run on any machine. They prove nothing about Kubernetes.
import { applyChange, card, expect, expectAccessible, live, openForm, openWorkload, review, test } from "../../support";

test("with no kubeconfig at all, the demo starts and says so", async ({ page, startDashboard }) => {
  const dashboard = await startDashboard({ kubeconfig: null });
  expect(dashboard.log).toContain("this is the demo");
  await page.goto(dashboard.url);
  await live(page);
  await expect(page.locator("#status")).toContainText("Its pods are simulated");
  await expect(page.locator("#workloads tbody").first()).toContainText("failing");
  await expect(page.locator("#counts")).toContainText("healthy");
  await expectAccessible(page);
});

test("simulated pods react to an edit and to its undo", async ({ page, startDashboard }) => {
  await openWorkload(page, await startDashboard(), { namespace: "shop", kind: "deployment", name: "checkout" });
  await expect(card(page, "Readiness probe")).toContainText("failing");
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Port", { exact: true }).fill("http");
  await review(page);
  await applyChange(page);
  await expect(page.getByRole("status", { name: "Result" })).toContainText("Rolled out");
  await expect(page.locator(".standing")).toContainText("healthy");

  await page.getByRole("button", { name: "Undo" }).click();
  await applyChange(page);
  await expect(card(page, "Readiness probe")).toContainText("failing");
});

test("a cure brings a simulated workload back", async ({ page, startDashboard }) => {
  await openWorkload(page, await startDashboard(), { namespace: "shop", kind: "deployment", name: "cart" });
  await page.getByRole("region", { name: "Diagnoses" }).getByRole("button", { name: "Review fix" }).click();
  await applyChange(page);
  await expect(card(page, "Startup probe")).toContainText("passing", { timeout: 60_000 });
});

test("an edit of a ClowdApp reaches its simulated pods", async ({ page, startDashboard }) => {
  const dashboard = await startDashboard();
  await dashboard.detail({ namespace: "shop", kind: "ksvc", name: "thumbnails" }, { health: "healthy" });
  await dashboard.detail(
    { namespace: "platform", kind: "csv", name: "queue-operator-controller-manager" },
    { ready: 1 },
  );
  await openWorkload(page, dashboard, { namespace: "shop", kind: "clowdapp", name: "invoices-mailer" });
  await page.getByRole("region", { name: "Diagnoses" }).getByRole("button", { name: "Review fix" }).click();
  await applyChange(page);
  await expect(page.getByRole("status", { name: "Result" })).toContainText("Rolled out");
  await expect(card(page, "Liveness probe", "invoices-mailer")).toContainText("5 min");
});

test("an investigation finds the paths that no event names", async ({ page, startDashboard }) => {
  await openWorkload(page, await startDashboard(), { namespace: "shop", kind: "deployment", name: "reviews" });
  await expect(page.getByRole("button", { name: "Review fix:" })).toHaveCount(0);
  await page.getByRole("button", { name: "Investigate" }).click();
  await expect(page.locator("#investigation")).toContainText("verified on reviews-", { timeout: 90_000 });
  await page.getByRole("button", { name: "Review fix" }).click();
  await applyChange(page);
  await expect(page.locator(".standing")).toContainText("healthy");
});

test("the demo has an ended incident, a change with its author, and measured stops", async ({ dashboard }) => {
  const { incidents, changes } = await dashboard.read("/api/v1/activity?namespace=backoffice");
  expect(incidents).toMatchObject([{ total: 3, endedAt: expect.any(String) }]);
  expect(changes).toMatchObject([{ name: "billing", manager: "helm", user: null }]);
  const mailer = { namespace: "backoffice", kind: "deployment", name: "mailer" };
  await dashboard.detail(mailer, { diagnoses: [{ cause: "killed-on-stop" }] });
});

test("the demo has a crash that its log explains, a chain of three, and a dead Service", async ({ dashboard }) => {
  const first = (namespace: string, name: string, diagnosis: object) =>
    dashboard.detail({ namespace, kind: "deployment", name }, { diagnoses: [diagnosis] });
  await first("shop", "recommendations", { clues: [{ kind: "config" }] });
  await first("media", "gallery", { dependencyChain: [{ name: "resizer" }, { name: "blob-store" }] });
  await first("media", "captions", { cause: "service-misses-port" });
});
