// Objects that an API server accepts, and a dashboard would rather not meet.
import type { HttpFront } from "./http-front";
import type { Json } from "./kubectl";
import { deployment, httpProbe } from "./workloads";

/** A CRD with no schema, so that anything at all can be stored in it. */
export function laxCrd(group: string, kind: string, version = "v1alpha1"): Json {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  const spec = { group, scope: "Namespaced", names: { kind, plural }, versions };
  const metadata = { name: `${plural}.${group}` };
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata, spec };
}

export function rollout(name: string, spec: Json = deployment(name).spec): Json {
  return { apiVersion: "argoproj.io/v1alpha1", kind: "Rollout", metadata: { name }, spec };
}

export const MALFORMED_SPECS: Json[] = [
  "a string",
  { template: [1, 2] },
  { replicas: "many", template: { spec: { containers: { app: null } } } },
  { replicas: -1, template: { spec: { containers: [{ name: "app", livenessProbe: 7, lifecycle: [] }] } } },
  { template: { spec: { containers: [{ name: "app", readinessProbe: { httpGet: [], periodSeconds: 1e300 } }] } } },
];

/** Its liveness probe is a script of 1 MB, which ends in `last`. */
export function hugeDeployment(name: string, last = "true", timings: Json = {}): Json {
  const script = "test -e /tmp/healthy || exit 1\n".repeat(32_300) + last;
  const container = {
    livenessProbe: { exec: { command: ["sh", "-c", script] }, ...timings },
    readinessProbe: httpProbe(),
  };
  return deployment(name, { container });
}

/** `subject` has a `namespace`, `name` and `uid`. */
export function probeFailure(name: string, subject: Json, output: string, at = new Date()): Json {
  return {
    metadata: { name, namespace: subject.namespace },
    involvedObject: { kind: "Pod", fieldPath: "spec.containers{app}", ...subject },
    type: "Warning",
    reason: "Unhealthy",
    message: `Readiness probe failed: ${output}`,
    lastTimestamp: at.toISOString(),
  };
}

/** A write as the admin, which costs far less than a run of kubectl. A PATCH is a merge patch. */
export async function write(front: HttpFront, method: string, path: string, body?: Json): Promise<Json> {
  const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
  const reply = await fetch(front.url + path, { method, headers, body: JSON.stringify(body) });
  if (!reply.ok) throw new Error(`${method} ${path} answered ${reply.status}: ${await reply.text()}`);
  return reply.json();
}
