// Programs run on the node, the only place from which pods and the kubelet's own port can be reached.
import { expect } from "@playwright/test";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { runAsAdmin, type Json } from "./kubectl";
import { binary, clusterFile, end2end } from "./settings";

const CLUSTER = join(end2end, "cluster/cluster");
/** `cluster exec` passes on no signal, so a program is stopped by closing its input. */
const UNTIL_INPUT_ENDS = '"$@" & read -r _; kill $!; wait';

export const NODE_IP = "10.77.0.1";

export interface Running {
  output: () => string;
  stop: () => Promise<unknown>;
}

export interface Finished {
  code: number | null;
  out: string;
  error: string;
}

export function runOnNode(...command: string[]): Promise<string> {
  return runAsAdmin(CLUSTER, ["exec", clusterFile("."), ...command]);
}

/** Runs the binary on the node to its end. Unlike `runOnNode`, it allows any exit code. */
export function probescopeOnNode(...args: string[]): Promise<Finished> {
  const env = { PATH: process.env.PATH, HOME: clusterFile("home"), KUBECONFIG: clusterFile("kubeconfig") };
  return new Promise((resolve) => {
    const child = execFile(CLUSTER, ["exec", clusterFile("."), binary, ...args], { env }, (_, out, error) =>
      resolve({ code: child.exitCode, out, error }),
    );
    child.stdin?.end();
  });
}

export function startOnNode(...command: string[]): Running {
  const child = spawn(CLUSTER, ["exec", clusterFile("."), "sh", "-c", UNTIL_INPUT_ENDS, "sh", ...command], {
    env: { PATH: process.env.PATH, HOME: clusterFile("home") },
  });
  const closed = once(child, "close");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const stop = (): Promise<unknown> => {
    child.stdin.on("error", () => {}).end();
    return closed;
  };
  return { output: () => output, stop };
}

/** `use` gets a function that reads the dashboard's JSON, and gives undefined for an error. */
export async function withDashboardOnNode(
  args: string[],
  use: (read: (path: string) => Promise<Json>) => Promise<void>,
): Promise<void> {
  const { output, stop } = startOnNode(binary, "--listen", "127.0.0.1:0", "--no-browser", ...args);
  try {
    const serving = /serving .* at (http:\S+)\n/;
    await expect.poll(output).toMatch(serving);
    const url = serving.exec(output())?.[1];
    await use((path) => runOnNode("busybox", "wget", "-qO-", url + path).then(JSON.parse, () => undefined));
  } finally {
    await stop();
  }
  expect(output()).not.toContain("panicked at");
}
