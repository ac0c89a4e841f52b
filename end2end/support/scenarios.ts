import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import type { Json } from "./kubectl";
import { end2end } from "./settings";

const FOLDER = join(end2end, "scenarios");
export const FAULTS = join(FOLDER, "faults.yaml");

/** The manifest of one workload of scenarios/*faults.yaml, without its namespace. */
export function scenarioManifest(name: string): Json {
  const manifests = readdirSync(FOLDER)
    .filter((file) => file.endsWith("faults.yaml"))
    .flatMap((file) => parseAllDocuments(readFileSync(join(FOLDER, file), "utf8")).map((it) => it.toJS()));
  const manifest = manifests.find((it) => it?.metadata.name === name && (it.spec?.template || it.spec?.containers));
  if (!manifest) throw new Error(`There is no scenario named ${name}.`);
  delete manifest.metadata.namespace;
  return manifest;
}
