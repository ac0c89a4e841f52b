import { readFileSync, writeFileSync } from "node:fs";
import { parse } from "yaml";
import type { Json } from "./kubectl";
import { clusterFile } from "./settings";

/** What differs from the admin's kubeconfig. */
export interface Login {
  /** Laid over the cluster entry: `server`, `proxy-url`. */
  cluster?: Json;
  /** In place of the admin's token. */
  user?: Json;
  /** The context's own. */
  namespace?: string;
}

/** `from` is the admin's kubeconfig of another cluster than the shared one. */
export function admin(from = clusterFile("kubeconfig")): { server: URL; token: string; caFile: string } {
  const { clusters, users } = parse(readFileSync(from, "utf8"));
  const { server, "certificate-authority": caFile } = clusters[0].cluster;
  return { server: new URL(server), token: users[0].user.token, caFile };
}

/** Its one context is named `local`. */
export function writeKubeconfig(path: string, { cluster, user, namespace }: Login, from?: string): string {
  const { server, token, caFile } = admin(from);
  const entry = { server: server.origin, "certificate-authority": caFile, ...cluster };
  return writeConfig(path, entry, user ?? { token }, namespace);
}

/** As `writeKubeconfig`, but it takes nothing from the admin's. */
export function writeConfig(path: string, cluster: Json, user: Json, namespace?: string): string {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "local",
    clusters: [{ name: "local", cluster }],
    users: [{ name: "tester", user }],
    contexts: [{ name: "local", context: { cluster: "local", user: "tester", namespace } }],
  };
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}
