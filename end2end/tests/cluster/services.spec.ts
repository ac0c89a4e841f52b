import { deployment, expect, expectAccessible, httpProbe, pagePath, service, test } from "../../support";

test("a ready workload whose Service sends to a closed port is found out, until the Service is corrected", async ({
  page,
  dashboard,
  apply,
}) => {
  const search = deployment("search", { replicas: 1, container: { readinessProbe: httpProbe() } });
  const ref = await apply(search, service("search", { ports: [{ port: 80, targetPort: 8000 }] }));
  const { findings } = await dashboard.detail(ref, { health: "healthy", services: [{ name: "search", ready: 1 }] });
  expect(findings).toContainEqual(expect.objectContaining({ rule: "service-misses-port", severity: "warning" }));

  await page.goto(pagePath(ref));
  const doubts = page.getByRole("region", { name: "Services" });
  await expect(doubts).toContainText("8000");
  await expectAccessible(page);
  await doubts.getByRole("button", { name: "Investigate" }).click();
  await expect(page.locator("#investigation").getByRole("region", { name: "Diagnoses" })).toContainText("8000");
  const diagnoses = [{ cause: "service-misses-port", certainty: "confirmed" }];
  await dashboard.detail(ref, { health: "at-risk", diagnoses });

  await apply(search, service("search", { ports: [{ port: 80, targetPort: "web" }] }));
  await dashboard.detail(ref, { health: "at-risk", diagnoses, services: [{ ready: 0 }] });

  await apply(search, service("search", { ports: [{ port: 80, targetPort: "http" }] }));
  await dashboard.detail(ref, { health: "healthy", diagnoses: [], services: [{ ready: 1 }] });
});
