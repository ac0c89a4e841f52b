// `explain` on a real fault and a real terminal. `server/tests/api_server/explain.rs` has the rest.
import { expect, runAsAdmin, test } from "../../support";
import { runWith } from "../../support/kubectl";
import { Process } from "../../support/process";
import { binary } from "../../support/settings";

test("the command that explain prints cures the fault, and only a terminal gets colour", async ({
  scenario,
  kubeconfig,
  namespace,
}) => {
  const { name } = await scenario("unknown-port-name");
  const KUBECONFIG = kubeconfig({ namespace });
  const explain = async (...args: string[]) => {
    const run = new Process(["explain", name, ...args], { NO_COLOR: "", KUBECONFIG });
    expect(await run.exited, run.log).toBe(0);
    return run.stdout;
  };
  const report = async () => JSON.parse(await explain("-o", "json"));
  await expect.poll(report).toMatchObject({ diagnoses: [{ cause: "unknown-port-name" }], gaps: [] });

  const text = await explain();
  const onTerminal = ["-qec", `'${binary}' explain ${name}`, "/dev/null"];
  expect(await runWith({ KUBECONFIG, TERM: "xterm" }, "script", onTerminal)).toContain("\x1b[0m");
  expect(text).not.toContain("\x1b");

  await runAsAdmin("sh", ["-c", `export KUBECONFIG='${KUBECONFIG}'; ${/^ +(kubectl .*)/m.exec(text)[1]}`]);
  await expect.poll(report, { timeout: 60_000 }).toMatchObject({ health: "healthy", diagnoses: [] });
});
