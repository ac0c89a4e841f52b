// The chart installed with helm, and its pods run by the kubelet under restricted Pod Security.
import { readFileSync } from "node:fs";
import {
  apiPath,
  applyChange,
  deployment,
  expect,
  httpProbe,
  live,
  may,
  openForm,
  pagePath,
  podSpec,
  readRules,
  review,
  type Json,
} from "../../support";
import { test as base } from "../../support/chart";
import { CLIENT, logIn } from "../../support/identity-provider";
import { admin } from "../../support/kubeconfig";
import { NODE_IP, runOnNode } from "../../support/on-node";
import { expectSignedIn, makeCertificate } from "../../support/sign-in";

const HEALTHY = { namespace: "scenarios", kind: "deployment", name: "healthy" };
const COUNTED = { state: "passing", passed: expect.any(Number) };
const ANA = "ana@example.test";
const READ_LOGS = "get pods --subresource=log";
const NEVER = [
  "get secrets",
  "list secrets",
  "get configmaps",
  "get nodes --subresource=proxy",
  "patch deployments",
  "create events",
  "get pods --subresource=proxy",
  "create pods --subresource=exec",
  "create pods --subresource=portforward",
  "impersonate serviceaccounts",
  "impersonate groups/system:masters",
  "impersonate users/admin",
];

// The API server's Service has no endpoints in this cluster, so pods reach it by the node's address.
const apiServer = () => `https://${NODE_IP}:${admin().server.port}`;
const apiServerEnv = () => [
  { name: "KUBERNETES_SERVICE_HOST", value: NODE_IP },
  { name: "KUBERNETES_SERVICE_PORT", value: admin().server.port },
];

const test = base.extend<{ signIn: (mode: string, editing: Json) => Promise<Json> }>({
  // A provider that pods and the browser know by one name, and a workload that the group sre may edit.
  signIn: async ({ site, tunnels, apply, kubectl, namespace }, use, info) => {
    await use(async (mode, editing) => {
      const tls = makeCertificate(info.outputPath());
      const callback = `/probes/${mode === "proxy" ? "oauth2" : "auth"}/callback`;
      const users = { ana: { groups: ["sre", "unlisted"] } };
      const { url, provider, front } = await site({ basePath: "/probes", users, host: "id.localhost" }, callback, tls);
      await tunnels.fromPods(Number(new URL(provider.issuer).port));
      await kubectl("create", "configmap", "issuer", `--from-file=ca.crt=${tls.caFile}`);
      const rules = [...readRules(), may(["patch"], "deployments"), may(["create"], "events")];
      const ref = await apply(deployment("cart", { container: { readinessProbe: httpProbe() } }), {
        apiVersion: "rbac.authorization.k8s.io/v1",
        kind: "Role",
        metadata: { name: "editor" },
        rules,
      });
      await kubectl("create", "rolebinding", "editor", "--role=editor", "--group=id:sre");
      const client = { clientId: CLIENT.id, clientSecret: CLIENT.secret };
      const values = {
        url,
        namespaces: [namespace],
        auth: { mode, issuer: provider.issuer, ...client, caConfigMap: "issuer", groupPrefix: "id:" },
        editing: { enabled: true, ...editing },
        hostAliases: [{ ip: NODE_IP, hostnames: ["id.localhost"] }],
      };
      return { url, front, ref, values };
    });
  },
});

// One worker packs the images for all of these.
test.describe.configure({ mode: "default", timeout: 180_000 });
test.use({ ignoreHTTPSErrors: true });
test.skip(process.env.K8S_VERSION === "1.29", "The chart needs Kubernetes 1.30.");

async function lengthenTimeout(page) {
  await openForm(page, "Edit the readiness probe of app");
  await page.getByLabel("Timeout").fill("7");
  await review(page);
  await applyChange(page);
}

test("by default it reads workloads and the kubelet's counters, may do nothing else, and is closed to other pods @own-cluster", async ({
  release,
  tunnels,
  request,
  namespace,
}) => {
  expect(await release.apply({ extraEnv: apiServerEnv() })).toContain("It is read-only");
  const wanted = ["watch pods --all-namespaces", "get nodes --subresource=metrics"];
  expect(await release.allowed([...wanted, ...NEVER, READ_LOGS, "create subjectaccessreviews"])).toEqual(wanted);
  const [{ ip, port }] = await release.endpoints(1);
  const fromNode = (address: string) => runOnNode("busybox", "wget", "-qO-", `http://${address}/api/v1/status`);
  await expect(fromNode(`${ip}:${port}`)).rejects.toThrow(/refused/);
  const url = await tunnels.portForward(namespace, "service/probescope", 80);
  const read = async (path: string) => (await request.get(url + path)).json();

  await expect
    .poll(async () => (await read(apiPath(HEALTHY))).pods?.[0].containers[0].probes.liveness)
    .toMatchObject(COUNTED);
  expect(await read("/api/v1/status")).toMatchObject({ name: "in-cluster", gaps: [], outage: null });
  expect((await request.get(`${url}${apiPath(HEALTHY)}/revisions`)).status()).toBe(200);
  const own = { namespace, kind: "deployment", name: "probescope" };
  await expect.poll(() => read(apiPath(own))).toMatchObject({ health: "healthy", findings: [], diagnoses: [] });
  expect((await request.post(`${url}${apiPath(own)}/edits`, { data: { changes: [] } })).status()).toBe(403);

  const under = async (host: string) => (await request.get(url, { headers: { host } })).status();
  expect([await under(`probescope.${namespace}.svc`), await under("other.example")]).toEqual([200, 403]);
  const metrics = await runOnNode("busybox", "wget", "-qO-", `http://${ip}:9090/metrics`);
  expect(metrics).toContain('probescope_cluster_synced{cluster="in-cluster"} 1');
  const lines = (await release.logs()).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).message)).toContainEqual(
    expect.stringContaining("is serving in-cluster"),
  );

  await release.apply({ extraEnv: apiServerEnv(), auth: { allowAnonymous: true } });
  await expect(async () => {
    const [opened] = await release.endpoints(1);
    expect(await fromNode(`${opened.ip}:${opened.port}`)).toContain("in-cluster");
  }).toPass({ timeout: 90_000 });
});

test("under OIDC an upgrade or a killed replica signs nobody out, and an edit lands as the user @own-cluster", async ({
  release,
  signIn,
  tunnels,
  account,
  page,
  browserProblems,
  kubectl,
  get,
}) => {
  const { url, front, ref, values } = await signIn("oidc", { users: [ANA], groups: ["id:sre"] });
  // A second context for the same server, with an account of its own.
  const other = await account({ rules: readRules() });
  const config = JSON.parse(readFileSync(other.kubeconfig, "utf8"));
  config.clusters[0].cluster = {
    server: apiServer(),
    "certificate-authority": "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
  };
  await kubectl("create", "secret", "generic", "others", `--from-literal=kubeconfig=${JSON.stringify(config)}`);
  Object.assign(values, {
    cluster: { name: "prod", server: apiServer() },
    otherClusters: { secret: "others", contexts: ["local"] },
    ingress: { enabled: true },
  });
  await release.apply(values);
  const wanted = [`impersonate users/${ANA}`, "impersonate groups/id:sre", "list pods", READ_LOGS];
  expect(await release.allowed([...wanted, ...NEVER, "list pods --namespace=scenarios"])).toEqual(wanted);
  const [first] = await release.endpoints(1);
  front.sendTo(await tunnels.toPod(first.ip, first.port));
  await page.goto(`${url}${pagePath(ref)}?cluster=prod`);
  await logIn(page, "ana");
  await expectSignedIn(page, ANA);

  // The second replica starts after the upgrade, and so with the key that the upgrade left.
  await release.apply({ ...values, replicas: 2 });
  const second = (await release.endpoints(2)).find(({ pod }) => pod !== first.pod)!;
  // The open page loses its stream, and may ask whether its session has ended.
  browserProblems.allow(/net::ERR_\w+ \(\S+\/(live|auth\/session)\b/);
  await kubectl("delete", "pod", first.pod, "--grace-period=0", "--force");
  front.sendTo(await tunnels.toPod(second.ip, second.port));
  // The provider's own session could otherwise sign her in again unnoticed.
  await page.context().clearCookies({ domain: "id.localhost" });
  await page.reload();
  await expectSignedIn(page, ANA);

  await live(page);
  await lengthenTimeout(page);
  expect(podSpec(await get("deployment", "cart")).containers[0].readinessProbe.timeoutSeconds).toBe(7);
  expect(await kubectl("events", "--for=deployment/cart")).toContain(`${ANA} changed readinessProbe`);

  const metrics = () => runOnNode("busybox", "wget", "-qO-", `http://${second.ip}:9090/metrics`);
  expect(await metrics()).toContain('probescope_cluster_synced{cluster="local"} 1');
  const own = `${url}${apiPath({ ...ref, name: "probescope" })}?cluster=prod`;
  const pods = () => page.evaluate(async (url) => (await (await fetch(url)).json()).pods, own);
  await expect
    .poll(async () => (await pods()).find((pod: Json) => pod.name === second.pod).containers[0].probes.liveness)
    .toMatchObject(COUNTED);
});

test("behind its sidecar it takes users from oauth2-proxy alone @own-cluster", async ({
  release,
  signIn,
  tunnels,
  page,
  request,
  kubectl,
  get,
  account,
}) => {
  // With no group to impersonate, she needs the right in her own name.
  const { url, front, ref, values } = await signIn("proxy", { users: [ANA] });
  await kubectl("create", "rolebinding", "ana", "--role=editor", `--user=${ANA}`);
  await release.apply({ ...values, extraEnv: apiServerEnv() });
  const [{ ip, port }] = await release.endpoints(1);
  const pod = await tunnels.toPod(ip, port);
  front.sendTo(pod);

  const named = { headers: { "x-forwarded-user": ANA }, maxRedirects: 0 };
  expect((await request.get(`${pod}/probes/api/v1/workloads`, named)).status()).toBe(401);
  expect((await request.post(`${pod}/probes${pagePath(ref)}`, named)).status()).toBe(401);
  const script = { headers: { authorization: `Bearer ${(await account({ rules: readRules() })).token}` } };
  expect((await request.get(`${pod}/probes${apiPath(ref)}`, script)).status()).toBe(200);
  await expect(runOnNode("busybox", "wget", "-qO-", `http://${ip}:8081/healthz`)).rejects.toThrow("Connection refused");

  await page.goto(url + pagePath(ref));
  await logIn(page, "ana");
  await expectSignedIn(page, ANA);
  await live(page);
  await lengthenTimeout(page);
  expect(podSpec(await get("deployment", "cart")).containers[0].readinessProbe.timeoutSeconds).toBe(7);
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveURL(`${url}/auth/signed-out`);
});

test("read-only with sign-in, it shows a clue only to those who may read the log @own-cluster", async ({
  release,
  signIn,
  tunnels,
  request,
  apply,
  account,
}) => {
  const { values } = await signIn("oidc", { enabled: false });
  const securityContext = {
    runAsNonRoot: true,
    runAsUser: 1000,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const command = ["sh", "-c", "echo 'fatal: LEDGER_URL is not set'; exit 1"];
  const ref = await apply(deployment("ledger", { replicas: 1, container: { command, securityContext } }));
  await release.apply({ ...values, extraEnv: apiServerEnv() });
  expect(await release.allowed([READ_LOGS, `impersonate users/${ANA}`, ...NEVER])).toEqual([READ_LOGS]);
  const [{ ip, port }] = await release.endpoints(1);
  const pod = await tunnels.toPod(ip, port);
  const diagnosisFor = async ({ token }: { token: string }) => {
    const reply = await request.get(`${pod}/probes${apiPath(ref)}`, { headers: { authorization: `Bearer ${token}` } });
    return (await reply.json()).diagnoses?.[0];
  };

  const [reader, other] = [await account({ rules: readRules() }), await account({ rules: readRules("pods/log") })];
  await expect
    .poll(() => diagnosisFor(reader), { timeout: 60_000 })
    .toMatchObject({ title: expect.stringContaining("LEDGER_URL"), clues: [{ kind: "config" }] });
  await expect.poll(() => diagnosisFor(other)).toMatchObject({ cause: "process-exited", clues: [] });
  expect(JSON.stringify((await diagnosisFor(other)) ?? {})).not.toContain("LEDGER_URL");

  await release.apply({ ...values, extraEnv: apiServerEnv(), logs: { enabled: false } });
  await expect.poll(() => release.allowed([READ_LOGS])).toEqual([]);
});
