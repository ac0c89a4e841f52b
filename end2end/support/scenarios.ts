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

export interface Truth {
  name: string;
  /** The leading ones, in order. None for a workload that is well. */
  causes: string[];
  container: string | null;
  curable: boolean;
}

/** The cells of a table of scenarios/, without its heading. */
export function scenarioRows(file: string): string[][] {
  const rows = readFileSync(join(FOLDER, file), "utf8").trim().split("\n").slice(1);
  return rows.map((row) => row.split("\t"));
}

export function scenarioTruths(file: string): Truth[] {
  return scenarioRows(file).map(([name, causes, container, cure]) => {
    return {
      name,
      causes: causes === "-" ? [] : causes.split(","),
      container: container === "-" ? null : container,
      curable: cure === "yes",
    };
  });
}
