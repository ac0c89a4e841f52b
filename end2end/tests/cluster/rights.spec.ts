// The kubeconfig's user under real RBAC. `server/tests/api_server/own_rights.rs` takes away one right at a time.
import {
  answered,
  apiPath,
  deployment,
  expect,
  graceChange,
  may,
  pagePath,
  podSpec,
  readRules,
  test,
} from "../../support";

test("a user of one namespace sees it and no other", async ({ startDashboard, account, apply, namespace }) => {
  const ref = await apply(deployment("web", { replicas: 1 }));
  const dashboard = await startDashboard(await account({ rules: readRules() }));
  expect(await dashboard.status()).toMatchObject({ namespaces: [namespace], outage: null });
  expect(await dashboard.names({})).toEqual(["web"]);
  await dashboard.detail(ref, { health: "healthy", access: "forbidden" });
  await answered(404, dashboard.request(apiPath({ namespace: "scenarios", kind: "deployment", name: "healthy" })));
});

test("editing follows RBAC, workload by workload, and needs no right to Events", async ({
  startDashboard,
  account,
  apply,
  get,
}) => {
  const [mine, theirs] = [await apply(deployment("mine")), await apply(deployment("theirs"))];
  const user = await account({ rules: [...readRules(), may(["patch"], "deployments", ["mine"])] });
  const dashboard = await startDashboard(user);
  const changes = [graceChange(await dashboard.detail(theirs, { access: "forbidden" }), 9)];
  for (const dryRun of [true, false]) await answered(403, dashboard.edit(theirs, changes, { dryRun }));
  expect((await dashboard.request(pagePath(theirs))).text).not.toMatch(/\/edit\b/);

  await dashboard.detail(mine, { access: "edit" });
  await answered(200, dashboard.edit(mine, changes));
  expect((await get("deployments")).items.map((it) => podSpec(it).terminationGracePeriodSeconds)).toEqual([9, 5]);
  await expect.poll(() => dashboard.log).toMatch(new RegExp(`edit applied.*${user.user}`));
});
