// The ways of signing in that need TLS or a terminal.
import { readFileSync } from "node:fs";
import { expect, test } from "../../support";
import { admin } from "../../support/kubeconfig";
import { runWith } from "../../support/kubectl";
import { binary, clusterFile } from "../../support/settings";

const args = ["-n", "scenarios"];
const file = (name) => readFileSync(clusterFile(name), "utf8");
const base64 = (name) => btoa(file(name));

async function expectConnected(dashboard) {
  await expect.poll(() => dashboard.status()).toMatchObject({ outage: null, loading: [], gaps: [], simulated: false });
  expect(await dashboard.names({ namespace: "scenarios" })).toContain("healthy");
}

test.describe("signing in works with", () => {
  const logins = {
    "a client certificate in files @own-cluster": () => ({
      user: { "client-certificate": clusterFile("tls.crt"), "client-key": clusterFile("tls.key") },
    }),
    "certificates inside the kubeconfig @own-cluster": () => ({
      cluster: { "certificate-authority": undefined, "certificate-authority-data": base64("ca.crt") },
      user: { "client-certificate-data": base64("tls.crt"), "client-key-data": base64("tls.key") },
    }),
  };
  for (const [title, login] of Object.entries(logins)) {
    test(title, async ({ startDashboard, kubeconfig }) => {
      await expectConnected(await startDashboard({ args, kubeconfig: kubeconfig(login()) }));
    });
  }

  test("a proxy-url", async ({ startDashboard, kubeconfig, apiFront }) => {
    await expectConnected(
      await startDashboard({ args, kubeconfig: kubeconfig({ cluster: { "proxy-url": apiFront.url } }) }),
    );
    expect(new Set(apiFront.requests)).toEqual(new Set([`CONNECT ${admin().server.host}`]));
  });
});

test.describe("an exec plugin", () => {
  test("that gives a client certificate works @own-cluster", async ({ startDashboard, kubeconfig, execPlugin }) => {
    execPlugin.gives({ clientCertificateData: file("tls.crt"), clientKeyData: file("tls.key") });
    await expectConnected(await startDashboard({ args, kubeconfig: kubeconfig({ user: execPlugin.user }) }));
  });

  test("gets the terminal where its interactiveMode allows @own-cluster", async ({ kubeconfig, execPlugin }, info) => {
    execPlugin.gives({ token: admin().token });
    execPlugin.asks("One-time code: ", "4711");
    const explain = (interactiveMode: string) => {
      const user = { exec: { ...execPlugin.user.exec, interactiveMode } };
      const variables = { BINARY: binary, KUBECONFIG: kubeconfig({ user }), HOME: info.outputDir };
      // `script` runs the command on a terminal, and types its own input there.
      const command = '"$BINARY" explain deploy/healthy -n scenarios';
      return runWith(variables, "script", ["--quiet", "--return", "--command", command, "/dev/null"], "4711\n");
    };
    expect(await explain("IfAvailable")).toMatch(/One-time code: [^]*healthy/);
    await expect(explain("Never")).rejects.toThrow();
  });
});
