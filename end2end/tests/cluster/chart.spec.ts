// What the chart renders. install.spec.ts runs it.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, parseAllDocuments } from "yaml";
import { expect, test, type Json } from "../../support";
import { render } from "../../support/chart";
import { proxyRoutesOfManual } from "../../support/sign-in";
import { kubectl, runWith } from "../../support/kubectl";
import { Process } from "../../support/process";
import { end2end, prometheusProgram } from "../../support/settings";

const url = "https://ops.example.com/probes/";
const auth = { mode: "oidc", issuer: "https://id.example.com", clientSecret: "secret" };
const EVERYTHING = {
  url,
  replicas: 2,
  namespaces: ["default"],
  editing: { enabled: true, users: ["ana"], groups: ["sre"], readOnlyGroups: ["audit"], allowExec: true },
  ingress: { enabled: true, className: "nginx", tlsSecret: "tls" },
  otherClusters: { secret: "others", contexts: ["staging"] },
  prometheusUrl: "http://prometheus:9090",
  startupSeconds: 3600,
};
const MODES = {
  none: {},
  oidc: { ...EVERYTHING, auth },
  proxy: { ...EVERYTHING, auth: { ...auth, mode: "proxy" } },
};

async function objects(values: Json): Promise<Json[]> {
  return parseAllDocuments(await render(values)).map((it) => it.toJS());
}

test("in every mode it passes its own check, and the API server under restricted Pod Security", async ({
  namespace,
}, info) => {
  await kubectl(["label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted"]);
  for (const [mode, values] of Object.entries(MODES)) {
    const file = info.outputPath(`${mode}.yaml`);
    writeFileSync(file, await render(values, namespace));
    const check = new Process(["check", file, "--require", "startup,liveness,readiness,prestop"]);
    await check.exited;
    expect(check.stdout + check.log, mode).toBe("Checked 1 workload: 0 errors, 0 warnings, 0 notes.\n");
    await kubectl(["create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename", file]);
  }
});

test("values that are unsafe together, or mistyped, are refused with the reason", async () => {
  const refusals: [Json, string][] = [
    [{ editing: { enabled: true } }, "editing.enabled needs sign-in"],
    [{ url, ingress: { enabled: true } }, "auth.allowAnonymous"],
    [{ service: { type: "LoadBalancer" } }, "auth.allowAnonymous"],
    [{ url, auth: { ...auth, mode: "none" } }, "nobody would sign in"],
    [{ auth }, "Sign-in needs url"],
    [{ url, auth: { ...auth, clientSecret: "" } }, "exactly one of"],
    [{ url: "http://ops.example.com", auth }, "needs https"],
    [{ url, auth, editing: { enabled: true } }, "impersonate any user"],
    [{ url, auth, editing: { enabled: true, groups: ["sre"] } }, "editing.impersonateAnyUser"],
    [{ url, auth: { ...auth, mode: "proxy", useIdToken: true } }, "needs auth.mode oidc"],
    [
      { url, auth: { ...auth, useIdToken: true }, editing: { enabled: true, users: ["ana"] } },
      "nobody is impersonated",
    ],
    [
      { url, auth, editing: { enabled: true, users: ["ana"], groups: ["system:masters"] } },
      "system:masters cannot be impersonated",
    ],
    [{ url, auth, editing: { enabled: true, groups: ["a,b"] } }, "groups"],
    [{ otherClusters: { contexts: ["staging"] } }, "both secret and contexts"],
    [{ otherClusters: EVERYTHING.otherClusters, counters: { source: "kubelet" } }, "credentials"],
    [{ counters: { source: "proxy" } }, "source"],
    [{ url, metrics: { prometheusRule: { enabled: true } } }, "needs metrics.workloads"],
    [{ metrics: { workloads: true, prometheusRule: { enabled: true } } }, "needs url"],
    [{ namespace: ["shop"] }, "namespace"],
  ];
  for (const [values, reason] of refusals) {
    const said = await render(values).catch((error) => error.message.replace(/^.*\n/, ""));
    expect(said, JSON.stringify(values)).toMatch(new RegExp(`^Error: [^]*${reason}`));
  }
});

test("it impersonates only when editing is on, and a list of users alone allows no group", async () => {
  const impersonated = async (editing: Json, more: Json = {}) =>
    (await objects({ url, auth: { ...auth, ...more }, editing }))
      .flatMap((it) => it.rules ?? [])
      .filter((rule) => rule.verbs.includes("impersonate"))
      .map((rule) => `${rule.resources}: ${rule.resourceNames ?? "any"}`);
  expect(await impersonated({ users: ["ana"] })).toEqual([]);
  expect(await impersonated({ enabled: true }, { useIdToken: true })).toEqual([]);
  const anyUser = { enabled: true, impersonateAnyUser: true };
  expect(await impersonated(anyUser)).toEqual(["users: any", "groups: any"]);
  expect(await impersonated({ ...anyUser, groups: ["sre"] })).toEqual(["users: any", "groups: sre"]);
  expect(await impersonated({ enabled: true, users: ["ana"] })).toEqual(["users: ana"]);
});

test("the manual's values for a company impersonate nobody, and its proxy routes are the chart's", async () => {
  const manual = (page: string) => readFileSync(join(end2end, "../docs", page), "utf8");
  const company = await render(parse(/```yaml\n(url:.*?)```/s.exec(manual("deploying.md"))[1]));
  expect([company.includes("impersonate"), company.includes("--oidc-use-id-token")]).toEqual([false, true]);

  const rendered = await objects({ url: "https://ops.example.com", auth: { ...auth, mode: "proxy" } });
  const proxy = rendered.find((it) => it.kind === "Deployment").spec.template.spec.containers[1];
  expect(proxyRoutesOfManual()).toEqual(proxy.args.filter((flag) => flag.includes("-route=")));
  const [minor, patch] = /:v7\.(\d+)\.(\d+)$/.exec(proxy.image).slice(1).map(Number);
  expect(minor * 100 + patch, "7.15.2 mends two critical faults").toBeGreaterThanOrEqual(1502);
});

test("named namespaces with counters from Prometheus and no sign-in need nothing cluster-wide", async () => {
  const rendered = await objects({ namespaces: ["shop", "bank"], prometheusUrl: EVERYTHING.prometheusUrl });
  const roles = rendered.filter((it) => it.kind.includes("Role")).map((it) => `${it.kind} ${it.metadata.namespace}`);
  expect(roles.sort()).toEqual(["Role bank", "Role shop", "RoleBinding bank", "RoleBinding shop"]);
});

test("the Ingress takes its host and path from the URL, and several replicas get a budget", async () => {
  const rendered = await objects(MODES.oidc);
  expect(rendered.find((it) => it.kind === "Ingress").spec).toMatchObject({
    tls: [{ hosts: ["ops.example.com"] }],
    rules: [{ host: "ops.example.com", http: { paths: [{ path: "/probes", pathType: "Prefix" }] } }],
  });
  expect(rendered.map((it) => it.kind)).toContain("PodDisruptionBudget");
  expect((await objects({})).map((it) => it.kind)).not.toContain("PodDisruptionBudget");
});

test("its alert fires on the real metric, passes promtool, and links to the page @own-cluster", async ({
  startDashboard,
}, info) => {
  const dashboard = await startDashboard({ args: ["--workload-metrics", "-n", "scenarios"] });
  const lines = (await dashboard.request("/metrics")).text.split("\n");
  const series = lines.find((line) => /^probescope_workload_problem.*health="failing"/.test(line))?.slice(0, -2) ?? "";
  const { cause, health, ...labels } = Object.fromEntries(
    [...series.matchAll(/(\w+)="([^"]*)"/g)].map((it) => it.slice(1)),
  );
  const path = `/workloads/scenarios/${labels.workload_kind}/${labels.workload}?cluster=${labels.cluster}`;
  expect([health, (await dashboard.request(path)).status]).toEqual(["failing", 200]);

  const rendered = await objects({
    url,
    metrics: { workloads: true, prometheusRule: { enabled: true, labels: { release: "a" } } },
  });
  const rule = rendered.find((it) => it.kind === "PrometheusRule");
  expect(rule.metadata.labels.release).toBe("a");
  expect(JSON.stringify(rendered)).toContain("--workload-metrics");
  expect(JSON.stringify(await objects({}))).not.toMatch(/PrometheusRule|--workload-metrics/);
  const alert = {
    exp_labels: { ...labels, severity: "warning" },
    exp_annotations: {
      summary: `The ${labels.workload_kind} scenarios/${labels.workload} is failing.`,
      description: `Cause: ${cause}.`,
      dashboard_url: url.slice(0, -1) + path,
    },
  };
  const at = (eval_time: string, exp_alerts: Json[]): Json => ({ eval_time, alertname: "WorkloadFailing", exp_alerts });
  // It is well for half a minute in between, as a crash loop is.
  const input_series = [{ series, values: "1x4 stale 1x8 stale" }];
  const tests = [{ interval: "30s", input_series, alert_rule_test: [at("4m", []), at("6m", [alert]), at("12m", [])] }];
  const [rules, unitTests] = ["rules.json", "tests.json"].map((name) => info.outputPath(name));
  writeFileSync(rules, JSON.stringify(rule.spec));
  writeFileSync(unitTests, JSON.stringify({ rule_files: [rules], evaluation_interval: "30s", tests }));
  for (const args of [
    ["check", "rules", "--lint-fatal", rules],
    ["test", "rules", unitTests],
  ]) {
    expect(await runWith({}, prometheusProgram("promtool"), args)).toContain("SUCCESS");
  }
});
