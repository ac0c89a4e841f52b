// Every route, crossed with every kind of caller, on real RBAC.
import { deployment, expect, httpProbe, may, readRules, test } from "../../support";
import { BEHIND_PROXY, INSTALLED, Person } from "../../support/people";
import { allRoutes } from "../../support/routes";

const PERSONAS = ["anonymous", "viewer", "editor", "auditor", "revoked"];
const OPEN = [200, 200, 200, 200, 200];
/** Answers everyone who has signed in, with what they may see. */
const FLEET = [401, 200, 200, 200, 200];
const READ = [401, 200, 200, 200, 403];
const WRITE = [401, 403, 200, 403, 403];

const ONE = "/workloads/{namespace}/{kind}/{name}";
const PROBE = "container=app&field=readinessProbe";
const CHANGES = [{ field: "terminationGracePeriodSeconds", from: 500, to: 499 }];
const SHEET = [{ field: "terminationGracePeriodSeconds", from: 500, base: 500, pod_grace: 500, ports: [] }];
const EARLIER = { version: 1, workloads: [] };
const RULE = "rule=slow-restart";
const SECRET = "Bearer s3cr3t-t0ken-value";

const TABLE = {
  "GET /": { expected: FLEET, lists: true },
  "GET /report": { expected: FLEET },
  "POST /report": { expected: FLEET, upload: EARLIER },
  "GET /activity": { expected: FLEET },
  "GET /live/activity": { expected: FLEET },
  "GET /live/fleet": { expected: FLEET, lists: true },
  "GET /live/status": { expected: FLEET },
  // These grounds name no right.
  "GET /live/status/{grounds}": { expected: FLEET, path: "/live/status/AA" },
  [`GET ${ONE}`]: { expected: READ },
  [`GET ${ONE}/live`]: { expected: READ },
  [`GET ${ONE}/logs`]: { expected: READ, query: "container=app&pod={pod}" },
  [`GET ${ONE}/patch`]: { expected: READ, query: RULE },
  [`GET ${ONE}/revisions`]: { expected: READ },
  [`GET ${ONE}/revisions/live`]: { expected: READ },
  [`GET ${ONE}/settings`]: { expected: READ },
  [`GET ${ONE}/settings/live`]: { expected: READ },
  [`GET ${ONE}/timing`]: { expected: READ },
  [`GET ${ONE}/timing/live`]: { expected: READ },
  [`GET ${ONE}/recommendation`]: { expected: READ },
  [`GET ${ONE}/settings/edit`]: { expected: WRITE },
  [`POST ${ONE}/settings/edit`]: {
    expected: WRITE,
    form: { context: JSON.stringify({ forms: SHEET, is_single: false }), value: "499" },
  },
  [`GET ${ONE}/history`]: { expected: READ },
  [`GET ${ONE}/history/live`]: { expected: READ },
  [`GET ${ONE}/edit`]: { expected: WRITE, query: PROBE },
  [`POST ${ONE}/edit`]: { expected: WRITE, form: { action: "reopen", changes: JSON.stringify(CHANGES) } },
  [`POST ${ONE}`]: { expected: WRITE, form: { changes: JSON.stringify(CHANGES) } },
  // It only names the pods.
  [`GET ${ONE}/try`]: { expected: [401, 200, 200, 403, 403], query: PROBE },
  [`POST ${ONE}/try`]: { expected: WRITE, query: PROBE, form: {} },
  [`GET ${ONE}/investigation`]: { expected: READ },
  [`POST ${ONE}/investigation`]: { expected: READ, form: {} },

  "GET /api/v1/openapi.json": { expected: FLEET },
  "GET /api/v1/status": { expected: FLEET },
  "GET /api/v1/workloads": { expected: FLEET, lists: true },
  "GET /api/v1/report": { expected: FLEET, lists: true },
  "POST /api/v1/report": { expected: FLEET, json: EARLIER, lists: true },
  "GET /api/v1/activity": { expected: FLEET },
  [`GET /api/v1${ONE}/recommendation`]: { expected: READ },
  "GET /api/v1/fixes": { expected: FLEET, query: RULE, lists: true },
  "GET /api/v1/snapshot": { expected: FLEET, lists: true },
  [`GET /api/v1${ONE}`]: { expected: READ },
  [`GET /api/v1${ONE}/logs`]: { expected: READ, query: "container=app&pod={pod}" },
  [`GET /api/v1${ONE}/patch`]: { expected: READ, query: RULE },
  [`GET /api/v1${ONE}/revisions`]: { expected: READ },
  // There is no Prometheus here.
  [`GET /api/v1${ONE}/history`]: { expected: [401, 404, 404, 404, 403] },
  [`POST /api/v1${ONE}/edits`]: { expected: WRITE, query: "dryRun=true", json: { changes: CHANGES } },
  [`POST /api/v1${ONE}/try`]: { expected: WRITE, json: { container: "app", field: "readinessProbe" } },
  [`POST /api/v1${ONE}/investigation`]: { expected: READ, json: { wait: 0 } },

  "GET /metrics": { expected: FLEET },
  "GET /auth/session": { expected: [401, 204, 204, 204, 204] },
  "GET /auth/signed-in": { expected: FLEET },
  "POST /auth/sign-out": { expected: [303, 303, 303, 303, 303], form: {} },
  // Behind a proxy there are no such routes. sign-in.spec.ts takes them through.
  "GET /auth/sign-in": { expected: [401, 404, 404, 404, 404] },
  "GET /auth/callback": { expected: [401, 404, 404, 404, 404] },
  "GET /auth/signed-out": { expected: OPEN },
  "GET /assets/{version}/{name}": { expected: OPEN, path: "{stylesheet}" },
  "GET /startz": { expected: OPEN },
  "GET /readyz": { expected: OPEN },
  "GET /healthz": { expected: OPEN },
};

/** A FormData is sent in pieces. A refusal could close the connection between them, so the form is made one piece. */
function uploadOf(report) {
  const form = new FormData();
  form.set("earlier", new Blob([JSON.stringify(report)]));
  return new Response(form);
}

/** Of a stream, its first message. */
async function send(url, headers, { form, json, upload }) {
  const file = upload && uploadOf(upload);
  const body = file ? await file.text() : form ? new URLSearchParams(form) : json && JSON.stringify(json);
  const type = file || json ? { "content-type": file?.headers.get("content-type") ?? "application/json" } : {};
  const method = body ? "POST" : "GET";
  const reply = await fetch(url, { method, body, headers: { ...headers, ...type }, redirect: "manual" });
  let text = "";
  for await (const piece of reply.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += piece;
    if (reply.headers.get("content-type") === "text/event-stream" && text.includes("\n\n")) break;
  }
  return { status: reply.status, text };
}

test("the table holds every route", async ({ dashboard }) => {
  expect(Object.keys(TABLE).sort()).toEqual(allRoutes((await dashboard.read("/api/v1/openapi.json")).paths));
});

test("each route answers each persona as their own rights say", async ({
  startDashboard,
  dashboard: admins,
  account,
  apply,
  kubectl,
  namespace,
}) => {
  const readinessProbe = httpProbe();
  const livenessProbe = httpProbe("/healthz", "http", { periodSeconds: 30 });
  const startupProbe = httpProbe("/startz");
  startupProbe.httpGet.httpHeaders = [{ name: "Authorization", value: SECRET }];
  const shape = {
    container: { readinessProbe, livenessProbe, startupProbe },
    pod: { terminationGracePeriodSeconds: 500 },
  };
  const [viewer, editor, revoked] = ["viewer", "editor", "revoked"].map((name) => new Person(name, ["staff"]));
  const auditor = new Person("auditor", ["staff", "auditors"]);
  const editing = [...readRules(), may(["patch"], "deployments"), may(["get"], "pods/proxy")];
  const ref = await apply(
    deployment("storefront", { replicas: 1, ...shape }),
    ...viewer.role(readRules()),
    // RBAC would let the auditor write too. Only their group holds them back.
    ...[editor, auditor, revoked].flatMap((person) => person.role(editing)),
  );
  const { kubeconfig } = await account({ clusterRules: INSTALLED });
  const dashboard = await startDashboard({ kubeconfig, args: [...BEHIND_PROXY, "--read-only-group", "auditors"] });
  const names = async (person) => (await person.read(dashboard, "/api/v1/workloads")).items.map((it) => it.name);
  await expect.poll(() => names(revoked)).toEqual(["storefront"]);
  await kubectl("delete", "rolebinding", revoked.user);
  await expect.poll(() => names(revoked), { timeout: 45_000 }).toEqual([]);

  const pod = (await admins.detail(ref, { ready: 1 })).pods[0].name;
  const stylesheet = /href="([^"]+\.css)"/.exec((await admins.request("/")).text)[1];
  const everyone = [{}, ...[viewer, editor, auditor, revoked].map((person) => person.headers)];
  const askAll = (path, row, values) => {
    const filled = `${row.path ?? path}?${row.query ?? ""}`.replace(/{(\w+)}/g, (_, name) => values[name]);
    return Promise.all(everyone.map((headers) => send(dashboard.url + filled, headers, row)));
  };
  const byPersona = (values) => Object.fromEntries(PERSONAS.map((name, place) => [name, values[place]]));
  const statuses = (replies) => byPersona(replies.map((reply) => reply.status));

  for (const [route, row] of Object.entries(TABLE)) {
    const path = route.split(" ")[1];
    const replies = await askAll(path, row, { ...ref, pod, stylesheet });
    expect.soft(statuses(replies), route).toEqual(byPersona(row.expected));
    for (const [persona, { text }] of Object.entries(byPersona(replies))) {
      const label = `${route} as ${persona}`;
      expect.soft(text.includes("scenarios"), `${label} names another namespace`).toBe(false);
      if (persona !== "editor") expect.soft(text.includes(SECRET), `${label} holds a credential`).toBe(false);
      const sees = !["anonymous", "revoked"].includes(persona);
      if (row.lists) expect.soft(text.includes("storefront"), `${label} lists the workload`).toBe(sees);
      if (!sees) expect.soft(text.includes(pod), `${label} names a pod`).toBe(false);
      if (!sees && !path.includes(ONE)) expect.soft(text.includes(namespace), `${label} names it`).toBe(false);
    }
    if (!path.includes(ONE)) continue;
    const elsewhere = (name) => askAll(path, row, { namespace: "scenarios", kind: "deployment", name, pod });
    const [present, absent] = [await elsewhere("wrong-port"), await elsewhere("never-made")];
    expect.soft(statuses(present), `${route} elsewhere`).toEqual(byPersona([401, 403, 403, 403, 403]));
    const clock = /data-props="[^"]*"|as of [\d:]+ UTC/g;
    const told = (replies, name) => replies.map((it) => it.text.replaceAll(name, "").replace(clock, ""));
    expect.soft(told(absent, "never-made"), `${route} tells what exists`).toEqual(told(present, "wrong-port"));
  }
});
