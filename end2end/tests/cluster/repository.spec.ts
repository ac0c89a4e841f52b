// What goes into a repository: patches that real Kustomize builds, and the ways to get them.
import { parse, stringify } from "yaml";
import {
  answered,
  apiPath,
  applyChange,
  change,
  container,
  deployment,
  expect,
  expectAccessible,
  graceChange,
  httpProbe,
  openForm,
  openWorkload,
  pagePath,
  podSpec,
  review,
  test,
  type Change,
  type Json,
} from "../../support";
import { kubectl } from "../../support/kubectl";
import { kustomize } from "../../support/kustomize";
import { crd, install } from "../../support/owners";

const exec = (...command: string[]): Json => ({ exec: { command } });
const SECRET_PROBE = {
  httpGet: { port: 8080, httpHeaders: [{ name: "Authorization", value: "Bearer hunter2-token" }] },
};
const containers = (): Json[] => [
  container({ name: "first", ports: [], lifecycle: { preStop: exec("old") } }),
  container({ livenessProbe: httpProbe(), readinessProbe: httpProbe() }),
];

/** Each edit, and what it does to a manifest's pod spec. */
const EDITS: Record<string, [(detail: Json) => Change, (spec: Json) => unknown]> = {
  preStop: [
    (it) => change(it, "preStop", exec("stop")),
    (spec) => ((spec.containers[1].lifecycle ??= {}).preStop = exec("stop")),
  ],
  postStart: [
    (it) => change(it, "postStart", exec("start")),
    (spec) => ((spec.containers[1].lifecycle ??= {}).postStart = exec("start")),
  ],
  "hook removed": [(it) => change(it, "preStop", null, "first"), (spec) => delete spec.containers[0].lifecycle.preStop],
  "hook beside it": [
    (it) => change(it, "postStart", exec("new"), "first"),
    (spec) => (spec.containers[0].lifecycle.postStart = exec("new")),
  ],
  timeout: [
    (it) => change(it, "livenessProbe", { ...it.containers[1].livenessProbe, timeoutSeconds: 9 }),
    (spec) => (spec.containers[1].livenessProbe.timeoutSeconds = 9),
  ],
  handler: [
    (it) => change(it, "livenessProbe", { ...it.containers[1].livenessProbe, httpGet: undefined, ...exec("true") }),
    (spec) => delete Object.assign(spec.containers[1].livenessProbe, exec("true")).httpGet,
  ],
  "probe removed": [(it) => change(it, "readinessProbe", null), (spec) => delete spec.containers[1].readinessProbe],
  grace: [(it) => graceChange(it, 44), (spec) => (spec.terminationGracePeriodSeconds = 44)],
};

for (const kind of ["Deployment", "Rollout"]) {
  test(`every pair of a ${kind}'s exported patches builds, in both orders`, async ({ dashboard, apply }) => {
    const manifest = deployment("web", { pod: { containers: containers() } });
    if (kind === "Rollout") {
      await install(kubectl, crd("rollouts"));
      Object.assign(manifest, { apiVersion: "argoproj.io/v1alpha1", kind });
    }
    const ref = await apply(manifest);
    const detail = await dashboard.detail(ref);
    const patches: Record<string, Json[]> = {};
    for (const [name, [changeOf]] of Object.entries(EDITS)) {
      const reply = await answered(200, dashboard.edit(ref, [changeOf(detail)], { dryRun: true }));
      patches[name] = parse(reply.kustomize).patches;
    }
    for (const first of Object.keys(EDITS)) {
      for (const second of Object.keys(EDITS).filter((name) => name !== first)) {
        const expected = structuredClone(manifest);
        for (const name of [first, second]) EDITS[name][1](podSpec(expected));
        const built = await kustomize([manifest], stringify({ patches: [...patches[first], ...patches[second]] }));
        expect(built.web, `${first}, then ${second}`).toEqual(expected);
      }
    }
  });
}

test("a patch matches in any namespace, and fails the build where it matches nothing", async ({ dashboard, apply }) => {
  const ref = await apply(deployment("eu-web-v2"));
  const hook = change(await dashboard.detail(ref), "preStop", exec("stop"));
  const { kustomize: patch } = await answered(200, dashboard.edit(ref, [hook], { dryRun: true }));
  const hookOf = (object: Json): Json => podSpec(object).containers[0].lifecycle;

  for (const namespace of [undefined, "placeholder"]) {
    const built = await kustomize([deployment("eu-web-v2", { metadata: { namespace } })], patch);
    expect([hookOf(built["eu-web-v2"]), built["eu-web-v2"].metadata]).toEqual([
      { preStop: exec("stop") },
      { name: "eu-web-v2", namespace },
    ]);
  }
  const renames = "namePrefix: eu-\nnameSuffix: -v2\n";
  await expect(kustomize([deployment("web")], renames + patch)).rejects.toThrow(/check-the-target-name/);
  const asItSays = patch.replace('name: "eu-web-v2"', 'name: "web"');
  expect(hookOf((await kustomize([deployment("web")], renames + asItSays))["eu-web-v2"])).toEqual({
    preStop: exec("stop"),
  });
});

test("the file of fixes composes with a patch, and fails the build under a prefix", async ({
  dashboard,
  apply,
  namespace,
}) => {
  const manifest = deployment("eu-web");
  const service = { selector: { app: "eu-web" }, ports: [{ port: 80, targetPort: 8080 }] };
  const ref = await apply(manifest, { apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec: service });
  await expect.poll(() => dashboard.names({ namespace, rule: "no-drain" })).toEqual(["eu-web"]);
  const { text } = await dashboard.request(`/api/v1/fixes?rule=no-drain&namespace=${namespace}`);
  const files = { "fixes/kustomization.yaml": text };
  const own = deployment("eu-web", { container: { lifecycle: { postStart: exec("start") } } });
  const built = await kustomize([own], "components: [fixes]", files);
  expect(Object.keys(podSpec(built[ref.name]).containers[0].lifecycle)).toEqual(["postStart", "preStop"]);
  await expect(kustomize([deployment("web")], "namePrefix: eu-\ncomponents: [fixes]", files)).rejects.toThrow();
});

test("after Apply, the patch is reachable from the receipt and from the workload's page", async ({
  dashboard,
  startDashboard,
  apply,
  page,
}) => {
  const manifest = deployment("web", { container: { readinessProbe: httpProbe() } });
  const ref = await apply(manifest);
  const builtProbe = async (patch: string): Promise<Json> =>
    podSpec((await kustomize([manifest], patch)).web).containers[0].readinessProbe;
  const shownPatch = (): Promise<string> => page.locator("#kustomize pre").innerText();
  await openWorkload(page, dashboard, ref);
  for (const [label, value] of Object.entries({ Timeout: "7", Period: "8" })) {
    await openForm(page, "Edit the readiness probe of app");
    await page.getByLabel(label).fill(value);
    await review(page);
    await applyChange(page);
  }
  await page.getByRole("status", { name: "Result" }).getByRole("link", { name: "Get the patch" }).click();
  expect(await builtProbe(await shownPatch())).toMatchObject({ timeoutSeconds: 3, periodSeconds: 8 });
  await expectAccessible(page);

  await page.goto(`${pagePath(ref)}/settings`);
  await page.getByRole("link", { name: "the patch for recent edits" }).click();
  expect(await builtProbe(await shownPatch())).toMatchObject({ timeoutSeconds: 7, periodSeconds: 8 });

  const restarted = await startDashboard({ args: ["-n", ref.namespace] });
  await answered(404, restarted.request(`${apiPath(ref)}/patch?edit=recent`));
  const { kustomize: patch } = await restarted.read(`${apiPath(ref)}/patch?settings=stored`);
  expect(await builtProbe(patch)).toMatchObject({ timeoutSeconds: 7, periodSeconds: 8 });
});

test("Copy gives what is shown, and says when that holds a mask", async ({ dashboard, apply, page, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await openWorkload(page, dashboard, await apply(deployment("web", { container: { readinessProbe: SECRET_PROBE } })));
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Period").fill("7");
  await review(page);
  const copy = page.getByRole("button", { name: /^Cop/ }).last();
  const clipboard = (): Promise<string> => page.evaluate(() => navigator.clipboard.readText());
  await copy.click();
  await expect(copy).toHaveText("Copied, with credentials hidden");
  expect(await clipboard()).toMatch(/^kubectl.*••••••/);
  expect(await clipboard()).not.toContain("hunter2");

  await page.getByLabel("Reveal credentials").check();
  await copy.click();
  await expect(copy).toHaveText("Copied");
  expect(await clipboard()).toContain("hunter2");
});
