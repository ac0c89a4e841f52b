import { execFile } from "node:child_process";
import { clusterFile, pathWithKubectl } from "./settings";

/** Objects of the cluster and replies of the dashboard. Tests check their shape themselves. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Json = any;

/** Runs a program with the admin's kubeconfig and the cluster's kubectl, and gives what it printed. */
export function runAsAdmin(program: string, args: string[], input = ""): Promise<string> {
  return runWith({ HOME: clusterFile("home"), KUBECONFIG: clusterFile("kubeconfig") }, program, args, input);
}

/** It inherits no variable. */
export function runWith(
  variables: Record<string, string>,
  program: string,
  args: string[],
  input = "",
): Promise<string> {
  const env = { PATH: pathWithKubectl, ...variables };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { env, maxBuffer: 2 ** 28 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // A program that exits before it reads is reported by its exit code.
    child.stdin?.on("error", () => {}).end(input);
  });
}

export function kubectl(args: string[], input?: string): Promise<string> {
  return runAsAdmin("kubectl", args, input);
}

export async function applyIn(namespace: string, items: Json[]): Promise<void> {
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await kubectl(["--namespace", namespace, "apply", "--filename", "-"], list);
}

/** One object or, with no name, a list. */
export async function getIn(namespace: string, kind: string, name?: string): Promise<Json> {
  return JSON.parse(await kubectl(["--namespace", namespace, "get", kind, ...(name ? [name] : []), "--output=json"]));
}
