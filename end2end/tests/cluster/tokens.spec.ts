// The tokens of users, scripts and kubeconfigs, against a real API server.
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import {
  answered,
  applyChange,
  deployment,
  expect,
  httpProbe,
  live,
  may,
  pagePath,
  podSpec,
  readRules,
  review,
} from "../../support";
import { CLIENT, logIn } from "../../support/identity-provider";
import { writeKubeconfig } from "../../support/kubeconfig";
import { runWith } from "../../support/kubectl";
import { Loopback } from "../../support/loopback";
import { BEHIND_PROXY, role } from "../../support/people";
import { Process } from "../../support/process";
import { expectSignedIn, forgetSignIn, makeCertificate, statusOf, test } from "../../support/sign-in";

const WEB = deployment("web", { container: { readinessProbe: httpProbe() } });
const EDITOR = [...readRules(), may(["patch"], "deployments"), may(["create"], "events")];
const MAY_REVIEW_TOKENS = { apiGroups: ["authentication.k8s.io"], resources: ["tokenreviews"], verbs: ["create"] };

test.use({ ignoreHTTPSErrors: true });

test("a user edits with their own ID token, through an account that may only read @own-cluster", async ({
  spareApi,
  oidcSite,
  page,
  browserProblems,
}, info) => {
  browserProblems.allowStatus(403, 503);
  const site = await oidcSite({
    https: true,
    users: { ana: { groups: ["sre"] } },
    args: ["--oidc-use-id-token", "-n", "default"],
  });
  const installed = { kind: "ServiceAccount", name: "probescope" };
  const account = { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: installed.name } };
  await spareApi.apply(
    WEB,
    account,
    ...role(installed, readRules()),
    ...role({ kind: "Group", name: "id:sre" }, EDITOR),
  );
  const token = (await spareApi.kubectl(["create", "token", installed.name])).trim();
  const kubeconfig = writeKubeconfig(info.outputPath("installed"), { user: { token } }, spareApi.kubeconfig);
  await site.startReplica({ PROBESCOPE_OIDC_CA_FILE: site.caFile }, kubeconfig);

  const ref = { namespace: "default", kind: "deployment", name: "web" };
  await page.goto(site.url);
  await logIn(page, "ana");
  await expectSignedIn(page, "ana@example.test");
  await expect(page.locator("body")).toContainText("the API server does not trust its issuer");

  await spareApi.restartWith([
    `--oidc-issuer-url=${site.provider.issuer}`,
    `--oidc-client-id=${CLIENT.id}`,
    `--oidc-ca-file=${site.caFile}`,
    ...["--oidc-username-claim=email", "--oidc-groups-claim=groups", "--oidc-groups-prefix=id:"],
  ]);
  const editor = `${site.url}${pagePath(ref)}/edit?container=app&field=readinessProbe`;
  await expect.poll(() => statusOf(page, editor), { timeout: 90_000 }).toBe(200);
  await page.goto(editor);
  await live(page);
  await page.getByLabel("Timeout").fill("7");
  await review(page);
  await applyChange(page);
  const stored = JSON.parse(await spareApi.kubectl(["get", "deployment", "web", "--output=json"]));
  expect(podSpec(stored).containers[0].readinessProbe.timeoutSeconds).toBe(7);
  expect(await spareApi.kubectl(["events"])).toContain("ana@example.test changed readinessProbe");
  const session = (await page.context().cookies()).find(({ name }) => name.includes("probescope-session"));
  expect(session.expires - Date.now() / 1000, "the session ends with the ID token").toBeLessThan(601);

  await forgetSignIn(page);
  await page.goto(site.url);
  await logIn(page, "bo");
  await expectSignedIn(page, "bo@example.test");
  expect(await statusOf(page, editor)).toBe(403);
});

test("a script has the rights of its service account", async ({
  startDashboard,
  account,
  apply,
  kubectl,
  namespace,
}) => {
  const ref = await apply(WEB);
  const installed = await account({ rules: readRules(), clusterRules: [MAY_REVIEW_TOKENS] });
  const dashboard = await startDashboard({ ...installed, args: [...BEHIND_PROXY, "-n", namespace] });
  const [editor, reader] = [await account({ rules: EDITOR }), await account({ rules: readRules() })];
  const edit = ({ token }, to) =>
    dashboard.edit(ref, [{ field: "terminationGracePeriodSeconds", from: 5, to }], {
      headers: { authorization: `Bearer ${token}` },
    });
  await answered(401, edit({ token: "no-such-token" }, 6));
  await answered(403, edit(reader, 6));
  await answered(200, edit(editor, 6));
  expect(await kubectl("events", "--for=deployment/web")).toContain(`${editor.user} changed`);
});

test("kubectl is still logged in after probescope has met an expired ID token", async ({
  account,
  kubeconfig,
  namespace,
}, info) => {
  const { token } = await account({ rules: readRules() });
  const tls = makeCertificate(info.outputPath());
  // Like Dex, this issuer accepts each refresh token once. Its ID token is one that the API server accepts.
  let renewals = 0;
  const issuer = new Loopback(
    createServer(tls, async (request, reply) => {
      const url = `https://${issuer.address}`;
      const isValid = new URLSearchParams(await text(request)).get("refresh_token") === `refresh-${renewals}`;
      const answer = (status, json) =>
        reply.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
      if (request.method === "GET") return answer(200, { issuer: url, token_endpoint: `${url}/token` });
      if (!isValid) return answer(400, { error: "invalid_grant" });
      answer(200, { access_token: "a", token_type: "Bearer", id_token: token, refresh_token: `refresh-${++renewals}` });
    }),
  );
  await issuer.listen();
  try {
    const expired = `e30.${Buffer.from('{"exp":1}').toString("base64url")}.c2ln`;
    const config = {
      "idp-issuer-url": `https://${issuer.address}`,
      "idp-certificate-authority": tls.caFile,
      "client-id": "kubectl",
      "id-token": expired,
      "refresh-token": "refresh-0",
    };
    const file = kubeconfig({ user: { "auth-provider": { name: "oidc", config } }, namespace });
    const explain = new Process(["explain", "--kubeconfig", file]);
    expect(await explain.exited, explain.log).toBe(0);
    writeFileSync(file, readFileSync(file, "utf8").replace(token, expired));
    await runWith({ HOME: info.outputPath(), KUBECONFIG: file }, "kubectl", ["get", "pods"]);
    expect(renewals).toBe(2);
  } finally {
    issuer.close();
  }
});

test("a browser needs the printed token once, and it leaves the address", async ({
  page,
  startDashboard,
  namespace,
}) => {
  const dashboard = await startDashboard({ args: ["--auth", "token", "-n", namespace] });
  expect((await page.request.get(dashboard.url)).status()).toBe(403);
  await page.goto(await dashboard.process.printedUrl());
  await live(page);
  await expect(page).toHaveURL(`${dashboard.url}/`);
});
