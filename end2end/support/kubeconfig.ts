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

export function admin(): { server: URL; token: string } {
  const { clusters, users } = parse(readFileSync(clusterFile("kubeconfig"), "utf8"));
  return { server: new URL(clusters[0].cluster.server), token: users[0].user.token };
}

/** Its one context is named `local`. */
export function writeKubeconfig(path: string, { cluster, user, namespace }: Login): string {
  const { server, token } = admin();
  const entry = { server: server.origin, "certificate-authority": clusterFile("ca.crt"), ...cluster };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "local",
    clusters: [{ name: "local", cluster: entry }],
    users: [{ name: "tester", user: user ?? { token } }],
    contexts: [{ name: "local", context: { cluster: "local", user: "tester", namespace } }],
  };
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}
