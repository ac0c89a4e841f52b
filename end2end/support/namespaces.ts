import { randomBytes } from "node:crypto";
import { applyIn, kubectl } from "./kubectl";

export async function createNamespace(): Promise<string> {
  const name = `e2e-${randomBytes(4).toString("hex")}`;
  await applyIn(name, [{ apiVersion: "v1", kind: "Namespace", metadata: { name } }]);
  // No pod is admitted before this exists.
  await kubectl(["--namespace", name, "wait", "--for=create", "serviceaccount/default", "--timeout=60s"]);
  return name;
}

/** The kubelet sends its events one by one, and each for a deleted namespace holds up those of every other test. */
export async function emptyNamespace(name: string): Promise<void> {
  const controllers = "deployments,statefulsets,daemonsets,cronjobs,jobs,replicasets,replicationcontrollers";
  await kubectl(["--namespace", name, "delete", controllers, "--all", "--wait=false"]);
  await kubectl(["--namespace", name, "delete", "pods", "--all", "--grace-period=1", "--wait=false"]);
}

export async function deleteNamespace(name: string): Promise<void> {
  await kubectl(["delete", "namespace", name, "--wait=false", "--ignore-not-found"]);
  // Some pods would otherwise take minutes to go.
  await kubectl(["--namespace", name, "delete", "pods", "--all", "--grace-period=1", "--wait=false"]);
}
