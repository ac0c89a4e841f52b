import {
  answered,
  applyButton,
  change,
  deployment,
  expect,
  httpProbe,
  openForm,
  openWorkload,
  pagePath,
  podSpec,
  review,
  test,
} from "../../support";
import { write } from "../../support/bad-objects";

const web = () => deployment("web", { container: { readinessProbe: httpProbe() } });
const isWrite = ({ method, url }) => method === "PATCH" && !url.searchParams.has("dryRun");

const losing = test.extend({
  rig: async ({ startDashboard, apiFront, apply, get }, use) => {
    const ref = await apply(web());
    const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args: ["-n", ref.namespace] });
    const changes = [change(await dashboard.detail(ref), "readinessProbe", httpProbe("/new"))];
    /** The probe's path, and how often the template has been written. */
    const stored = async () => {
      const object = await get("deployment", "web");
      return [podSpec(object).containers[0].readinessProbe.httpGet.path, object.metadata.generation - 1];
    };
    const writes = () => apiFront.patches().filter((it) => it === "write").length;
    await use({ ref, dashboard, edit: () => dashboard.edit(ref, changes), stored, writes });
  },
});

losing(
  "the page tells a write that was lost from one whose reply was",
  async ({ rig, apiFront, page, browserProblems }) => {
    browserProblems.allowStatus(503);
    await openWorkload(page, rig.dashboard, rig.ref);
    await openForm(page, "Edit the readiness probe of app");
    await page.getByLabel("Path").fill("/new");
    await review(page);
    apiFront.mishap = (asked) => (isWrite(asked) ? "hang-up" : undefined);
    await applyButton(page).click();
    await expect(page.locator("main").getByRole("alert")).toContainText("it has not been applied");
    expect([await rig.stored(), rig.writes()]).toEqual([["/readyz", 0], 1]);

    apiFront.mishap = (asked) => (isWrite(asked) ? "lose-reply" : undefined);
    await page.getByRole("button", { name: "Review again" }).click();
    await applyButton(page).click();
    const result = page.getByRole("status", { name: "Result" });
    await expect(result).toContainText(/Applied to.*reply was lost/s);
    expect([await rig.stored(), rig.writes()]).toEqual([["/new", 1], 2]);
  },
);

losing(
  "a write that was lost on its way is said not to be applied, and can be made again",
  async ({ rig, apiFront }) => {
    apiFront.mishap = (asked) => (isWrite(asked) ? "hang-up" : undefined);
    expect((await answered(503, rig.edit())).error.message).toContain("it has not been applied");
    expect([await rig.stored(), rig.writes()]).toEqual([["/readyz", 0], 1]);
    apiFront.mishap = () => {};
    await answered(200, rig.edit());
    expect(await rig.stored()).toEqual(["/new", 1]);
  },
);

losing("a write that arrives after its connection has gone is found", async ({ rig, apiFront }) => {
  const { namespace } = rig.ref;
  let looks = -1;
  apiFront.mishap = async (asked) => {
    if (isWrite(asked)) return ((looks = 0), "hang-up");
    if (looks < 0 || !asked.url.pathname.endsWith("/deployments/web") || ++looks !== 2) return;
    apiFront.mishap = () => {};
    const late = deployment("web", { container: { readinessProbe: httpProbe("/new") } });
    await write(apiFront, "PATCH", `/apis/apps/v1/namespaces/${namespace}/deployments/web`, { spec: late.spec });
  };
  expect(await answered(200, rig.edit())).toMatchObject({ applied: true, warnings: [expect.stringContaining("lost")] });
  expect(await rig.stored()).toEqual(["/new", 1]);
});

losing(
  "when the cluster goes with the reply, the outcome is called unknown, and a retry applies nothing twice",
  async ({ rig, apiFront }) => {
    apiFront.mishap = (asked) => {
      if (!isWrite(asked)) return;
      apiFront.mishap = () => "hang-up";
      return "lose-reply";
    };
    expect((await answered(503, rig.edit())).error.message).toContain("Whether it was applied is unknown");
    expect(rig.dashboard.log).toContain("an edit got no clear answer");
    apiFront.mishap = () => {};
    expect((await answered(409, rig.edit())).error.stored).toMatchObject({ httpGet: { path: "/new" } });
    expect([await rig.stored(), rig.writes()]).toEqual([["/new", 1], 1]);
  },
);

for (const field of ["readinessProbe", "livenessProbe"]) {
  const what = field === "readinessProbe" ? "change one probe" : "add the same probe";
  test(`of twenty users who ${what} and press Apply at once, one wins and nineteen see a conflict`, async ({
    dashboard,
    apply,
    get,
  }) => {
    const ref = await apply(web());
    const detail = await dashboard.detail(ref);
    const reviewed = async (_, user) => {
      const changes = JSON.stringify([change(detail, field, httpProbe(`/user-${user}`))]);
      const { text } = await dashboard.submit(pagePath(ref), { changes, action: "review" });
      return { changes, action: "apply", template: /name="template" value="([^"]+)"/.exec(text)[1] };
    };
    const forms = await Promise.all(Array.from({ length: 20 }, reviewed));
    const replies = await Promise.all(forms.map((form) => dashboard.submit(pagePath(ref), form)));
    const statuses = replies.map((reply) => reply.status);
    expect(statuses.toSorted()).toEqual([303, ...Array(19).fill(409)]);
    const path = `/user-${statuses.indexOf(303)}`;
    for (const reply of replies.filter((it) => it.status === 409)) expect(reply.text).toContain(path);
    const object = await get("deployment", "web");
    expect([podSpec(object).containers[0][field].httpGet.path, object.metadata.generation]).toEqual([path, 2]);
  });
}
