// What the API server and Prometheus make of the chart. install.spec.ts runs it.
import { writeFileSync } from "node:fs";
import { parseAllDocuments } from "yaml";
import { expect, test, type Json } from "../../support";
import { render } from "../../support/chart";
import { kubectl, runWith } from "../../support/kubectl";
import { Process } from "../../support/process";
import { prometheusProgram } from "../../support/settings";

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
