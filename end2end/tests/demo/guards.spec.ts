import { answered, apiPath, expect, graceChange, pagePath, test } from "../../support";
import { Process } from "../../support/process";

const FORM = { "content-type": "application/x-www-form-urlencoded" };
const CHANGES = [graceChange({ terminationGracePeriodSeconds: 5 }, 9)];

test("a request with a body past 4 MiB is refused", async ({ startDashboard }) => {
  const dashboard = await startDashboard();
  const [ref] = (await dashboard.list()).items;
  const body = " ".repeat(4 * 2 ** 20 + 1);
  const routes = [
    [`${apiPath(ref)}/edits`, { "content-type": "application/json" }],
    [pagePath(ref), FORM],
    [`${pagePath(ref)}/edit`, FORM],
  ];
  for (const [path, headers] of routes) {
    await answered(413, dashboard.request(path, { method: "POST", headers, body }));
    await answered(
      413,
      dashboard.request(path, { method: "POST", headers: { ...headers, "transfer-encoding": "chunked" }, body }),
    );
  }
});

test.describe("listening", () => {
  for (const flags of [[], ["--read-only"], ["--auth", "none"]]) {
    test(`elsewhere is refused with ${flags.join(" ") || "no flag"}`, async () => {
      const run = new Process(["--demo", "--no-browser", "--listen", "0.0.0.0:0", ...flags]);
      try {
        await expect(run.printedUrl()).rejects.toThrow(/--read-only[^]*--auth none|--auth none[^]*--read-only/);
        expect(await run.exited).toBeGreaterThan(0);
      } finally {
        await run.stop();
      }
    });
  }

  test("elsewhere works with --read-only and --auth none", async ({ startDashboard }) => {
    const args = ["--demo", "--listen", "0.0.0.0:0", "--read-only", "--auth", "none"];
    const dashboard = await startDashboard({ kubeconfig: null, args });
    const [first] = (await dashboard.list()).items;
    await answered(403, dashboard.edit(first, CHANGES));
  });
});
