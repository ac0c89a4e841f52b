// Stand-ins for the owners' CRDs, and the objects that their controllers would make. None of those controllers runs.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { parse } from "yaml";
import type { Json } from "./kubectl";
import { scenarioObjects } from "./scenarios";
import { end2end } from "./settings";

const KINDS = {
  knative: "Service",
  configuration: "Configuration",
  revision: "Revision",
  clowder: "ClowdApp",
  olderClowder: "ClowdApp",
  olm: "ClusterServiceVersion",
  rollouts: "Rollout",
  kruise: "CloneSet",
};

export type CrdName = keyof typeof KINDS;
export type Kubectl = (args: string[], input?: string) => Promise<string>;

/** From scenarios/crds.yaml. No two of its parts are the same object, so a test may change one. */
export function crd(name: CrdName): Json {
  const { items } = parse(readFileSync(join(end2end, "scenarios/crds.yaml"), "utf8"), {
    merge: true,
    maxAliasCount: -1,
  });
  const found = JSON.parse(JSON.stringify(items.find((it: Json) => it.spec.names.kind === KINDS[name])));
  if (name === "olderClowder") {
    // Before v0.66.
    const { deployments, jobs } = found.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
    for (const { items } of [deployments, jobs]) {
      delete items.properties.podSpec.properties.lifecycle;
      delete items.properties.podSpec.properties.terminationGracePeriodSeconds;
    }
  }
  return found;
}

/** Server-side, since some released CRDs are too large for the annotation that client-side apply writes. */
export async function install(kubectl: Kubectl, ...items: Json[]): Promise<void> {
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await kubectl(["apply", "--server-side", "--force-conflicts", "--filename", "-"], list);
  // kubectl fails, and does not wait, while a new CRD's conditions are still null.
  const wait = () => kubectl(["wait", "--for=condition=Established", ...items.map((it) => `crd/${it.metadata.name}`)]);
  await expect(wait).toPass({ timeout: 60_000 });
}

/** The objects of scenarios/owners.yaml whose names begin so. */
export function ownerObjects(prefix: string): Json[] {
  return scenarioObjects("owners.yaml").filter((it) => it.metadata.name.startsWith(prefix));
}

/** Creates objects in order, giving each owner reference the uid of the one before that it names. */
export async function createLinked(kubectl: Kubectl, namespace: string, objects: Json[]): Promise<void> {
  const uids = new Map<string, string>();
  for (const object of objects) {
    for (const owner of object.metadata.ownerReferences ?? []) owner.uid = uids.get(`${owner.kind}/${owner.name}`);
    const args = ["--namespace", namespace, "create", "--filename", "-", "--output=jsonpath={.metadata.uid}"];
    uids.set(`${object.kind}/${object.metadata.name}`, await kubectl(args, JSON.stringify(object)));
  }
}

export function controlledBy({ apiVersion, kind, metadata }: Json): Json {
  return { ownerReferences: [{ apiVersion, kind, name: metadata.name, controller: true }] };
}
