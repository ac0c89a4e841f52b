import { execFile } from "node:child_process";
import { apiRequest, collectionPath } from "./api-request";
import { clusterFile, pathWithKubectl } from "./settings";

/** Objects of the cluster and replies of the dashboard. Tests check their shape themselves. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Json = any;

/** Runs a program with the admin's kubeconfig and the cluster's kubectl, and gives what it printed. */
export function runAsAdmin(program: string, args: string[], input = ""): Promise<string> {
  // kubectl and Helm end so soon that collecting garbage only costs time.
  const lazyCollector = { GOGC: "off", GOMEMLIMIT: "512MiB" };
  return runWith(
    { HOME: clusterFile("home"), KUBECONFIG: clusterFile("kubeconfig"), ...lazyCollector },
    program,
    args,
    input,
  );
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

/** One object or, with no name, a list, as `kubectl get` prints it. A list may have several kinds, with commas between. */
export async function getIn(namespace: string, kinds: string, name?: string): Promise<Json> {
  const paths = kinds.split(",").map((kind) => collectionPath(namespace, kind));
  if (!paths.every((path) => path !== undefined)) {
    const args = ["--namespace", namespace, "get", kinds, ...(name ? [name] : []), "--output=json"];
    return JSON.parse(await kubectl(args));
  }
  if (name) return withoutManagedFields(await apiRequest("GET", `${paths[0]}/${name}`));
  const lists = await Promise.all(paths.map((path) => apiRequest("GET", path)));
  const items = lists.flatMap(({ apiVersion, kind, items }) =>
    items.map((item: Json) => withoutManagedFields({ apiVersion, kind: kind.replace(/List$/, ""), ...item })),
  );
  return { apiVersion: "v1", kind: "List", items };
}

function withoutManagedFields(object: Json): Json {
  delete object.metadata.managedFields;
  return object;
}
