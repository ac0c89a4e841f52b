import {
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

const web = () => deployment("web", { container: { readinessProbe: httpProbe() } });
const isWrite = ({ method, url }) => method === "PATCH" && !url.searchParams.has("dryRun");

const losing = test.extend({
  rig: async ({ startDashboard, apiFront, apply, get }, use) => {
    const ref = await apply(web());
    const dashboard = await startDashboard({ kubeconfig: apiFront.kubeconfig, args: ["-n", ref.namespace] });
    /** The probe's path, and how often the template has been written. */
    const stored = async () => {
      const object = await get("deployment", "web");
      return [podSpec(object).containers[0].readinessProbe.httpGet.path, object.metadata.generation - 1];
    };
    const writes = () => apiFront.patches().filter((it) => it === "write").length;
    await use({ ref, dashboard, stored, writes });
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
