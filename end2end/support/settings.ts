// What the tests take from the environment.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";

const { CHROMIUM, CI, E2E_BINARY, E2E_CLUSTER, E2E_CONTEXT, E2E_KUBECONFIG, K8S_PREFIX, PATH = "" } = process.env;

export const end2end = resolve(import.meta.dirname, "..");
export const binary = resolve(E2E_BINARY || join(end2end, "../target/debug/probescope"));
export const inCi = CI === "true";

/** Whether the cluster is one of `cluster up`. */
export const hasOwnCluster = Boolean(E2E_CLUSTER);
/** A contributor's throw-away cluster, in its place. */
export const namedKubeconfig = E2E_KUBECONFIG ? resolve(E2E_KUBECONFIG) : undefined;
export const namedContext = E2E_CONTEXT || undefined;
export const hasCluster = hasOwnCluster || Boolean(namedKubeconfig);
/** In the title of a test that needs more than a cluster's API: its files, its node, a spare API server, or root. */
export const OWN_CLUSTER = "@own-cluster";

/** The folder that holds other projects' `crds/`. Empty where there is none. */
export const thirdParty = process.env.PROBESCOPE_THIRD_PARTY ?? "";

/** A PATH that has the cluster's own kubectl first. */
export const pathWithKubectl = join(K8S_PREFIX || join(homedir(), ".cache/k8s-1.34"), "bin") + delimiter + PATH;

/** The headless shell comes first, since the whole browser builds its toolbars anew for each test. */
const BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser"];
/** Undefined for Playwright's own. */
export const chromium = CHROMIUM ? (onPath(CHROMIUM) ?? CHROMIUM) : BROWSERS.map(onPath).find(Boolean);

export const helmProgram = join(homedir(), ".cache/probescope/helm/bin/helm");
export const helm3Program = join(homedir(), ".cache/probescope/helm3/bin/helm");

/** A conda environment with nginx, Redis, gunicorn and gRPC for Python. */
export const serversFolder = join(homedir(), ".cache/probescope/servers");

export const kustomizeProgram = onPath("kustomize") ?? join(homedir(), ".cache/probescope/kustomize/bin/kustomize");

export function prometheusProgram(name: "prometheus" | "promtool"): string {
  return onPath(name) ?? join(homedir(), ".cache/probescope/prometheus/usr/bin", name);
}

export const oauth2ProxyProgram =
  onPath("oauth2-proxy") ?? join(homedir(), ".cache/probescope/oauth2-proxy/bin/oauth2-proxy");

/** A file in the folder of `cluster up`. That of a named cluster has only `kubeconfig`, `ca.crt` and `home`. */
export function clusterFile(name: string): string {
  const folder = E2E_CLUSTER || process.env.E2E_NAMED_CLUSTER_FOLDER;
  if (!folder) throw new Error("This test needs a cluster: set E2E_CLUSTER or E2E_KUBECONFIG, or use ./dev test.");
  return resolve(folder, name);
}

function onPath(program: string): string | undefined {
  return PATH.split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}
