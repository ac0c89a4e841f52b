import { expect } from "@playwright/test";
import { randomBytes } from "node:crypto";
import { apiRequest, collectionPath } from "./api-request";
import { getIn, type Json } from "./kubectl";

export const RUN_LABEL = "probescope-e2e-run";

export async function createNamespace(): Promise<string> {
  const name = `e2e-${randomBytes(4).toString("hex")}`;
  await apiRequest("POST", "/api/v1/namespaces", { metadata: { name, labels: { [RUN_LABEL]: process.env.E2E_RUN } } });
  // No pod is admitted before this exists.
  await expect(() => getIn(name, "serviceaccount", "default")).toPass({ timeout: 60_000 });
  return name;
}

/**
 * Waits until the controllers have acted on each workload as it is now. A busy controller sees only the last of two
 * quick changes, and then makes no revision for the first.
 */
export async function controllersCatchUp(namespace: string): Promise<void> {
  const unobserved = async (): Promise<string[]> =>
    (await getIn(namespace, "deployments,statefulsets,daemonsets")).items
      .filter((it: Json) => it.status.observedGeneration !== it.metadata.generation)
      .map((it: Json) => it.metadata.name);
  await expect.poll(unobserved, { message: "workloads that no controller has observed", timeout: 60_000 }).toEqual([]);
}

/** The kubelet sends its events one by one, and each for a deleted namespace holds up those of every other test. */
export async function emptyNamespace(name: string): Promise<void> {
  const controllers = "deployments,statefulsets,daemonsets,cronjobs,jobs,replicasets,replicationcontrollers";
  // Without this policy, a Job or a ReplicationController leaves its pods behind.
  for (const kind of controllers.split(",")) {
    await apiRequest("DELETE", `${collectionPath(name, kind)}?propagationPolicy=Background`);
  }
  await apiRequest("DELETE", `${collectionPath(name, "pods")}?gracePeriodSeconds=1`);
}
