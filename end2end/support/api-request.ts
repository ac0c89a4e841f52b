// Requests straight to the API server. Starting kubectl costs some 70 ms of CPU, which is too much for what every test
// does, and for what a test polls.
import { readFileSync } from "node:fs";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { admin } from "./kubeconfig";
import type { Json } from "./kubectl";

const GROUPS: Record<string, string> = {
  pods: "/api/v1",
  events: "/api/v1",
  serviceaccounts: "/api/v1",
  replicationcontrollers: "/api/v1",
  deployments: "/apis/apps/v1",
  statefulsets: "/apis/apps/v1",
  daemonsets: "/apis/apps/v1",
  replicasets: "/apis/apps/v1",
  cronjobs: "/apis/batch/v1",
  jobs: "/apis/batch/v1",
};

/** Takes a kind in the singular or the plural. Gives undefined for a kind that only kubectl can look up. */
export function collectionPath(namespace: string, kind: string): string | undefined {
  const resource = kind.endsWith("s") ? kind : `${kind}s`;
  return GROUPS[resource] && `${GROUPS[resource]}/namespaces/${namespace}/${resource}`;
}

let login: ReturnType<typeof admin> | undefined;

/** Sends it as the admin, and fails unless it succeeds. */
export function apiRequest(method: string, path: string, body?: Json): Promise<Json> {
  const { server, token, caFile } = (login ??= admin());
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const options = { method, headers, ca: readFileSync(caFile, "utf8") };
  return new Promise((resolve, reject) => {
    const call = request(new URL(path, server), options, (reply) => {
      const { statusCode: status = 0 } = reply;
      text(reply)
        .then((answer) => {
          if (status >= 300) throw new Error(`${method} ${path} answered ${status}: ${answer}`);
          resolve(JSON.parse(answer));
        })
        .catch(reject);
    });
    call.on("error", reject).end(body && JSON.stringify(body));
  });
}
