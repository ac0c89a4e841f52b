// Other projects' CRDs, and the objects that their controllers would make. None of those controllers runs.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "yaml";
import type { Json } from "./kubectl";
import { scenarioObjects } from "./scenarios";
import { end2end } from "./settings";

const CRDS = resolve(process.env.E2E_CRDS || join(end2end, "../../shared/crds"));
const FILES = {
  knative: "knative/service.yaml",
  configuration: "knative/configuration.yaml",
  revision: "knative/revision.yaml",
  clowder: "clowder/cloud.redhat.com_clowdapps.yaml",
  olderClowder: "clowder-before-lifecycle/cloud.redhat.com_clowdapps.yaml",
  olm: "olm/operators.coreos.com_clusterserviceversions.yaml",
  rollouts: "argo-rollouts/rollout-crd.yaml",
  kruise: "openkruise/apps.kruise.io_clonesets.yaml",
};

export type Kubectl = (args: string[], input?: string) => Promise<string>;

export function crd(name: keyof typeof FILES): Json {
  return parse(readFileSync(join(CRDS, FILES[name]), "utf8"));
}

/** Server-side, since some are too large for the annotation that client-side apply writes. */
export async function install(kubectl: Kubectl, ...items: Json[]): Promise<void> {
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await kubectl(["apply", "--server-side", "--force-conflicts", "--filename", "-"], list);
  await kubectl(["wait", "--for=condition=Established", ...items.map((it) => `crd/${it.metadata.name}`)]);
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
