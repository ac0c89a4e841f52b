// Makes the pictures of the README from the demo.
import { join } from "node:path";
import { expect, live, test } from "../support";
import { end2end } from "../support/settings";

const PICTURES = [
  { name: "fleet", path: "/?namespace=shop", height: 829, shows: ["checks failed", "MODEL_BUCKET"] },
  { name: "workload", path: "/workloads/shop/deployment/checkout", height: 1_000, shows: ["passed,", "Listening on"] },
  { name: "activity", path: "/activity?namespace=backoffice", height: 720, shows: ["failed together"] },
];

for (const { name, path, height, shows } of PICTURES) {
  test(name, async ({ page }) => {
    await page.setViewportSize({ width: 1_360, height });
    await page.goto(path);
    await live(page);
    for (const text of shows) await expect(page.locator("main")).toContainText(text, { timeout: 20_000 });
    await page.screenshot({ path: join(end2end, `../docs/images/${name}.png`) });
  });
}
