// The binary run on the node, the only place from which the kubelet's own port can be reached.
import { expect } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { runAsAdmin, type Json } from "./kubectl";
import { binary, clusterFile, end2end } from "./settings";

const CLUSTER = join(end2end, "cluster/cluster");
/** `cluster exec` passes on no signal, so the dashboard is stopped by closing its input. */
const UNTIL_INPUT_ENDS = '"$@" & read -r _; kill $!; wait';

/** `use` gets a function that reads the dashboard's JSON, and gives undefined for an error. */
export async function withDashboardOnNode(
  args: string[],
  use: (read: (path: string) => Promise<Json>) => Promise<void>,
): Promise<void> {
  const exec = ["exec", clusterFile(".")];
  const command = [binary, "--listen", "127.0.0.1:0", "--no-browser", ...args];
  const child = spawn(CLUSTER, [...exec, "sh", "-c", UNTIL_INPUT_ENDS, "sh", ...command], {
    env: { PATH: process.env.PATH, HOME: clusterFile("home") },
  });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  try {
    const serving = /serving .* at (http:\S+)\n/;
    await expect.poll(() => output).toMatch(serving);
    const url = serving.exec(output)?.[1];
    const fetch = (path: string): Promise<string> =>
      runAsAdmin(CLUSTER, [...exec, "busybox", "wget", "-qO-", url + path]);
    await use((path) => fetch(path).then(JSON.parse, () => undefined));
  } finally {
    child.stdin.on("error", () => {}).end();
    await closed;
  }
  expect(output).not.toContain("panicked at");
}
