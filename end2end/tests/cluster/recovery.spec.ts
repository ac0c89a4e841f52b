import { deployment, expect, httpProbe, live, readRules, test, withoutReload, workload } from "../../support";
import { kubectl as adminKubectl } from "../../support/kubectl";

/** No scheduler takes it, so it has only the status that the test gives it. */
const pod = (name, path) =>
  workload("Pod", name, { container: { readinessProbe: httpProbe(path) }, pod: { schedulerName: "nobody" } });
const withGrace = (name, seconds) => deployment(name, { pod: { terminationGracePeriodSeconds: seconds } });

const faulty = test.extend({
  /**
   * Opens the fleet on a few workloads. Gives `gap`, which begins a fault, changes the workloads in every way, sees
   * the page go stale, ends the fault, and sees the page and the index catch up.
   */
  watching: async ({ page, startDashboard }, use) => {
    await use(async ({ kubeconfig, namespace, kubectl = adminKubectl, direct = undefined }) => {
      const run = (args, input = undefined) => kubectl(["--namespace", namespace, ...args], input);
      const apply = (...items) => run(["apply", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
      await apply(...["changed", "deleted", "kept", "reborn"].map((it) => withGrace(it, 5)), pod("lone", "/old"));
      const state = { waiting: { reason: "CrashLoopBackOff" } };
      const status = {
        containerStatuses: [{ name: "app", image: "x", imageID: "", ready: false, restartCount: 7, state }],
      };
      await run(["patch", "pod/lone", "--subresource=status", "--type=merge", "--patch", JSON.stringify({ status })]);
      const args = ["-n", namespace, "--probe-metrics", "off"];
      const dashboard = await startDashboard({ kubeconfig, args });
      await page.goto(`${dashboard.url}/?sort=name`);
      await live(page);
      const [stillSamePage, banner] = [await withoutReload(page), page.locator(".outage")];
      const names = page.locator("tbody th a");
      await expect(names).toHaveText(["changed", "deleted", "kept", "lone", "reborn"]);
      expect((await dashboard.list({ q: "lone" })).items).toMatchObject([{ restarts: 7 }]);

      const gap = async ({ begin, says, end }) => {
        await begin();
        const began = Date.now();
        await run(["delete", "deployment/deleted", "deployment/reborn", "pod/lone"]);
        await apply(withGrace("added", 6), withGrace("changed", 7), withGrace("reborn", 8), pod("lone", "/new"));
        await expect(banner).toContainText(/Stale.*This data is .* old/s, { timeout: 60_000 });
        await expect(banner).toContainText(says);
        expect(Date.parse((await dashboard.status()).outage.dataFrom)).toBeLessThanOrEqual(began + 1_000);
        await end();

        await expect(names).toHaveText(["added", "changed", "kept", "lone", "reborn"], { timeout: 60_000 });
        await expect(page.locator("#status")).not.toContainText(/Stale|may not/, { timeout: 60_000 });
        await stillSamePage();
        const fresh = await startDashboard({ kubeconfig: direct, args });
        const rows = async (from) => (await from.list({ sort: "name" })).items;
        await expect(async () => expect(await rows(dashboard)).toEqual(await rows(fresh))).toPass({ timeout: 30_000 });
        const seen = await rows(dashboard);
        expect(seen.map((it) => it.terminationGracePeriodSeconds)).toEqual([6, 7, 5, 5, 8]);
        expect(seen[3]).toMatchObject({
          restarts: 0,
          probes: { readiness: { check: expect.stringContaining("/new") } },
        });
      };
      return gap;
    });
  },
  /** On the shared cluster, behind `apiFront`. */
  gap: async ({ watching, apiFront, namespace }, use) => {
    await use(await watching({ kubeconfig: apiFront.kubeconfig, namespace }));
  },
});

/** From now on each request meets `mishap`, and the watches have to be opened again. */
const afflict = (front, mishap) => () => {
  front.mishap = mishap;
  front.endWatches();
};
const cure = (front) => () => void (front.mishap = () => {});

faulty.describe("the page says that it is stale, and then equals a fresh list, when", () => {
  faulty("the API server restarts @own-cluster", async ({ watching, spareApi, page }) => {
    const front = await spareApi.front();
    const { kubectl, kubeconfig: direct } = spareApi;
    const gap = await watching({ kubeconfig: front.kubeconfig, namespace: "default", kubectl, direct });
    const whileDown = async () => {
      await expect(page.locator(".outage")).toContainText("Stale");
      // Until the changes have been made, which the new process then no longer has in its history.
      front.mishap = () => "hang-up";
    };
    await gap({ begin: () => spareApi.restart(whileDown), says: "cannot be reached", end: cure(front) });
  });

  faulty("a watch expires, and then the token for a list's next page", async ({ gap, apiFront }) => {
    const expire = ({ kind, url }) => {
      if (!url.pathname.endsWith("/deployments")) return;
      if (kind === "watch") return { status: 410 };
      if (kind === "list") url.searchParams.set("limit", "1");
      if (url.searchParams.get("continue")) return { status: 410 };
    };
    const smallPages = ({ kind, url }) => void (kind === "list" && url.searchParams.set("limit", "1"));
    const end = () => void (apiFront.mishap = smallPages);
    await gap({ begin: afflict(apiFront, expire), says: /Deployments.*410/, end });
  });
});

test("a view that had to narrow to one namespace widens with the rights", async ({
  startDashboard,
  account,
  apiFront,
  kubeconfig,
  namespace,
}) => {
  const user = await account({ rules: readRules() });
  const login = { cluster: { server: apiFront.url }, user: { token: user.token }, namespace };
  const dashboard = await startDashboard({ kubeconfig: kubeconfig(login) });
  expect((await dashboard.status()).namespaces).toEqual([namespace]);
  await user.grant({ clusterRules: readRules() });
  apiFront.endWatches();
  await expect.poll(() => dashboard.names({ namespace: "scenarios" })).toContain("healthy");
  await expect.poll(() => dashboard.status()).toMatchObject({ namespaces: [], outage: null });
});
