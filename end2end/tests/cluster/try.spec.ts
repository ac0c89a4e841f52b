import {
  answered,
  applyButton,
  change,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  may,
  pagePath,
  readRules,
  test,
} from "../../support";

// One connection to port 8081. Any path that it does not know gets the request back as it arrived.
const ANSWER = String.raw`
read -r method path version; seen="$method $path"
while read -r line && [ "$(echo "$line" | wc -c)" -gt 2 ]; do seen="$seen
$line"; done
reply() { printf 'HTTP/1.0 %s\r\nContent-Length: %s\r\n%b\r\n%s' "$1" "$(printf %s "$2" | wc -c)" "$3" "$2"; }
case "$path" in
  /moved) reply '302 Found' '' 'Location: /missing\r\n' ;;
  /loop) reply '302 Found' '' 'Location: loop\r\n' ;;
  /away*) reply '302 Found' '' "Location: http://$(echo "$path" | cut -d= -f2):8081/missing\r\n" ;;
  /missing) reply '404 Not Found' '<script>gone</script>' ;;
  /large) reply '200 OK' "$(seq 5000)" ;;
  /slow) sleep 4 ;;
  /kubelet-only) echo "$seen" | grep -q kube-probe/1 && reply '200 OK' ok || reply '403 Forbidden' no ;;
  /readyz?verbose) reply '500 Error' "$(printf '[+]cache ok\n[-]db failed: reason withheld\nhealthz check failed')" ;;
  *) reply '200 OK' "$seen" ;;
esac`;
const SERVE = `trap exit TERM; echo ok >/tmp/readyz; echo "$ANSWER" >/tmp/answer
httpd -f -p 8080 -h /tmp & nc -ll -p 8081 -e sh /tmp/answer & wait`;

function web(probes = {}, replicas = 1) {
  const env = [
    { name: "ANSWER", value: ANSWER },
    { name: "DATABASE", value: "orders-primary" },
  ];
  const container = { command: ["sh", "-c", SERVE], env, readinessProbe: httpProbe(), ...probes };
  return deployment("web", { replicas, container });
}

const tried = (dashboard, ref, body = {}) => answered(200, dashboard.tryProbe(ref, body));
const get = (path, more = {}) => ({ httpGet: { path, port: 8081, ...more }, timeoutSeconds: 10 });
const headers = (entries) => ({ httpHeaders: Object.entries(entries).map(([name, value]) => ({ name, value })) });
const run = (...command) => ({ exec: { command }, timeoutSeconds: 10 });
const running = { pods: [{ containers: [{ runningSince: expect.any(String) }] }] };

test("drafts are judged as the kubelet would, and stay within the pod", async ({ dashboard, apply, get: read }) => {
  const ref = await apply(web({ livenessProbe: { ...get("/kubelet-only"), periodSeconds: 5 } }, 2));
  await dashboard.detail(ref, { ready: 2 });
  const [own, other] = (await read("pods")).items;
  const draft = (probe) => tried(dashboard, ref, { probe, pod: own.metadata.name });
  const tunnel = headers({ Host: "shop.example" });

  expect(await tried(dashboard, ref)).toMatchObject({
    result: "passed",
    status: 200,
    body: "ok\n",
    transport: "proxy",
    latencyMs: expect.any(Number),
  });
  for (const [transport, more] of Object.entries({ proxy: {}, "port-forward": tunnel })) {
    for (const [probe, expected] of [
      [get("/moved", more), { result: "failed", status: 404, redirects: ["/missing"] }],
      [get("/loop", more), { result: "failed", summary: expect.stringContaining("10 times") }],
      [get(`/away?to=${own.status.podIP}`, more), { result: "failed", status: 404 }],
      [get(`/away?to=${other.status.podIP}`, more), { result: "passed", status: 302, redirects: [] }],
      [get("/large", more), { result: "passed", truncated: true, body: expect.stringMatching(/^[\d\n]{9000,10240}$/) }],
      [get("/", { ...more, port: 8080, scheme: "HTTPS" }), { status: null }],
      [get("/", { ...more, port: 8000 }), { result: "failed", summary: "The connection was refused." }],
      [
        { ...get("/slow", more), timeoutSeconds: 1 },
        { result: "failed", summary: expect.stringContaining("timeout of 1 s") },
      ],
    ]) {
      expect.soft(await draft(probe), JSON.stringify(probe)).toMatchObject({ transport, ...expected });
    }
  }
  expect(await draft({ tcpSocket: { port: "http" } })).toMatchObject({
    result: "passed",
    summary: expect.stringContaining("passes even if the process hangs"),
  });
  expect(await draft({ tcpSocket: { port: 8000 } })).toMatchObject({ result: "failed" });
  expect(await draft({ grpc: { port: 8080 } })).toMatchObject({ result: "failed", transport: "port-forward" });
  expect(await draft(get("/", { port: "web" }))).toMatchObject({ result: "errored", transport: null });
  expect(await draft(get("/", { host: other.status.podIP }))).toMatchObject({
    result: "inconclusive",
    transport: null,
  });
  for (const path of ["/../log", "/%2e%2e%2flog", "/a?timeout=1"]) {
    expect((await draft(get(path))).body.split("\n")[0]).toBe(`GET ${path}`);
  }
  const echoed = (await draft(get("/", headers({ "Impersonate-User": "nobody", Host: "shop.example" })))).body;
  expect(echoed).toContain("Impersonate-User: nobody");
  expect(echoed).toContain("Host: shop.example");

  const saved = async () => (await tried(dashboard, ref, { field: "livenessProbe" })).result;
  await expect.poll(saved, "a probe that only the kubelet passes").toBe("inconclusive");

  const stranger = await apply(deployment("other", { replicas: 1 }));
  const { pods } = await dashboard.detail(stranger, running);
  await answered(404, dashboard.tryProbe(ref, { pod: pods[0].name }));
  await answered(404, dashboard.tryProbe(ref, { field: "startupProbe" }));
  await answered(422, dashboard.tryProbe(ref, { field: "preStop" }));
  const invalid = await answered(422, dashboard.tryProbe(ref, { probe: get("/", { port: "8080/../log" }) }));
  expect(invalid.error.field).toBe("probe.httpGet.port");
  expect((await dashboard.read("/api/v1/openapi.json")).paths).toHaveProperty([
    "/api/v1/workloads/{namespace}/{kind}/{name}/try",
  ]);
});

test("known faults fail here as they do for the kubelet", async ({ startDashboard, scenario }) => {
  const dashboard = await startDashboard({ args: ["--allow-exec"] });
  const faults = {
    "loopback-only": "refused",
    "needs-login": "401",
    "https-on-http": "does not speak TLS",
    "wrong-port": "refused",
    "slow-answer": "timeout of 1 s",
  };
  const refs = await Promise.all(Object.keys(faults).map(scenario));
  for (const ref of refs) {
    await dashboard.detail(ref, running);
    await expect
      .poll(() => tried(dashboard, ref))
      .toMatchObject({ result: "failed", summary: expect.stringContaining(faults[ref.name]) });
  }
  const [loopback, login] = refs;
  const credentials = headers({ Authorization: `Basic ${btoa("admin:secret")}` });
  expect(await tried(dashboard, login, { probe: get("/readyz", { port: 8080, ...credentials }) })).toMatchObject({
    result: "passed",
    transport: "port-forward",
  });
  expect(await tried(dashboard, loopback, { probe: { tcpSocket: { port: 8080 } } })).toMatchObject({
    result: "failed",
    summary: expect.stringContaining("listens only on the loopback address"),
  });
});

test("Try keeps to flags and rights, and gives away no secret", async ({
  dashboard,
  startDashboard,
  apply,
  account,
}) => {
  const ref = await apply(web({ livenessProbe: get("/", headers({ Authorization: "Bearer hunter2hunter2" })) }));
  const detail = await dashboard.detail(ref, { ready: 1 });

  const refused = await answered(403, dashboard.tryProbe(ref, { probe: run("true") }));
  expect(refused.error.message).toContain("--allow-exec");
  const withExec = await startDashboard({ args: ["--allow-exec"] });
  const exec = (...command) => tried(withExec, ref, { probe: run(...command) });
  expect(await exec("sh", "-c", "echo out; echo err >&2; exit 3")).toMatchObject({
    result: "failed",
    exitCode: 3,
    body: "out\nerr\n",
  });
  expect(await exec("no-such-command")).toMatchObject({ result: "errored" });
  expect(await exec("test", "$(DATABASE)", "=", "orders-primary")).toMatchObject({ result: "passed" });
  for (const command of [["echo", "$(DATABASE)"], ["$(DATABASE)"], ["env"]]) {
    expect(JSON.stringify(await exec(...command))).not.toContain("orders-primary");
  }

  const readOnly = await startDashboard({ args: ["--read-only", "--allow-exec"] });
  await answered(403, readOnly.tryProbe(ref, {}));
  const tryPage = `${pagePath(ref)}/try?container=app&field=readinessProbe`;
  await answered(403, readOnly.request(tryPage, { method: "POST" }));
  expect((await readOnly.request(pagePath(ref))).text).not.toContain("/try?");

  const editor = await startDashboard(await account({ rules: [...readRules(), may(["patch"], "deployments")] }));
  expect((await answered(403, editor.tryProbe(ref, {}))).error.message).toContain("pods/proxy");
  const breaking = [change(detail, "readinessProbe", get("/missing"))];
  const warnings = async (by) => (await answered(200, by.edit(ref, breaking, { dryRun: true }))).warnings.join();
  await expect.poll(() => warnings(dashboard)).toContain("fails on the live pod");
  expect(await warnings(editor)).not.toContain("live pod");

  const rules = [...readRules(), may(["get"], "pods/proxy"), may(["get", "create"], "pods/portforward")];
  const user = await account({ rules });
  const viewer = await startDashboard(user);
  expect((await viewer.request(pagePath(ref))).text).toContain("/try?");
  const saved = await tried(viewer, ref, { field: "livenessProbe" });
  expect(saved).toMatchObject({ result: "passed", body: expect.stringContaining("Authorization") });
  expect(JSON.stringify(saved)).not.toContain("hunter2");
  const proxied = await tried(viewer, ref, { probe: get("/") });
  expect(proxied).toMatchObject({ transport: "proxy", body: expect.stringContaining("kube-probe/") });
  expect(proxied.body).not.toMatch(/authorization/i);
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with wasm" : "without wasm", () => {
    test.use({ javaScriptEnabled });

    test("a probe is tried from its card, and a draft from the editor", async ({ page, dashboard, apply }) => {
      const ref = await apply(web({}, 2));
      const { pods } = await dashboard.detail(ref, { ready: 2 });
      const result = page.getByRole("region", { name: "Result of Try" });
      await page.goto(pagePath(ref));
      await page.getByRole("button", { name: "Try the readiness probe of app" }).click();
      await expect(result).toContainText("passed It answered 200.");
      await result.getByLabel("Pod").selectOption(pods[1].name);
      await Promise.all([page.waitForEvent("load"), result.getByRole("button", { name: "Try again" }).click()]);
      await expect(result.getByLabel("Pod")).toHaveValue(pods[1].name);
      if (javaScriptEnabled) await expectAccessible(page);

      await page.goto(`${pagePath(ref)}/edit?container=app&field=readinessProbe`);
      const path = page.locator("[name=path]");
      await path.fill("/readyz?verbose");
      await page.locator("[name=port]").fill("8081");
      await page.getByRole("button", { name: "Try on a pod" }).click();
      await expect(result.getByRole("listitem")).toHaveText(["ok cache", "failed db reason withheld"]);
      await expect(path).toHaveValue("/readyz?verbose");
      if (javaScriptEnabled) await expectAccessible(page);

      await path.fill("/missing");
      if (javaScriptEnabled) {
        await expect(result.getByText("The draft has changed")).toBeVisible();
        await expect(result.getByRole("status")).toBeHidden();
      }
      await result.getByRole("button", { name: "Try again" }).click();
      await expect(result).toContainText("<script>gone</script>");
      await page.getByRole("button", { name: "Review change" }).click();
      await expect(applyButton(page)).toBeVisible();
      // A review waits only some seconds for the pod, which a busy machine can miss. A reload tries the pod again.
      const warning = page.getByText(/readiness probe of app fails on the live pod .* 404/);
      await expect(async () => {
        if (await warning.isHidden()) await page.reload();
        expect(await warning.isVisible()).toBe(true);
      }).toPass({ timeout: 60_000 });
    });
  });
}
