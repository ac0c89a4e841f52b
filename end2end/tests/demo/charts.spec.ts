import { expect, pagePath, test } from "../../support";

test("on a phone, no label of a timing chart is cut off by its bar or by the screen", async ({ dashboard, page }) => {
  await page.setViewportSize({ width: 390, height: 800 });
  const cut: string[] = [];
  let seen = 0;
  for (const item of (await dashboard.list({ kind: "deployment", limit: "6" })).items) {
    const editor = `/edit?container=${(await dashboard.detail(item)).containers[0].name}&field=livenessProbe`;
    await page.goto(pagePath(item) + editor);
    const labels = await page.locator(".chart text:visible").evaluateAll((texts) =>
      texts.map((text) => {
        const { left, right } = text.getBoundingClientRect();
        const bar = text.parentElement?.querySelector("rect")?.getBoundingClientRect();
        return { text: text.textContent ?? "", fits: left >= 0 && right <= (bar?.right ?? innerWidth) };
      }),
    );
    seen += labels.length;
    cut.push(...labels.filter(({ fits }) => !fits).map(({ text }) => `${item.name}: ${text}`));
  }
  expect(cut).toEqual([]);
  expect(seen).toBeGreaterThan(10);
});
