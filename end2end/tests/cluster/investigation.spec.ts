import {
  answered,
  apiPath,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  may,
  pagePath,
  readRules,
  test,
} from "../../support";
import { applyButton } from "../../support/pages";
import { Process } from "../../support/process";
import { scenarioAnswer, scenarioManifest } from "../../support/scenarios";
import { clusterFile } from "../../support/settings";

const PATIENT = { timeout: 300_000, intervals: [2000] };

/** Investigates until the expected cause leads, and returns its diagnosis. No wrong cause may be confirmed on the way. */
async function expectCause(dashboard, ref, { investigated, earlier }) {
  let found;
  const leading = async () => {
    const { json: detail } = await dashboard.request(apiPath(ref));
    if (!detail.diagnoses?.length) return `${ref.name} does not fail yet`;
    found = await answered(200, dashboard.investigate(ref));
    const confirmed = [...detail.diagnoses, ...found.diagnoses].filter((it) => it.certainty === "confirmed");
    for (const { cause } of confirmed) expect.soft([investigated, earlier], ref.name).toContain(cause);
    return `${ref.name}: ${found.diagnoses[0]?.cause}`;
  };
  await expect.poll(leading, PATIENT).toBe(`${ref.name}: ${investigated}`);
  return found.diagnoses[0];
}

async function expectFixWorks(dashboard, kubectl, ref, { cure, pod }, outcome) {
  expect(cure, `the fix of ${ref.name}`).not.toBeNull();
  await answered(200, dashboard.edit(ref, cure.changes));
  // A StatefulSet does not replace a pod that is not ready.
  if (ref.kind === "statefulset") await kubectl("delete", "pod", pod);
  const pods = (container) => [{ outdated: false, containers: [{ restarts: 0, ...container }] }];
  if (outcome === "heals") {
    await dashboard.detail(ref, { pods: pods({ ready: true }), diagnoses: [] }, 150_000);
    return;
  }
  // The dependency is still down, for longer than the old liveness probe allowed.
  const failures = async () =>
    (await dashboard.detail(ref, { pods: pods({}) })).pods[0].containers[0].probes.readiness.failed ?? 0;
  await expect.poll(failures, PATIENT).toBeGreaterThan(8);
}

// The replays hold the causes of all scenarios. Only a kubelet can show that a fix works, so here is one of each kind.
const FIXES = {
  "another port": "admin-port",
  "another scheme": "https-redirect",
  "another handler": "grpc-on-http",
  "a liveness probe that needs no dependency": "shared-dependency",
  "more time to start": "admin-opens-first",
};

test("each kind of fix that an investigation finds mends its pod @own-cluster", async ({
  startDashboard,
  namespace,
  apply,
  kubectl,
}) => {
  test.setTimeout(480_000);
  const dashboard = await startDashboard({ args: ["-n", namespace] });
  const checks = Object.entries(FIXES).map(([fix, name]) =>
    test.step(fix, async () => {
      const [answer, manifest] = [scenarioAnswer(name), scenarioManifest(name)];
      await apply(manifest);
      const ref = { namespace, kind: manifest.kind.toLowerCase(), name };
      await expectFixWorks(dashboard, kubectl, ref, await expectCause(dashboard, ref, answer), answer.fix);
    }),
  );
  const failures = (await Promise.allSettled(checks)).filter((it) => it.status === "rejected");
  expect(failures.map((it) => it.reason.message)).toEqual([]);
});

/** It is killed after about 6 s, for a path that does not exist. */
function crashLoop() {
  const command = [
    "sh",
    "-c",
    "trap exit TERM; echo serving on 8080; echo fine >/tmp/health; httpd -f -p 8080 -h /tmp & wait",
  ];
  const probes = {
    livenessProbe: httpProbe("/healthz", "http", { failureThreshold: 8 }),
    readinessProbe: httpProbe("/healthz"),
  };
  return deployment("web", { replicas: 1, container: { command, ...probes } });
}

const backingOff = { pods: [{ containers: [{ waiting: "CrashLoopBackOff" }] }], diagnoses: [{ cause: "bad-status" }] };

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("the page waits for the next start, can be cancelled, and leads to a verified fix", async ({
    page,
    dashboard,
    apply,
  }) => {
    const ref = await apply(crashLoop());
    await dashboard.detail(ref, backingOff);
    await page.goto(pagePath(ref));
    await page.getByRole("button", { name: "Investigate" }).click();
    await expect(page.getByText("Waiting for container app to start again.")).toBeVisible();
    await page.getByRole("link", { name: "Cancel" }).click();
    await expect(page.getByRole("region", { name: "Starts and exits" }).getByRole("img")).toHaveAccessibleName(
      /Killed by the liveness probe/,
    );

    await page.getByRole("button", { name: "Investigate" }).click();
    const diagnoses = page.locator("#investigation").getByRole("region", { name: "Diagnoses" });
    await expect(diagnoses).toContainText(/uses the wrong path.*confirmed.*verified on web-/s, { timeout: 90_000 });
    await expect(page.getByRole("link", { name: "Cancel" })).toBeHidden();
    await expect(page.getByRole("region", { name: "Checks" })).toContainText(/curl -i http:\S+:8080\/health.*fine/s);
    await expect(page.getByRole("region", { name: "Log of app" })).toContainText("serving on 8080");
    await page.getByRole("button", { name: "Review fix" }).click();
    await expect(applyButton(page)).toBeVisible();
    await page.goBack();
    await expect(diagnoses).toContainText("uses the wrong path");
    await page.getByRole("button", { name: "Review fix" }).click();
    await applyButton(page).click();

    const detail = await dashboard.detail(ref, {
      health: "healthy",
      lives: [{ deleted: null }, { deleted: expect.any(String) }],
    });
    expect(detail.timeline.map((moment) => moment.kind)).toContain("kill");
  });
});

test("the terminal and a colleague get the same result, and whoever may not reach the pod gets no conclusion", async ({
  page,
  dashboard,
  startDashboard,
  apply,
  account,
  namespace,
}) => {
  const ref = await apply(deployment("web", { replicas: 1, container: { readinessProbe: httpProbe("/ready") } }));
  const { diagnoses } = await dashboard.detail(ref, { diagnoses: [{ cause: "bad-status" }] }, 100_000);
  const explain = new Process(["explain", "web", "-n", namespace, "--investigate"], {
    KUBECONFIG: clusterFile("kubeconfig"),
  });
  expect(await explain.exited).toBe(0);
  expect(explain.stdout).toMatch(
    /wrong path \(confirmed\)[^]*Fix: .*\/readyz.*verified on a live pod[^]*Checks\n {2}curl /,
  );

  const reader = await account({ rules: [...readRules("pods/log"), may(["get"], "pods")] });
  for (const [launch, reason] of [
    [{ kubeconfig: reader.kubeconfig, args: ["-n", namespace] }, "pods/proxy"],
    [{ args: ["--read-only", "-n", namespace] }, "read-only"],
  ] as const) {
    const limited = await startDashboard({ ...launch, args: [...launch.args] });
    const found = await answered(200, limited.investigate(ref));
    const summary = expect.stringMatching(new RegExp(`^Could not check.*${reason}`));
    expect(found).toMatchObject({
      checks: [{ command: null, summary }],
      diagnoses: [{ title: diagnoses[0].title, cure: null }],
    });
    expect(found.logs[0].text === null).toBe(reason === "pods/proxy");
  }

  await page.goto(`${pagePath(ref)}/investigation`);
  await page.getByRole("button", { name: "Investigate" }).click();
  await expect(page.getByRole("region", { name: "Checks" })).toBeVisible();
  await expectAccessible(page);

  // The result is kept, so a colleague who opens the workload gets the verified fix.
  await page.goto(pagePath(ref));
  await expect(page.getByRole("region", { name: "Diagnoses" })).toContainText(/verified on web-/);
  expect((await dashboard.request(`${apiPath(ref)}/patch?cause=bad-status`)).text).toContain("/readyz");
});

test("a server that stops in the middle of the checks is checked again at its next start", async ({
  dashboard,
  apply,
}) => {
  // In its first life, the server exits when it is asked for a path that should not exist.
  const script = `
    read -r _ path _
    case $path in /livez | /readyz) status=200 ;; *) status=404 ;; esac
    while read -r line && [ \${#line} -gt 1 ]; do :; done
    if [ "$path" = /probescope-no-such-path ] && mkdir /state/stopped 2>/dev/null; then killall nc; fi
    printf 'HTTP/1.1 %s Status\\r\\nContent-Length: 0\\r\\nConnection: close\\r\\n\\r\\n' $status`;
  const ref = await apply(
    deployment("web", {
      replicas: 1,
      pod: { volumes: [{ name: "state", emptyDir: {} }] },
      container: {
        command: ["sh", "-c", 'trap exit TERM; nc -ll -p 8080 -e sh -c "$SCRIPT" & wait; sleep 3'],
        env: [{ name: "SCRIPT", value: script }],
        volumeMounts: [{ name: "state", mountPath: "/state" }],
        readinessProbe: httpProbe("/wrong"),
        livenessProbe: httpProbe("/wrong", "http", { initialDelaySeconds: 600 }),
      },
    }),
  );
  await dashboard.detail(ref, { diagnoses: [{ cause: "bad-status" }] }, 90_000);
  const { checks, diagnoses } = await answered(200, dashboard.investigate(ref));
  expect(JSON.stringify(checks)).toContain("whether the server still runs");
  expect(diagnoses[0].cure).toMatchObject({
    verified: true,
    summary: "Use the path `/readyz` for the readiness probe. Use the path `/livez` for the liveness probe.",
  });
});
