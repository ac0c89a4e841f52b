// The steps that a user takes on the pages.
import { expect, type Locator, type Page } from "@playwright/test";
import { pagePath, type Dashboard, type Ref } from "./dashboard";

/** Waits until the wasm has started and its event stream is open. */
export async function live(page: Page): Promise<void> {
  await expect(page.locator(".connection.open")).toBeAttached();
}

/** `tab` is the path of a tab, such as "/settings". */
export async function openWorkload(page: Page, dashboard: Dashboard, ref: Ref, tab = ""): Promise<void> {
  await dashboard.detail(ref);
  await page.goto(dashboard.url + pagePath(ref) + tab);
  await live(page);
}

export async function openTab(page: Page, name: string): Promise<void> {
  const link = page.getByRole("navigation", { name: "Workload" }).getByRole("link", { name });
  await link.click();
  await expect(link).toHaveAttribute("aria-current", "page");
  await live(page);
}

/** `action` is a link's name, such as "Edit the readiness probe of app". */
export async function openForm(page: Page, action: string): Promise<void> {
  await page.getByRole("link", { name: action }).click();
  await expect(page.locator(".editor")).toBeVisible();
  await live(page);
}

export async function review(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Review change" }).click();
  await expect(page.getByRole("heading", { name: "Review the change" })).toBeVisible();
}

export function applyButton(page: Page): Locator {
  return page.getByRole("button", { name: /^Apply to/ });
}

export async function applyChange(page: Page): Promise<void> {
  await applyButton(page).click();
  await expect(page.getByRole("status", { name: "Result" })).toContainText("Applied to");
}

export function card(page: Page, setting: string, container = "app"): Locator {
  return page.getByRole("region", { name: `Container ${container}` }).getByRole("article", { name: setting });
}

/** Gives a check that the page has not been loaded again since this call. */
export async function withoutReload(page: Page): Promise<() => Promise<void>> {
  const loadedAt = (): Promise<number> => page.evaluate(() => performance.timeOrigin);
  const first = await loadedAt();
  return async () => expect(await loadedAt(), "the time at which the page was loaded").toBe(first);
}
