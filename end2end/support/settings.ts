// What the tests take from the environment.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

const { CHROMIUM, CI, E2E_BINARY, E2E_CLUSTER, K8S_PREFIX, PATH = "" } = process.env;

export const end2end = resolve(import.meta.dirname, "..");
export const binary = resolve(E2E_BINARY || join(end2end, "../target/debug/probescope"));
export const inCi = CI === "true";
export const hasCluster = Boolean(E2E_CLUSTER);

/** A PATH that has the cluster's own kubectl first. */
export const pathWithKubectl = join(K8S_PREFIX || join(homedir(), ".cache/k8s-1.34"), "bin") + delimiter + PATH;

/** Undefined for Playwright's own. */
export const chromium = CHROMIUM ? (onPath(CHROMIUM) ?? CHROMIUM) : (onPath("chromium") ?? onPath("chromium-browser"));

export const helmProgram = join(homedir(), ".cache/probescope/helm/bin/helm");
export const helm3Program = join(homedir(), ".cache/probescope/helm3/bin/helm");

export const kustomizeProgram = onPath("kustomize") ?? join(homedir(), ".cache/probescope/kustomize/bin/kustomize");

export function prometheusProgram(name: "prometheus" | "promtool"): string {
  return onPath(name) ?? join(homedir(), ".cache/probescope/prometheus/usr/bin", name);
}

export const oauth2ProxyProgram =
  onPath("oauth2-proxy") ?? join(homedir(), ".cache/probescope/oauth2-proxy/bin/oauth2-proxy");

/** A file in the folder of `cluster up`, such as `kubeconfig` or `ca.crt`. */
export function clusterFile(name: string): string {
  if (!E2E_CLUSTER) throw new Error("This test needs a cluster: set E2E_CLUSTER, or use ./dev test.");
  return resolve(E2E_CLUSTER, name);
}

function onPath(program: string): string | undefined {
  return PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}
