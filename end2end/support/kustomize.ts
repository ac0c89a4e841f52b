import { test } from "@playwright/test";
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { parseAllDocuments } from "yaml";
import type { Json } from "./kubectl";
import { kustomizeProgram } from "./settings";

/** Builds `manifests` with the real kustomize, and gives the objects by name. `more` ends their kustomization.yaml. */
export async function kustomize(
  manifests: Json[],
  more: string,
  otherFiles: Record<string, string> = {},
): Promise<Record<string, Json>> {
  const folder = mkdtempSync(test.info().outputPath("kustomize-"));
  const files = {
    "kustomization.yaml": `resources: [manifests.yaml]\n${more}`,
    "manifests.yaml": manifests.map((manifest) => JSON.stringify(manifest)).join("\n---\n"),
    ...otherFiles,
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const { stdout } = await promisify(execFile)(kustomizeProgram, ["build", folder]);
  const objects = parseAllDocuments(stdout).map((document) => document.toJS());
  return Object.fromEntries(objects.map((object) => [object.metadata.name, object]));
}
