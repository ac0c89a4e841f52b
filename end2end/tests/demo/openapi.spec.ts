// The demo has every kind of workload, diagnosis and finding, so its replies cover the most of the document.
import { Ajv2020 } from "ajv/dist/2020.js";
import { answered, apiPath, expect, test } from "../../support";

const ONE = "/api/v1/workloads/{namespace}/{kind}/{name}";

test("replies are as the OpenAPI document describes them", async ({ dashboard }) => {
  const { paths, components } = await dashboard.read("/api/v1/openapi.json");
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const checker = (path: string, method = "get") => {
    const fits = ajv.compile({ ...paths[path][method].responses[200].content["application/json"].schema, components });
    return (reply: unknown) => expect(fits(reply) ? [] : fits.errors, `${method} ${path}`).toEqual([]);
  };

  for (const path of ["/api/v1/status", "/api/v1/workloads", "/api/v1/activity"])
    checker(path)(await dashboard.read(path));
  checker("/api/v1/report")(await dashboard.read("/api/v1/report?format=json"));
  const checkDetail = checker(ONE);
  for (const item of (await dashboard.list()).items) checkDetail(await dashboard.read(apiPath(item)));

  const ref = { namespace: "shop", kind: "deployment", name: "checkout" };
  const { diagnoses } = await dashboard.detail(ref);
  checker(
    `${ONE}/edits`,
    "post",
  )(await answered(200, dashboard.edit(ref, diagnoses[0].cure.changes, { dryRun: true })));
  checker(`${ONE}/recommendation`)(await dashboard.read(`${apiPath(ref)}/recommendation`));
  checker(`${ONE}/revisions`)(await dashboard.read(`${apiPath(ref)}/revisions`));
  const body = JSON.stringify({ container: "app", field: "readinessProbe" });
  const trial = dashboard.request(`${apiPath(ref)}/try`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  checker(`${ONE}/try`, "post")(await answered(200, trial));
});
