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

/** Every namespaced object of a file of scenarios/, without its namespace. */
export function scenarioObjects(file: string): Json[] {
  const objects = parseAllDocuments(readFileSync(join(FOLDER, file), "utf8")).map((it) => it.toJS());
  const namespaced = objects.filter((it) => it?.metadata.namespace);
  return namespaced.map((it) => ({ ...it, metadata: { ...it.metadata, namespace: undefined } }));
}

/** A row of scenarios/answers.tsv. `docs/development.md` explains the columns. */
export interface Answer {
  name: string;
  told: string;
  investigated: string;
  container: string;
  fix: string;
  earlier: string;
}

export function scenarioAnswer(name: string): Answer {
  const rows = readFileSync(join(FOLDER, "answers.tsv"), "utf8").split("\n");
  const row = rows.map((line) => line.split("\t")).find(([workload]) => workload === name);
  if (!row) throw new Error(`There is no answer for ${name}.`);
  const [, , told, investigated, container, fix, , earlier] = row;
  return { name, told, investigated: investigated === "=" ? told : investigated, container, fix, earlier };
}
