// Prepares the cluster that E2E_KUBECONFIG names. This alone reads that file. The tests get a folder like that of
// `cluster up`: its kubeconfig has one context, `local`, and a token, since the proxies of the tests need one.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { writeConfig } from "./kubeconfig";
import type { Json } from "./kubectl";
import { namedContext, namedKubeconfig, pathWithKubectl } from "./settings";

/**
 * Never the current context, which may be another cluster than it was yesterday. kubectl is not asked for the list,
 * since the one that comes with gcloud first calls the current context's server.
 */
function chosenContext(file: string): string {
  const all: string[] = (parse(readFileSync(file, "utf8"))?.contexts ?? []).map((it: Json) => it.name);
  const chosen = namedContext ?? (all.length === 1 ? all[0] : "");
  if (all.includes(chosen)) return chosen;
  if (all.length === 0) throw new Error(`${file} has no context.`);
  throw new Error(`Set E2E_CONTEXT to a throw-away cluster among the contexts of ${file}: ${all.join(", ")}`);
}

export default function prepare(): (() => void) | undefined {
  if (!namedKubeconfig) return;
  const context = chosenContext(namedKubeconfig);
  // An exec plugin may need the contributor's other variables.
  const env = { ...process.env, PATH: pathWithKubectl, KUBECONFIG: namedKubeconfig };
  const there = (...args: string[]): string =>
    execFileSync("kubectl", [`--context=${context}`, ...args], { env, encoding: "utf8" }).trim();
  const { cluster } = JSON.parse(there("config", "view", "--minify", "--flatten", "--output=json")).clusters[0];
  const ca = cluster["certificate-authority-data"];
  if (!ca) throw new Error(`The context ${context} must have a certificate authority.`);
  console.log(`Testing on the context ${context}, at ${cluster.server}`);

  const account = `probescope-e2e-admin-${randomBytes(3).toString("hex")}`;
  const folder = mkdtempSync(join(tmpdir(), "probescope-named-"));
  const cleanUp = (): void => {
    rmSync(folder, { recursive: true, force: true });
    there("delete", "clusterrolebinding", account, "--ignore-not-found");
    there("delete", "serviceaccount", account, "--namespace=default", "--ignore-not-found");
  };
  try {
    there("create", "serviceaccount", account, "--namespace=default");
    there(
      "create",
      "clusterrolebinding",
      account,
      "--clusterrole=cluster-admin",
      `--serviceaccount=default:${account}`,
    );
    const token = there("create", "token", account, "--namespace=default", "--duration=3h");
    const caFile = join(folder, "ca.crt");
    writeFileSync(caFile, Buffer.from(ca, "base64"));
    writeConfig(join(folder, "kubeconfig"), { server: cluster.server, "certificate-authority": caFile }, { token });
  } catch (error) {
    try {
      cleanUp();
    } catch {
      // The first error says more.
    }
    throw error;
  }
  // The workers inherit it.
  process.env.E2E_NAMED_CLUSTER_FOLDER = folder;
  return cleanUp;
}
