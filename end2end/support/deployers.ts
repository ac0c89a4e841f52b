// The real programs that deploy manifests. None is ever given a force flag.
import { test } from "@playwright/test";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubectl, runAsAdmin, type Json } from "./kubectl";
import { helm3Program, helmProgram } from "./settings";

export interface Deployer {
  deploy(manifests: Json[]): Promise<void>;
  /** To what the deploy before the last one had. */
  rollBack(): Promise<void>;
}

export const DEPLOYERS = {
  "Helm 4": (namespace: string): Deployer => helm(helmProgram, namespace),
  "Helm 3": (namespace: string): Deployer => helm(helm3Program, namespace),
  "kubectl apply": (namespace: string): Deployer => kubectlApply([], namespace),
  "kubectl apply --server-side": (namespace: string): Deployer => kubectlApply(["--server-side"], namespace),
};

function helm(program: string, namespace: string): Deployer {
  const chart = mkdtempSync(test.info().outputPath("chart-"));
  mkdirSync(join(chart, "templates"));
  writeFileSync(join(chart, "Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}");
  const run = async (...args: string[]): Promise<void> => {
    await runAsAdmin(program, [...args, "--namespace", namespace]);
  };
  return {
    deploy(manifests) {
      writeFileSync(join(chart, "templates/all.yaml"), manifests.map((it) => JSON.stringify(it)).join("\n---\n"));
      return run("upgrade", "--install", "shop", chart);
    },
    rollBack: () => run("rollback", "shop"),
  };
}

function kubectlApply(flags: string[], namespace: string): Deployer {
  const history: Json[][] = [];
  const deploy = async (items: Json[]): Promise<void> => {
    history.push(items);
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await kubectl(["--namespace", namespace, "apply", ...flags, "--filename", "-"], list);
  };
  return { deploy, rollBack: () => deploy(history[history.length - 2]) };
}

export async function managers(namespace: string, kind: string, name: string): Promise<string[]> {
  const args = ["--namespace", namespace, "get", kind, name, "--output=jsonpath={.metadata.managedFields[*].manager}"];
  return (await kubectl(args)).split(" ");
}
