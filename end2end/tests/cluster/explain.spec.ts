import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { deployment, expect, httpProbe, podSpec, readRules, runAsAdmin, test, workload } from "../../support";
import { Process } from "../../support/process";
import { binary, clusterFile } from "../../support/settings";

async function explain(kubeconfig: string | null, ...args: string[]) {
  const run = new Process(["explain", ...args], { NO_COLOR: "", ...(kubeconfig && { KUBECONFIG: kubeconfig }) });
  return { code: await run.exited, out: run.stdout, error: run.log };
}

const asAdmin = (...args: string[]) => explain(clusterFile("kubeconfig"), ...args);

test("the command that explain prints cures the fault", async ({ apply, kubeconfig, kubectl, get, namespace }) => {
  await apply(deployment("web", { replicas: 1, container: { readinessProbe: httpProbe("/readyz", 9999) } }));
  const own = kubeconfig({ namespace });
  const report = async (name: string) => JSON.parse((await explain(own, name, "-o", "json")).out);
  await expect
    .poll(() => report("deploy/web"), { timeout: 120_000, intervals: [2000] })
    .toMatchObject({ namespace, diagnoses: [{ cause: "connection-refused", container: "app" }], gaps: [] });

  const pod = (await get("pods")).items[0].metadata.name;
  const { code, out } = await explain(own, `po/${pod}`);
  expect(code).toBe(0);
  expect(out).toContain(`deployment/web in ${namespace} on local: failing, 0/1 ready`);
  expect(out).toMatch(
    /is refused on port 9999 \(likely\)\n {2}connection-refused in app, since .*\n {2}\S.*9999.*\n {2}\| /,
  );
  const command = /Fix: .*\n +(kubectl .*)/.exec(out)?.[1];
  expect(command).toBe((await report("web")).diagnoses[0].cure.command);

  await runAsAdmin("sh", ["-c", `KUBECONFIG='${own}' ${command}`]);
  await kubectl("rollout", "status", "deployment/web", "--timeout=90s");
  expect(podSpec(await get("deployment", "web")).containers[0].readinessProbe.httpGet.port).not.toBe(9999);
  await expect.poll(() => report("web")).toMatchObject({ health: "healthy", diagnoses: [] });
});

test("credentials and escapes never reach the output, and colour only a terminal", async ({ apply, namespace }) => {
  const print = String.raw`printf 'be\033[2Jfore\302\233after'; exit 1`;
  const readinessProbe = { exec: { command: ["sh", "-c", print] }, periodSeconds: 1, timeoutSeconds: 5 };
  const livenessProbe = httpProbe("/healthz", "web");
  livenessProbe.httpGet.httpHeaders = [{ name: "Authorization", value: "Bearer hunter2-token" }];
  const env = [{ name: "DB", value: "hunter2-env" }];
  await apply(deployment("web", { replicas: 1, container: { readinessProbe, livenessProbe, env } }));
  const output = async (...args: string[]) => (await asAdmin("web", "-n", namespace, ...args)).out;
  await expect.poll(output, { timeout: 120_000, intervals: [2000] }).toMatch(/prints `before\\u009bafter`/);
  expect(await output()).toMatch(/kubectl .*••••••.*\n +Credentials are hidden/);
  expect(await output()).toMatch(/Findings\n {2}error unknown-port-name: /);
  for (const text of [await output(), await output("-o", "json")]) {
    expect(text).not.toContain("hunter2");
    expect(text.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  }

  const command = `'${binary}' explain web -n ${namespace} --kubeconfig '${clusterFile("kubeconfig")}'`;
  const terminal = { env: { PATH: process.env.PATH, TERM: "xterm" } };
  const { stdout } = await promisify(execFile)("script", ["-qec", command, "/dev/null"], terminal);
  expect(stdout).toContain("\x1b[1;31mfailing\x1b[0m");
  expect(stdout).not.toContain("\x1b[2J");
});

test("a name that is ambiguous, missing or malformed is an error that says so", async ({ apply, namespace }) => {
  await apply(deployment("store"), workload("StatefulSet", "store"));
  for (const [args, message] of [
    [["store"], "ambiguous. Name one of deployment/store, statefulset/store"],
    [["stor"], `no workload named stor in the namespace ${namespace}`],
    [["ds/store"], "Did you mean deployment/store, statefulset/store?"],
    [["healthy"], "no workload named healthy"],
    [["shop/store"], "the kind must be one of"],
    [["store", "-n", "scenarios"], "one namespace"],
  ] as const) {
    const result = await asAdmin(...args, "-n", namespace);
    expect(result).toEqual({ code: 2, out: "", error: expect.stringContaining(message) });
  }
  expect((await asAdmin("sts/store", "-n", namespace)).out).toMatch(/^statefulset\/store .*: idle/);
});

test("explain says what it may not read", async ({ apply, account }) => {
  await apply(deployment("web"), workload("DaemonSet", "agent"));
  const { kubeconfig } = await account({ rules: readRules("pods", "daemonsets") });
  expect((await explain(kubeconfig, "web")).out).toMatch(/: unknown[^]*Could not be read[^]*may not list pods/);
  expect(await explain(kubeconfig, "agent")).toMatchObject({ code: 2, error: expect.stringContaining("DaemonSets") });
});

test("with no cluster to read, explain fails unless the demo is asked for", async ({ apiProxy, kubeconfig }) => {
  const expired = kubeconfig({ user: { token: "expired" } });
  const gone = apiProxy.kubeconfig;
  apiProxy.loopback.close();
  for (const [file, message] of [
    [null, "no kubeconfig"],
    [gone, "cannot be reached"],
    [expired, "401"],
  ] as const) {
    expect(await explain(file, "cart")).toEqual({ code: 2, out: "", error: expect.stringContaining(message) });
  }
  expect((await explain(null, "cart", "--demo")).out).toMatch(/on demo: failing[^]*killed-while-starting/);
});
