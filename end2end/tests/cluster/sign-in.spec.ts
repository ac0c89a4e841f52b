// Signing in through Chromium, with a real provider and a real oauth2-proxy.
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import {
  applyButton,
  applyChange,
  deployment,
  expect,
  expectAccessible,
  httpProbe,
  live,
  openTab,
  pagePath,
  podSpec,
  review,
  withoutReload,
} from "../../support";
import { CLIENT, logIn } from "../../support/identity-provider";
import { expectSignedIn, forgetSignIn, proxyRoutesOfManual, signInBeside, statusOf, test } from "../../support/sign-in";

const RBAC = "rbac.authorization.k8s.io";
const WEB = deployment("web", { container: { readinessProbe: httpProbe() } });
const EDITOR = "/edit?container=app&field=readinessProbe";
const CUT_OFF = /net::ERR_/;
const AT_DASHBOARD = { domain: "probes.localhost" };

/** Lets a group do anything in the test's namespace. */
const grant = (group) => [
  {
    apiVersion: `${RBAC}/v1`,
    kind: "Role",
    metadata: { name: "all" },
    rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["*"] }],
  },
  {
    apiVersion: `${RBAC}/v1`,
    kind: "RoleBinding",
    metadata: { name: "all" },
    roleRef: { apiGroup: RBAC, kind: "Role", name: "all" },
    subjects: [{ kind: "Group", name: group }],
  },
];

const heading = (page, name) => page.getByRole("heading", { name });
const storedProbe = async (get) => podSpec(await get("deployment", "web")).containers[0].readinessProbe;
const ownCookies = async (context) => (await context.cookies()).filter(({ name }) => name.includes("probescope"));
const endSession = (context) => context.clearCookies(AT_DASHBOARD);

test("a deep link under a base path survives a sign-in that one replica begins and another ends, until sign-out", async ({
  page,
  context,
  oidcSite,
  apply,
  namespace,
  browserProblems,
}) => {
  browserProblems.allow(CUT_OFF);
  const ref = await apply(WEB, ...grant("sso:dev"));
  const args = ["-n", namespace, "--user-prefix", "sso:", "--group-prefix", "sso:"];
  const site = await oidcSite({ basePath: "/probes", args, users: { ana: { groups: "dev" } }, userinfoOnly: true });
  const first = await site.startReplica();
  const links = [`${site.url}${pagePath(ref)}?start=45`, `${site.url}/report?namespace=${namespace}`];
  const otherTab = await context.newPage();
  await page.goto(links[0]);
  await otherTab.goto(links[1]);

  await first.stop();
  const second = await site.startReplica();
  for (const [index, tab] of [page, otherTab].entries()) {
    await logIn(tab, "ana");
    await expect(tab).toHaveURL(links[index]);
    await expectSignedIn(tab, "sso:ana@example.test");
  }
  await otherTab.close();
  await expect(page.getByRole("slider")).toHaveValue("45");
  await openTab(page, "Settings");
  await expect(page.getByRole("link", { name: "Edit the readiness probe of app" })).toBeVisible();
  const cookies = await ownCookies(context);
  expect(cookies).toMatchObject([{ path: "/probes", httpOnly: true, sameSite: "Lax", secure: false }]);
  expect(Buffer.from(cookies[0].value, "base64").toString() + second.log).not.toContain(CLIENT.secret);

  const stillSamePage = await withoutReload(page);
  await second.stop();
  await expect(page.getByRole("alert")).toContainText("probescope is not answering");
  await site.startReplica();
  await live(page);
  await stillSamePage();

  // Sign out ends the page's stream, which may try to reconnect before the next page has loaded.
  browserProblems.allowStatus(401);
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(heading(page, "You are signed out")).toBeVisible();
  await expect(page).toHaveURL(`${site.url}/auth/signed-out`);
  expect(await ownCookies(context)).toEqual([]);
  await expectAccessible(page);

  for (const then of ["//127.0.0.1:1/../../x", "/../x", "http://127.0.0.1:1/"]) {
    await page.goto(`${site.url}/auth/sign-in?${new URLSearchParams({ then })}`);
    expect(page.url().startsWith(`${site.url}/`), `${then} led to ${page.url()}`).toBe(true);
  }
  browserProblems.allowStatus(404);
});

test("an editor whose session expires says so, and keeps what was typed through a new sign-in", async ({
  page,
  context,
  oidcSite,
  apply,
  get,
  namespace,
  browserProblems,
}) => {
  browserProblems.allow(CUT_OFF);
  browserProblems.allowStatus(401);
  const ref = await apply(WEB, ...grant("dev"));
  const site = await oidcSite({ args: ["-n", namespace], users: { ana: { groups: ["dev"] } } });
  await site.startReplica({ PROBESCOPE_SESSION_LIFETIME: "8s" });
  await page.goto(site.url + pagePath(ref) + EDITOR);
  await logIn(page, "ana");
  await expectSignedIn(page, "ana");
  // The browser is made to keep it, so that only the time inside it can end the session.
  await context.addCookies((await ownCookies(context)).map((cookie) => ({ ...cookie, expires: -1 })));
  await page.getByLabel("Path", { exact: true }).fill("/typed");
  await expect(page.locator(".disconnected")).toContainText("Your session has ended");
  expect(await statusOf(page, "/api/v1/workloads")).toBe(401);

  await site.startReplica();
  await signInBeside(page);
  await live(page);
  await expect(page.locator(".disconnected")).toBeHidden();
  await expect(page.getByLabel("Path", { exact: true })).toHaveValue("/typed");

  await endSession(context);
  await page.getByRole("button", { name: "Review change" }).click();
  await expect(heading(page, "Sign in to continue")).toBeVisible();
  await expectAccessible(page);
  await signInBeside(page);
  await page.getByRole("button", { name: "Continue with my draft" }).click();
  await applyChange(page);
  expect((await storedProbe(get)).httpGet.path).toBe("/typed");
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("a large draft outlives its session and its replica, and an Apply must be confirmed again", async ({
    page,
    context,
    oidcSite,
    apply,
    get,
    namespace,
    browserProblems,
  }) => {
    browserProblems.allowStatus(401);
    const command = ["sh", "-c", `echo "<é>" &amp; '\n</form>${"x".repeat(100_000)}`];
    const ref = await apply(
      deployment("web", { container: { readinessProbe: { exec: { command } } } }),
      ...grant("dev"),
    );
    const site = await oidcSite({ basePath: "/p", args: ["-n", namespace], users: { ana: { groups: ["dev"] } } });
    const first = await site.startReplica();
    await page.goto(site.url + pagePath(ref) + EDITOR);
    await logIn(page, "ana");
    await page.getByLabel(/^Period/).fill("17");
    await review(page);

    await context.clearCookies();
    await applyButton(page).click();
    // Too early, which costs nothing.
    await page.getByRole("button", { name: "Continue with my draft" }).click();
    await expect(heading(page, "Sign in to continue")).toBeVisible();
    await first.stop();
    const second = await site.startReplica();
    await signInBeside(page, (tab) => logIn(tab, "ana"));
    await page.getByRole("button", { name: "Continue with my draft" }).click();
    await expect(heading(page, "Review the change")).toBeVisible();
    expect((await get("deployment", "web")).metadata.generation).toBe(1);
    await applyChange(page);
    expect(await storedProbe(get)).toMatchObject({ periodSeconds: 17, exec: { command } });

    const atLimit = "y".repeat((4 << 20) - "changes=".length);
    const kept = await second.submit(pagePath(ref), { changes: atLimit });
    expect([kept.status, kept.text.includes(`value="${atLimit}"`)]).toEqual([401, true]);
    const foreign = await second.submit(pagePath(ref), { changes: "planted" }, { origin: "https://other.test" });
    expect([foreign.status, foreign.text.includes("planted")]).toEqual([403, false]);

    // A redirect from a form to the provider would break the content security policy.
    await page.goto(site.url);
    await endSession(context);
    await page.getByRole("searchbox").fill("web");
    await page.getByRole("searchbox").press("Enter");
    await expect(page).toHaveURL(/q=web/);
    await expectSignedIn(page, "ana");
  });
});

test("a provider that closes its idle connections fails no sign-in", async ({ page, oidcSite, namespace }) => {
  const site = await oidcSite({ args: ["-n", namespace] });
  site.provider.dropsUsedConnections = true;
  await site.startReplica();
  await page.goto(site.url);
  await logIn(page, "ana");
  await expectSignedIn(page, "ana");
  await forgetSignIn(page, AT_DASHBOARD);
  await page.goto(site.url);
  await expectSignedIn(page, "ana");
});

test("a changed or foreign cookie, a wrong state and a wrong nonce give no session", async ({
  page,
  context,
  oidcSite,
  browserProblems,
}) => {
  browserProblems.allowStatus(400, 502);
  const site = await oidcSite({ args: ["-n", "default"] });
  const foreign = await site.startReplica({ PROBESCOPE_COOKIE_KEY: "another key, which is long enough" });
  const own = await site.startReplica();
  await page.goto(`${site.url}/auth/signed-in`);
  await logIn(page, "ana");
  await expect(heading(page, "You are signed in")).toBeVisible();
  const [{ name, value }] = await ownCookies(context);
  const status = async (replica, value, path = "/api/v1/status") =>
    (await replica.request(path, { headers: { cookie: `${name}=${value}`, "x-forwarded-user": "ana" } })).status;
  const changed = value.slice(0, 20) + (value[20] === "A" ? "B" : "A") + value.slice(21);
  expect(await status(own, value)).toBe(200);
  expect([await status(own, changed), await status(own, value.slice(0, -4)), await status(foreign, value)]).toEqual([
    401, 401, 401,
  ]);
  for (const path of ["/live/status", "/live/fleet", "/workloads/a/deployment/b/live", "/metrics", "/api/none"]) {
    expect(await status(own, "", path), path).toBe(401);
  }
  expect(await status(own, "", "/workloads/a/deployment/live")).toBe(303);

  /** Begins a sign-in in this browser, and opens the provider's address with one parameter changed. */
  const signInWith = async (parameter, value) => {
    await forgetSignIn(page, AT_DASHBOARD);
    const { headers } = await own.request("/auth/sign-in");
    const [, name, sealed] = /^(.*?)=(.*?);/.exec(headers["set-cookie"]![0])!;
    await context.addCookies([{ name, value: sealed, url: site.url }]);
    const url = new URL(headers.location!);
    url.searchParams.set(parameter, value);
    await page.goto(url.href);
    return (await ownCookies(context)).some(({ name }) => name.includes("session"));
  };
  expect(await signInWith("ui_locales", "en")).toBe(true);
  expect(await signInWith("state", "another")).toBe(false);
  await expect(page.locator("main")).toContainText("begun in another browser");
  expect(await signInWith("nonce", "another")).toBe(false);
  await expect.poll(() => own.log).toContain("nonce mismatch");
  expect(await signInWith("code_challenge", "A".repeat(43))).toBe(false);
  await expect.poll(() => own.log).toContain("invalid_grant");
});

test("claims decide who gets in, and as whom", async ({
  page,
  context,
  oidcSite,
  apply,
  namespace,
  browserProblems,
}) => {
  browserProblems.allowStatus(403);
  const random = (count) => Array.from({ length: count }, () => randomUUID());
  const ref = await apply(WEB, ...grant("zz-last"));
  const users = {
    root: { email: "system:admin" },
    unverified: { email_verified: false },
    nameless: { email: undefined },
    crowded: { groups: random(900) },
    master: { groups: ["system:masters"] },
    many: { groups: [...random(300), "zz-last"] },
  };
  const site = await oidcSite({ args: ["-n", namespace], users });
  await site.startReplica();
  const signIn = async (login) => {
    await forgetSignIn(page);
    await page.goto(site.url + pagePath(ref));
    await logIn(page, login);
  };
  for (const [login, reason] of [
    ["root", "starts with system: cannot sign in"],
    ["unverified", "has not verified"],
    ["nameless", "no email claim"],
    ["crowded", "Your 900 groups are more than"],
    ["", "did not sign you in: access_denied"],
  ]) {
    await signIn(login);
    await expect(page.locator("main")).toContainText(reason);
    expect(await ownCookies(context), login).toEqual([]);
  }
  await signIn("master");
  await expectSignedIn(page, "master");
  expect(await statusOf(page, `/api/v1${pagePath(ref)}`)).toBe(403);
  await signIn("many");
  await expect(page.getByRole("link", { name: "Edit the readiness probe of app" })).toBeVisible();
  expect((await ownCookies(context)).length).toBeGreaterThan(1);
});

test.describe("over https", () => {
  test.use({ ignoreHTTPSErrors: true });

  test("a provider with a private CA may be down at the start, and may change its key", async ({
    page,
    context,
    oidcSite,
    browserProblems,
  }, info) => {
    browserProblems.allowStatus(502);
    const site = await oidcSite({ https: true, args: ["-n", "default", "--oidc-user-claim", "preferred_username"] });
    const stranger = await site.startReplica();
    await page.goto(`${site.url}/auth/signed-in`);
    await expect(heading(page, "Sign-in failed")).toBeVisible();
    await expect.poll(() => stranger.log).toContain("UnknownIssuer");

    site.provider.down = true;
    writeFileSync(info.outputPath("secret"), `${CLIENT.secret}\n`);
    await site.startReplica({
      PROBESCOPE_OIDC_CA_FILE: site.caFile,
      PROBESCOPE_OIDC_CLIENT_SECRET: "",
      PROBESCOPE_OIDC_CLIENT_SECRET_FILE: info.outputPath("secret"),
    });
    await page.reload();
    await expect(page.locator("main")).toContainText("The identity provider did not answer");
    site.provider.down = false;
    await page.getByRole("link", { name: "Try again" }).click();
    await logIn(page, "ana");
    await expect(heading(page, "You are signed in")).toBeVisible();
    expect(await ownCookies(context)).toMatchObject([{ name: "__Host-probescope-session-0", secure: true }]);

    site.provider.rotateKey();
    await forgetSignIn(page);
    await page.goto(site.url);
    await logIn(page, "bo");
    await expect(page.locator(".visitor")).toHaveText(/^Signed in as bo\s*Sign out$/);
  });
});

test("behind oauth2-proxy a user keeps a deep link and a draft, cannot name themselves, and signs out", async ({
  page,
  context,
  proxySite,
  apply,
  get,
  namespace,
  browserProblems,
}) => {
  browserProblems.allowStatus(401, 403);
  const ref = await apply(WEB, ...grant("dev"));
  const site = await proxySite({
    users: { ana: { groups: ["other", "dev"] } },
    args: ["-n", namespace, "--sign-out-url", "/oauth2/sign_out?rd=/auth/signed-out"],
    proxyArgs: ["--prefer-email-to-user", ...proxyRoutesOfManual()],
  });
  const link = site.url + pagePath(ref) + EDITOR;
  await page.goto(link);
  await logIn(page, "ana");
  await expect(page).toHaveURL(link);
  await expectSignedIn(page, "ana@example.test");
  await live(page);
  await page.getByLabel("Path", { exact: true }).fill("/typed");

  const headers = { "x-forwarded-user": "ana@example.test", "x-forwarded-groups": "dev" };
  const postNamingAna = (path) =>
    page.evaluate(async (call) => (await fetch(call.path, { method: "POST", headers: call.headers })).status, {
      path,
      headers,
    });
  await endSession(context);
  expect(await postNamingAna(pagePath(ref))).toBe(401);
  expect(await postNamingAna(`/api/v1${pagePath(ref)}/edits`)).toBe(401);
  expect(await statusOf(page, `${pagePath(ref)}/timing/live`)).toBe(401);
  await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
  await expect(page.locator(".disconnected")).toContainText("Your session has ended");
  await page.getByRole("button", { name: "Review change" }).click();
  await expect(heading(page, "Sign in to continue")).toBeVisible();
  await signInBeside(page);
  await page.getByRole("button", { name: "Continue with my draft" }).click();
  await applyChange(page);
  expect((await storedProbe(get)).httpGet.path).toBe("/typed");

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(heading(page, "You are signed out")).toBeVisible();
  expect(await statusOf(page, "/api/v1/status")).toBe(401);

  await forgetSignIn(page);
  await page.goto(site.url);
  await logIn(page, "bo");
  await expectSignedIn(page, "bo@example.test");
  expect(await postNamingAna(pagePath(ref))).toBe(403);
});
