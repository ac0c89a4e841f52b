// The variations are in the replays and on the fake API server. This shows the way from a real kubelet to a browser.
import { deployment, expect, expectAccessible, pagePath, service, test } from "../../support";

const PASSWORD = "pl4nted-pw";
const crashing = (name: string, line: string) =>
  deployment(name, { replicas: 1, container: { command: ["sh", "-c", `echo starting; echo '${line}'; exit 1`] } });

test("a crash is followed through its log to a database with no pods, whose page lists what fails", async ({
  page,
  dashboard,
  apply,
}) => {
  const stock = await apply(deployment("stock"), service("stock"));
  const refused = `FATAL <b>postgres://shop:${PASSWORD}@stock/shop</b>: dial tcp stock:80: connect: connection refused`;
  await apply(crashing("orders", refused), service("orders"));
  const web = await apply(crashing("web", "Error: connect ECONNREFUSED orders:80"));
  const dependencyChain = [{ name: "orders" }, { name: "stock", health: "idle" }];
  await dashboard.detail(web, {
    diagnoses: [{ certainty: "confirmed", clues: [{ kind: "refused" }], dependencyChain }],
  });

  await page.goto(pagePath(web));
  await expectAccessible(page);
  await page
    .getByRole("list", { name: "Dependencies" })
    .getByRole("link", { name: /stock$/ })
    .click();
  await expect(page).toHaveURL(new RegExp(`${pagePath(stock)}$`));
  const dependents = page.getByRole("region", { name: "Dependents" });
  await expect(dependents.getByRole("link")).toHaveText([/orders$/, /web$/]);

  await dependents.getByRole("link", { name: /orders$/ }).click();
  await expect(page.getByRole("figure")).toContainText("<b>postgres://shop:");
  expect(await page.content()).not.toContain(PASSWORD);
});
