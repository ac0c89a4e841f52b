// The routes that call the cluster, on real RBAC. `server/tests/api_server/personas.rs` has every route.
import { apiPath, deployment, expect, httpProbe, may, readRules, test } from "../../support";
import { BEHIND_PROXY, INSTALLED, Person } from "../../support/people";

const READ = { viewer: 200, editor: 200, stranger: 403 };
const WRITE = { viewer: 403, editor: 200, stranger: 403 };

const post = (json) => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(json),
});

test("an installation that may only read and impersonate serves each persona as their own rights say", async ({
  startDashboard,
  dashboard: admins,
  account,
  apply,
}) => {
  const people = { viewer: new Person("viewer"), editor: new Person("editor"), stranger: new Person("stranger") };
  const ref = await apply(
    deployment("storefront", { replicas: 1, container: { readinessProbe: httpProbe() } }),
    ...people.viewer.role(readRules()),
    ...people.editor.role([...readRules(), may(["patch"], "deployments"), may(["get"], "pods/proxy")]),
  );
  const [pod] = (await admins.detail(ref, { ready: 1 })).pods;
  const { kubeconfig } = await account({ clusterRules: INSTALLED });
  const dashboard = await startDashboard({ kubeconfig, args: BEHIND_PROXY });

  for (const [path, call, expected] of [
    ["", {}, READ],
    [`/logs?container=app&pod=${pod.name}`, {}, READ],
    ["/revisions", {}, READ],
    ["/recommendation", {}, READ],
    ["/investigation", post({ wait: 0 }), READ],
    ["/edits?dryRun=true", post({ changes: [{ field: "terminationGracePeriodSeconds", from: 5, to: 6 }] }), WRITE],
    ["/try", post({ container: "app", field: "readinessProbe" }), WRITE],
  ]) {
    for (const [persona, person] of Object.entries(people)) {
      const { status } = await person.ask(dashboard, apiPath(ref) + path, call);
      expect.soft(status, `${path} as ${persona}`).toBe(expected[persona]);
    }
  }
});
