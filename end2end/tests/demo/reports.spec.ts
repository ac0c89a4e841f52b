import { readFileSync } from "node:fs";
import { answered, expect, expectAccessible, test } from "../../support";

test("the report is compared with an earlier one, in the page and in the export", async ({
  page,
  startDashboard,
  browserProblems,
}) => {
  browserProblems.allowStatus(422);
  const dashboard = await startDashboard();
  const earlier = (await dashboard.request("/api/v1/report")).text;
  const detail = await dashboard.detail({ namespace: "backoffice", kind: "deployment", name: "gift-cards" });
  await answered(200, dashboard.edit(detail, detail.findings.find((it) => it.rule === "no-drain").fix.changes));
  await dashboard.detail(detail, { containers: [{ preStop: {} }] });
  const compare = async (text: string): Promise<void> => {
    const file = { name: "report.json", mimeType: "application/json", buffer: Buffer.from(text) };
    await page.getByLabel("Compare with").setInputFiles(file);
    await page.getByRole("button", { name: "Compare", exact: true }).click();
  };

  await page.goto(`${dashboard.url}/report`);
  await compare("not a report");
  await expect(page.getByRole("alert")).toContainText("neither a JSON report");
  await compare(earlier);
  const fixed = "no-drain: Deployment backoffice/gift-cards";
  await expect(page.getByRole("list", { name: "Fixed findings" })).toContainText(fixed);
  await expect(page.getByRole("list", { name: "Gained probes and hooks" })).toContainText("backoffice/gift-cards");
  await expectAccessible(page);
  const exported = page.getByRole("button", { name: "Export the comparison" });
  const [download] = await Promise.all([page.waitForEvent("download"), exported.click()]);
  expect(readFileSync(await download.path(), "utf8")).toContain(fixed);
});
