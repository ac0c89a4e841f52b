import { readFileSync, writeFileSync } from "node:fs";
import { answered, deployment, expect, graceChange, test } from "../../support";
import { admin } from "../../support/kubeconfig";
import { runWith } from "../../support/kubectl";
import { Process } from "../../support/process";
import { binary, clusterFile } from "../../support/settings";

const args = ["-n", "scenarios"];
const file = (name) => readFileSync(clusterFile(name), "utf8");
const base64 = (name) => btoa(file(name));

async function expectConnected(dashboard, timeout = 30_000) {
  await expect
    .poll(() => dashboard.status(), { timeout })
    .toMatchObject({ outage: null, loading: [], gaps: [], simulated: false });
  expect(await dashboard.names({ namespace: "scenarios" })).toContain("healthy");
}

async function expectError(dashboard, message) {
  await expect
    .poll(() => dashboard.status())
    .toMatchObject({ simulated: false, outage: { error: expect.stringMatching(message) } });
  expect((await dashboard.request("/")).text).toMatch(message);
}

test.describe("signing in works with", () => {
  const logins = {
    "a token file": (path) => (writeFileSync(path, admin().token), { user: { tokenFile: path } }),
    "a client certificate in files @own-cluster": () => ({
      user: { "client-certificate": clusterFile("tls.crt"), "client-key": clusterFile("tls.key") },
    }),
    "certificates inside the kubeconfig @own-cluster": () => ({
      cluster: { "certificate-authority": undefined, "certificate-authority-data": base64("ca.crt") },
      user: { "client-certificate-data": base64("tls.crt"), "client-key-data": base64("tls.key") },
    }),
  };
  for (const [title, login] of Object.entries(logins)) {
    test(title, async ({ startDashboard, kubeconfig }, info) => {
      await expectConnected(await startDashboard({ args, kubeconfig: kubeconfig(login(info.outputPath("token"))) }));
    });
  }

  test("a proxy-url", async ({ startDashboard, kubeconfig, apiFront }) => {
    await expectConnected(
      await startDashboard({ args, kubeconfig: kubeconfig({ cluster: { "proxy-url": apiFront.url } }) }),
    );
    expect(new Set(apiFront.requests)).toEqual(new Set([`CONNECT ${admin().server.host}`]));
  });
});

test.describe("the cluster is found", () => {
  test("in the files of KUBECONFIG, merged, under --context", async ({ startDashboard, kubeconfig }, info) => {
    const extra = info.outputPath("extra");
    const contexts = [{ name: "staging", context: { cluster: "local", user: "tester" } }];
    writeFileSync(extra, JSON.stringify({ apiVersion: "v1", kind: "Config", contexts }));
    const env = { KUBECONFIG: `${extra}:${kubeconfig({})}` };
    const dashboard = await startDashboard({ kubeconfig: null, env, args: [...args, "--context", "staging"] });
    await expectConnected(dashboard);
    expect((await dashboard.status()).name).toBe("staging");
  });

  test("nowhere, and the demo starts and says so", async ({ startDashboard }) => {
    const dashboard = await startDashboard({ kubeconfig: null });
    expect((await dashboard.status()).simulated).toBe(true);
    expect(dashboard.process.stdout + dashboard.log).toMatch(/demo/i);
  });

  test("or else a wrong path or context is an error that names it", async ({ kubeconfig }, info) => {
    for (const wrong of [
      ["--kubeconfig", info.outputPath("no-such")],
      ["--kubeconfig", kubeconfig({}), "--context", "no-such"],
    ]) {
      const run = new Process(["--listen", "127.0.0.1:0", "--no-browser", ...wrong]);
      await expect(run.printedUrl())
        .rejects.toThrow(/exited with [1-9][^]*no-such/)
        .finally(() => run.stop());
    }
  });
});

test("a refused token is an error on the page, and is not shown", async ({ startDashboard, kubeconfig }) => {
  const dashboard = await startDashboard({ kubeconfig: kubeconfig({ user: { token: "stale-5521" } }), synced: false });
  await expectError(dashboard, /unauthorized|401/i);
  expect((await dashboard.request("/")).text + dashboard.log).not.toContain("stale-5521");
});

test.describe("an exec plugin", () => {
  const withPlugin = test.extend({
    start: async ({ startDashboard, kubeconfig, execPlugin }, use) => {
      await use((more = []) =>
        startDashboard({ args: [...args, ...more], kubeconfig: kubeconfig({ user: execPlugin.user }), synced: false }),
      );
    },
  });

  withPlugin("that gives a token can read and edit", async ({ start, execPlugin, apply }) => {
    const ref = await apply(deployment("web"));
    execPlugin.gives({ token: admin().token }, 900);
    const dashboard = await start(["-n", ref.namespace]);
    await expectConnected(dashboard);
    await answered(200, dashboard.edit(ref, [graceChange(await dashboard.detail(ref), 9)]));
    expect(dashboard.log).not.toContain(admin().token);
  });

  withPlugin("that gives a client certificate works @own-cluster", async ({ start, execPlugin }) => {
    execPlugin.gives({ clientCertificateData: file("tls.crt"), clientKeyData: file("tls.key") });
    await expectConnected(await start());
  });

  withPlugin("that fails has its error shown, until the user logs in", async ({ start, execPlugin }) => {
    execPlugin.fails("Your SSO login has expired");
    const dashboard = await start();
    await expectError(dashboard, /Your SSO login has expired/);
    execPlugin.gives({ token: admin().token });
    await expectConnected(dashboard, 60_000);
  });

  withPlugin("whose login expires later has its error shown beside the old data", async ({ start, execPlugin }) => {
    execPlugin.gives({ token: admin().token }, 5);
    const dashboard = await start();
    await expectConnected(dashboard);
    execPlugin.fails("Your SSO login has expired");
    await expectError(dashboard, /Your SSO login has expired/);
    expect(await dashboard.names({})).toContain("healthy");
    execPlugin.gives({ token: admin().token }, 900);
    await expectConnected(dashboard, 60_000);
  });

  withPlugin("whose token is refused is asked for another", async ({ start, execPlugin }) => {
    execPlugin.gives({ token: "revoked" }, 900);
    const dashboard = await start();
    await expectError(dashboard, /unauthorized|401/i);
    execPlugin.gives({ token: admin().token }, 900);
    await expectConnected(dashboard, 60_000);
  });

  withPlugin("that waits for a person is shown with its link, and is given time", async ({ start, execPlugin }) => {
    execPlugin.waits("Open https://id.example.com/device");
    const dashboard = await start();
    await expectError(dashboard, /id\.example\.com\/device/);
    await answered(200, dashboard.request("/healthz"));
    execPlugin.gives({ token: admin().token });
    await expectConnected(dashboard, 60_000);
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

  test("that is not installed is named on the page", async ({ startDashboard, kubeconfig, execPlugin }) => {
    const user = { exec: { ...execPlugin.user.exec, command: "no-such-auth-plugin" } };
    await expectError(await startDashboard({ kubeconfig: kubeconfig({ user }), synced: false }), /no-such-auth-plugin/);
  });
});
