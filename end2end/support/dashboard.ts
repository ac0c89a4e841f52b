// A running dashboard, as a script sees it.
import { expect } from "@playwright/test";
import { request, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import type { Json } from "./kubectl";
import { Process } from "./process";

export interface Launch {
  args?: string[];
  env?: Record<string, string>;
  /** A path, or null for none at all. Default: the admin's, or `--demo` in the demo project. */
  kubeconfig?: string | null;
  /** Whether to wait for the first sync. Default true. */
  synced?: boolean;
}

export interface Ref {
  namespace: string;
  kind: string;
  name: string;
}

export interface Change {
  container?: string;
  field: string;
  from: Json;
  to: Json;
}

export interface EditOptions {
  dryRun?: boolean;
  headers?: Record<string, string>;
  acknowledge?: string[];
}

export interface Call {
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** Undefined unless the reply is JSON. */
  json: Json;
}

export function pagePath({ namespace, kind, name }: Ref): string {
  return `/workloads/${namespace}/${kind}/${name}`;
}

export function apiPath(ref: Ref): string {
  return `/api/v1${pagePath(ref)}`;
}

export class Dashboard {
  /** Such as `http://127.0.0.1:41234`. Set by `started`. */
  url = "";
  readonly process: Process;

  constructor({ args = [], env, kubeconfig }: Launch) {
    const listen = args.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
    const cluster = kubeconfig ? ["--kubeconfig", kubeconfig] : [];
    this.process = new Process([...listen, "--no-browser", ...cluster, ...args], env);
  }

  get log(): string {
    return this.process.log;
  }

  async started(): Promise<void> {
    this.url = (await this.process.printedUrl()).replace("0.0.0.0", "127.0.0.1").replace(/\/\?token=.*/, "");
  }

  async synced(): Promise<void> {
    await expect.poll(async () => (await this.request("/startz")).status, "the first sync ends").toBe(200);
  }

  stop(): Promise<void> {
    return this.process.stop();
  }

  /** Not `fetch`, which lets nobody set Host. Redirects are not followed. */
  request(path: string, { method = "GET", headers, body }: Call = {}): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const call = request(this.url + path, { method, headers, agent: false }, (reply) => {
        const { statusCode: status = 0, headers } = reply;
        const parse = (text: string): Json =>
          headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined;
        text(reply)
          .then((text) => resolve({ status, headers, text, json: parse(text) }))
          .catch(reject);
      });
      call.on("error", reject).end(body);
    });
  }

  /** Tries the readiness probe of `app`, unless `body` names another setting. */
  tryProbe(ref: Ref, body: Json = {}): Promise<Reply> {
    return this.request(`${apiPath(ref)}/try`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ container: "app", field: "readinessProbe", ...body }),
    });
  }

  /** The JSON of a reply that must be a 200. */
  async read(path: string): Promise<Json> {
    const reply = await this.request(path);
    if (reply.status !== 200) throw new Error(`GET ${path} answered ${reply.status}: ${reply.text}`);
    return reply.json;
  }

  status(): Promise<Json> {
    return this.read("/api/v1/status");
  }

  list(query: Record<string, string> = {}): Promise<Json> {
    return this.read(`/api/v1/workloads?${new URLSearchParams(query)}`);
  }

  /** The names in a list, in its order. */
  async names(query: Record<string, string>): Promise<string[]> {
    return (await this.list(query)).items.map((item: Json) => item.name);
  }

  /** Waits until the workload is known and its detail includes `expected`. */
  async detail(ref: Ref, expected: Json = {}, timeout = 60_000): Promise<Json> {
    let detail: Json;
    const read = async (): Promise<Json> => (detail = (await this.request(apiPath(ref))).json);
    try {
      await expect.poll(read, { timeout, intervals: [50, 100, 250] }).toMatchObject({ name: ref.name, ...expected });
    } catch (error) {
      // The matcher prints only the expected keys, and the reason is often in the others.
      const { health, pods, stops, timeline } = detail ?? {};
      console.error(`The last detail of ${ref.name}: ${JSON.stringify({ health, stops, timeline, pods })}`);
      throw error;
    }
    return detail;
  }

  /** Posts a form, as a browser without JavaScript would. */
  submit(path: string, fields: Record<string, string>, headers: Record<string, string> = {}): Promise<Reply> {
    return this.request(path, {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded", ...headers },
      body: new URLSearchParams(fields).toString(),
    });
  }

  /** Waits up to `wait` seconds for a container to run. */
  investigate(ref: Ref, wait = 90): Promise<Reply> {
    const headers = { "content-type": "application/json" };
    return this.request(`${apiPath(ref)}/investigation`, { method: "POST", headers, body: JSON.stringify({ wait }) });
  }

  edit(ref: Ref, changes: Change[], { dryRun = false, headers = {}, acknowledge }: EditOptions = {}): Promise<Reply> {
    return this.request(`${apiPath(ref)}/edits${dryRun ? "?dryRun=true" : ""}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ changes, acknowledge }),
    });
  }
}
