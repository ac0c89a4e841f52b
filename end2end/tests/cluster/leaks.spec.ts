// Nothing leaks, nothing fails open, and no page claims what is false.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { apiPath, deployment, expect, httpProbe, live, may, pagePath, readRules, type Json } from "../../support";
import { Balancer } from "../../support/balancer";
import { logIn } from "../../support/identity-provider";
import { BEHIND_PROXY, Person, role } from "../../support/people";
import { expectSignedIn, test } from "../../support/sign-in";

const NOBODY = 65534;

test("no env value reaches a page, the API or a snapshot through what a runtime or a probe says", async ({
  dashboard,
  apply,
  namespace,
}) => {
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" }, stringData: { pw: "violet-anchor-77" } };
  const env = [
    { name: "PLAIN", value: "tulip-harbour-42" },
    { name: "HIDDEN", valueFrom: { secretKeyRef: { name: "db", key: "pw" } } },
  ];
  const probing = (...command: string[]): Json => ({ readinessProbe: { exec: { command }, periodSeconds: 1 } });
  const cases: [string, Json, RegExp][] = [
    ["not-found", probing("redis-cli ping $(PLAIN)"), /exec: ••••••: executable file not found/],
    ["no-file", probing("/opt/$(PLAIN)"), /exec: ••••••: no such file/],
    ["echoes", probing("sh", "-c", "echo cannot reach $PLAIN; false"), /cannot reach ••••••/],
    ["start", { command: ["serve $(HIDDEN)"] }, /exec: ••••••: executable file not found/],
  ];
  await apply(secret, ...cases.map(([name, more]) => deployment(name, { replicas: 1, container: { env, ...more } })));
  for (const [name, , said] of cases) {
    const ref = { namespace, kind: "deployment", name };
    const text = async (path: string): Promise<string> => (await dashboard.request(path)).text;
    await expect.poll(() => text(apiPath(ref)), { timeout: 90_000 }).toMatch(said);
    for (const path of [
      apiPath(ref),
      pagePath(ref),
      `/?namespace=${namespace}`,
      `/api/v1/snapshot?namespace=${namespace}`,
    ]) {
      expect(await text(path), `${name}: ${path}`).not.toMatch(/tulip|violet/);
    }
  }
});

test("another OS user is refused with the reason, unless --auth none or the demo says otherwise @own-cluster", async ({
  dashboard,
  startDashboard,
}) => {
  const asNobody = async (url: string): Promise<string> => {
    const options = { uid: NOBODY, gid: NOBODY, cwd: "/" };
    const args = ["--silent", "--noproxy", "*", "--write-out", " %{http_code}", url];
    return (await promisify(execFile)("curl", args, options)).stdout;
  };
  for (const path of ["/", "/api/v1/workloads", "/live/fleet", "/metrics"]) {
    const reply = await asNobody(dashboard.url + path);
    expect(reply).toMatch(/another OS user \(uid 65534\).*--auth none.* 403$/s);
    expect(reply).not.toContain("scenarios");
  }
  expect(await asNobody(`${dashboard.url}/readyz`)).toMatch(/ 200$/);
  for (const launch of [{ args: ["--auth", "none", "-n", "default"] }, { kubeconfig: null }]) {
    expect(await asNobody(`${(await startDashboard(launch)).url}/api/v1/status`)).toMatch(/ 200$/);
  }
});

test("a limit on a group holds with or without the group prefix", async ({ startDashboard, apply, namespace }) => {
  const editing = [...readRules(), may(["patch"], "deployments")];
  const ref = await apply(deployment("web"), ...role({ kind: "Group", name: "oidc:staff" }, editing));
  for (const prefix of ["", "oidc:"]) {
    const limits = ["--read-only-group", `${prefix}auditors`, "--impersonate-group", `${prefix}staff`];
    const dashboard = await startDashboard({
      args: [...BEHIND_PROXY, "--group-prefix", "oidc:", ...limits, "-n", namespace],
    });
    const changes = [{ field: "terminationGracePeriodSeconds", from: 5, to: 6 }];
    const edit = async (groups: string[]): Promise<number> =>
      (await dashboard.edit(ref, changes, { dryRun: true, headers: new Person("user", groups).headers })).status;
    expect([await edit(["staff"]), await edit(["staff", "auditors"])], prefix).toEqual([200, 403]);
  }
});

test("a sign-out ends the updates of that browser's other tabs, on any replica", async ({
  page,
  context,
  oidcSite,
  browserProblems,
}) => {
  browserProblems.allow(/net::ERR_/);
  browserProblems.allowStatus(401);
  const site = await oidcSite({ args: ["-n", "default"], users: { ana: { groups: [] } } });
  const replica = await site.startReplica();
  await page.goto(site.url);
  await logIn(page, "ana");
  await expectSignedIn(page, "ana");
  const cookie = (await context.cookies(site.url)).map(({ name, value }) => `${name}=${value}`).join("; ");
  const stream = await fetch(`${replica.url}/live/fleet`, { headers: { cookie } });
  const otherTab = await context.newPage();
  await otherTab.goto(site.url);
  await live(otherTab);
  await page.getByRole("button", { name: "Sign out" }).click();
  expect(await stream.text(), "a stream that has ended").toContain("data:");
  await expect(otherTab.locator(".disconnected")).toContainText("Your session has ended");

  // A sign-out at another replica shows here only as a cookie that has gone.
  await page.goto(site.url);
  await live(otherTab);
  await context.clearCookies({ domain: "probes.localhost" });
  await expect(otherTab.locator(".disconnected")).toContainText("Your session has ended");
});

test("a snapshot of a filtered report keeps to that report's scope", async ({ dashboard, apply, namespace, page }) => {
  await dashboard.detail(await apply(deployment("web"), deployment("api")));
  await dashboard.detail({ namespace, kind: "deployment", name: "api" });
  for (const [filter, expected] of Object.entries({ "": ["api", "web"], "&q=web": ["web"] })) {
    await page.goto(`/report?namespace=${namespace}${filter}`);
    const url = await page.getByRole("link", { name: "Save a snapshot" }).getAttribute("href");
    const { text, json } = await dashboard.request(url ?? "");
    expect(text).not.toContain("scenarios");
    const saved = json.items.filter((it: Json) => it.kind === "Deployment").map((it: Json) => it.metadata.name);
    expect([saved, json.namespaces]).toEqual([expected, [namespace]]);
  }
});

test("a heartbeat keeps a quiet page live, and one whose connection dies in silence says so", async ({
  startDashboard,
  apply,
  namespace,
  page,
  browserProblems,
}) => {
  const dashboard = await startDashboard({ args: ["-n", namespace, "--allow-host", "probes.localhost"] });
  const front = new Balancer();
  await front.loopback.listen();
  front.sendTo(dashboard.url);
  browserProblems.allow(new RegExp(`^other origin: ${front.url}/|net::ERR_`));
  // The page's timers run as usual, but its clock moves only here.
  let now = Date.now();
  const advance = (seconds: number): Promise<void> => page.clock.setFixedTime((now += seconds * 1000));
  await advance(0);
  const browser = await page.context().newCDPSession(page);
  await browser.send("Network.enable");
  const messages: string[] = [];
  browser.on("Network.eventSourceMessageReceived", ({ eventName }) => messages.push(eventName));
  await page.goto(front.url);
  await live(page);

  // That closes the connections which loaded the page, so the browser has no other dead one to try.
  const connection = page.locator(".connection");
  front.loopback.hangUp();
  await expect(connection).toHaveText("not live");
  await expect(connection).toHaveText("live");
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await advance(30);
  messages.length = 0;
  await expect.poll(() => messages).toContain("heartbeat");
  front.fallSilent();
  await advance(30);
  await page.clock.runFor(2_000);
  expect([await connection.innerText(), requests]).toEqual(["live", []]);

  await advance(5);
  await expect(connection).toHaveText("not live");
  await apply(deployment("later"));
  front.recover();
  await advance(12);
  await expect(page.getByRole("link", { name: "later" })).toBeVisible();
  await expect(connection).toHaveText("live");
  front.loopback.close();
});

test("a page of one moment gives its time, and does not say that it is live", async ({ page }) => {
  await page.goto("/report?namespace=default");
  await live(page);
  const [, time] = /^as of (\d\d:\d\d):\d\d UTC$/.exec(await page.locator(".connection").innerText()) ?? [];
  await expect(page.locator(".provenance")).toContainText(`T${time.slice(0, 2)}:`);
});

test("a log that is too large keeps its newest lines, without colour codes", async ({ dashboard, apply, page }) => {
  const script = `line=$(printf '%03000d' 0); for n in $(seq 900); do echo "$n $line"; done
    printf '\\033[31mfailed to refresh token: connection refused\\033[0m\\n'; echo ok >/tmp/readyz; httpd -f -p 8080 -h /tmp`;
  const app = { command: ["sh", "-c", script], readinessProbe: httpProbe() };
  const ref = await apply(deployment("chatty", { replicas: 1, container: app }));
  const [pod] = (await dashboard.detail(ref, { ready: 1 })).pods;
  const query = `/logs?pod=${pod.name}&container=app`;
  const { text, truncated } = await dashboard.read(apiPath(ref) + query);
  const lines = text.trimEnd().split("\n");
  expect([truncated, lines.at(-1)]).toEqual([true, "failed to refresh token: connection refused"]);
  expect(lines[0]).toMatch(/^2\d\d 0{3000}$/);
  await page.goto(pagePath(ref) + query);
  await expect(page.locator("main > .callout")).toContainText("older ones were left out");
});
