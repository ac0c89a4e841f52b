// What one installation shows and does for each person who has signed in.
import {
  answered,
  apiPath,
  deployment,
  expect,
  expectAccessible,
  live,
  may,
  pagePath,
  readRules,
  test,
  workload,
} from "../../support";
import { BEHIND_PROXY, INSTALLED, MAY_REVIEW, Person, role } from "../../support/people";

const post = (json) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(json),
});
const graceEdit = (from, to) => post({ changes: [{ field: "terminationGracePeriodSeconds", from, to }] });

test("pod states need the right to pods, and event text the right to events", async ({
  startDashboard,
  dashboard: admins,
  scenario,
  apply,
}) => {
  const ref = await scenario("wrong-port");
  const [whole, noEvents, noPods, byName] = ["whole", "no-events", "no-pods", "by-name"].map((it) => new Person(it));
  await apply(
    workload("StatefulSet", "ledger"),
    ...whole.role(readRules()),
    ...noEvents.role(readRules("events", "statefulsets")),
    ...noPods.role(readRules("pods")),
    ...byName.role([may(["get"], "deployments", [ref.name])]),
  );
  const pod = (await admins.detail(ref, { pods: [{}] })).pods[0].name;
  const dashboard = await startDashboard({ args: BEHIND_PROXY });
  const paths = [apiPath(ref), pagePath(ref), "/", "/api/v1/workloads", "/api/v1/report", "/api/v1/snapshot"];
  const allShown = async (person) =>
    (await Promise.all(paths.map((it) => person.ask(dashboard, it)))).map((it) => it.text).join();
  const readiness = (detail) => detail.pods?.[0]?.containers[0].probes.readiness;
  const counted = async (person) => readiness(await person.read(dashboard, apiPath(ref)));
  await expect
    .poll(() => counted(whole), { timeout: 60_000 })
    .toMatchObject({
      message: expect.stringContaining("connection refused"),
      failed: expect.any(Number),
    });

  expect(await counted(noEvents)).toMatchObject({ message: null, failed: expect.any(Number) });
  expect(await allShown(noEvents)).not.toMatch(/connection refused|dial tcp|ledger/);
  expect((await noEvents.read(dashboard, "/api/v1/status")).gaps).toEqual([
    { message: expect.stringContaining(`You may not list events in ${ref.namespace}`) },
  ]);

  const blind = { health: "unknown", ready: null, pods: [], diagnoses: [] };
  expect(await noPods.read(dashboard, apiPath(ref))).toMatchObject(blind);
  expect(await allShown(noPods)).not.toMatch(new RegExp(`connection refused|dial tcp|${pod}`));
  const totals = async (query) => (await noPods.read(dashboard, `/api/v1/workloads?${query}`)).total;
  expect([await totals("health=unknown"), await totals("health=failing"), await totals("health=starting")]).toEqual([
    2, 0, 0,
  ]);

  expect(await byName.read(dashboard, apiPath(ref))).toMatchObject(blind);
  expect((await byName.read(dashboard, "/api/v1/workloads")).total).toBe(0);
  await answered(403, byName.ask(dashboard, apiPath({ ...ref, name: "other" })));
});

test("an edit is made as the person, with only the groups that may be impersonated", async ({
  startDashboard,
  account,
  apply,
  get,
  namespace,
}) => {
  const team = `${namespace}-team`;
  const listed = new Person("listed", [team, "not-listed", "system:masters"]);
  const unlisted = new Person("unlisted", [team]);
  const master = new Person("master", ["system:masters"]);
  const rights = [...readRules(), may(["patch"], "deployments"), may(["create"], "events")];
  const ref = await apply(deployment("web"), ...role({ kind: "Group", name: team }, rights));
  const impersonation = [may(["impersonate"], "users", [listed.user]), may(["impersonate"], "groups", [team])];
  const { kubeconfig } = await account({ clusterRules: [...readRules("pods/log"), MAY_REVIEW, ...impersonation] });
  const dashboard = await startDashboard({ kubeconfig, args: [...BEHIND_PROXY, "--impersonate-group", team] });
  const edits = `${apiPath(ref)}/edits`;

  await answered(403, master.ask(dashboard, edits, graceEdit(5, 6)));
  const { error } = await answered(403, unlisted.ask(dashboard, edits, graceEdit(5, 6)));
  expect(error.message).toContain("probescope is not allowed to act as you");
  await answered(200, listed.ask(dashboard, edits, graceEdit(5, 7)));
  expect((await get("deployment", "web")).spec.template.spec.terminationGracePeriodSeconds).toBe(7);
  const events = (await get("events")).items.map((event) => event.message);
  expect(events).toContain(`${listed.user} changed terminationGracePeriodSeconds from 5 to 7`);
  expect(dashboard.log).toContain(listed.user);
});

test("a port-forward and an exec are made as the person too", async ({
  startDashboard,
  dashboard: admins,
  account,
  apply,
}) => {
  const person = new Person("on-call");
  const reach = ["pods/portforward", "pods/proxy", "pods/exec"].map((resource) => may(["get", "create"], resource));
  const ref = await apply(deployment("web", { replicas: 1 }), ...person.role([...readRules(), ...reach]));
  await admins.detail(ref, { ready: 1 });
  const { kubeconfig } = await account({ clusterRules: INSTALLED });
  const dashboard = await startDashboard({ kubeconfig, args: [...BEHIND_PROXY, "--allow-exec"] });
  for (const handler of [{ tcpSocket: { port: 8080 } }, { exec: { command: ["true"] } }]) {
    const trial = post({ container: "app", field: "readinessProbe", probe: { ...handler, timeoutSeconds: 10 } });
    expect(await answered(200, person.ask(dashboard, `${apiPath(ref)}/try`, trial))).toMatchObject({
      result: "passed",
    });
  }
});

test("open pages lose what is withdrawn, with no reload", async ({
  startDashboard,
  apply,
  kubectl,
  context,
  namespace,
}) => {
  const person = new Person("leaver");
  const ref = await apply(deployment("storefront"), ...person.role(readRules()));
  const dashboard = await startDashboard({ args: BEHIND_PROXY });
  await context.setExtraHTTPHeaders(person.headers);
  const [fleet, one, report] = [await context.newPage(), await context.newPage(), await context.newPage()];
  await fleet.goto(dashboard.url);
  await one.goto(dashboard.url + pagePath(ref));
  await report.goto(`${dashboard.url}/report`);
  await Promise.all([live(fleet), live(one), live(report)]);
  await expect(report.getByRole("main")).toContainText(namespace);
  await expect(fleet.locator("#namespace option")).toHaveText(["All namespaces", namespace]);
  await expect(fleet.locator("#count-all")).toHaveText("1 all");
  await expect(fleet.getByRole("banner")).toContainText(person.user);
  await expect(one.getByRole("region", { name: "Container app" })).toBeVisible();
  await expectAccessible(fleet);

  await kubectl("delete", "rolebinding", person.user);
  await expect(fleet.getByText("There are no workloads that you may read.")).toBeVisible({ timeout: 40_000 });
  await expect(fleet.locator("#namespace option")).toHaveText(["All namespaces"]);
  await expect(one.getByRole("region", { name: "Container app" })).toBeHidden();
  await expect(report.getByRole("main")).not.toContainText(namespace);
});
