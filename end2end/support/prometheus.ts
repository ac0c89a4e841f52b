// A real Prometheus on loopback, with a past that the test writes.
import { expect } from "@playwright/test";
import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { admin } from "./kubeconfig";
import type { Json } from "./kubectl";
import { Loopback } from "./loopback";
import { clusterFile, prometheusProgram } from "./settings";

export interface Series {
  metric: string;
  labels: Record<string, string>;
  /** Seconds since 1970 and a value, oldest first. */
  samples: [number, number][];
}

/** Scrapes the test cluster's kubelet by way of the API server. */
export function kubeletJob(name: string, path: string): Json {
  const { server, token } = admin();
  return {
    job_name: name,
    scrape_interval: "3s",
    scheme: "https",
    metrics_path: `/api/v1/nodes/node-1/proxy${path}`,
    authorization: { credentials: token },
    tls_config: { ca_file: clusterFile("ca.crt") },
    static_configs: [{ targets: [server.host] }],
  };
}

export class Prometheus {
  url = "";
  private readonly folder = mkdtempSync(join(tmpdir(), "probescope-prometheus-"));
  private child?: ChildProcess;

  async start({ jobs = [], past = [] }: { jobs?: Json[]; past?: Series[] }): Promise<void> {
    const [config, data] = [join(this.folder, "prometheus.yml"), join(this.folder, "data")];
    writeFileSync(config, JSON.stringify({ scrape_configs: jobs }));
    if (past.length > 0) await this.backfill(past, data);
    const args = [`--config.file=${config}`, `--storage.tsdb.path=${data}`, "--web.listen-address=127.0.0.1:0"];
    this.child = spawn(prometheusProgram("prometheus"), args, { stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    this.child.on("error", (error) => (log += error.message));
    this.child.stderr?.setEncoding("utf8").on("data", (text) => (log += text));
    await expect.poll(() => log).toContain("ready to receive web requests");
    this.url = `http://${/Listening on" .*address=(127\.0\.0\.1:\d+)/.exec(log)?.[1]}`;
  }

  async stop(): Promise<void> {
    if (this.child?.kill("SIGKILL")) await once(this.child, "close");
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async backfill(past: Series[], data: string): Promise<void> {
    const lines = past.flatMap(({ metric, labels, samples }) => {
      const pairs = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
      return samples.map(([time, value]) => `${metric}{${pairs}} ${value} ${time}\n`);
    });
    const file = join(this.folder, "past.txt");
    writeFileSync(file, `${lines.join("")}# EOF\n`);
    const command = ["tsdb", "create-blocks-from", "--max-block-duration=200h", "openmetrics", file, data];
    await promisify(execFile)(prometheusProgram("promtool"), command);
  }
}

/** Stands before a Prometheus under /prom, as an ingress does. With `tls`, it has the API server's certificate. */
export class PrometheusFront {
  readonly loopback: Loopback;
  queries = 0;
  /** While true, a request on a used connection is lost, as if that connection's idle time had just ended. */
  dropsUsedConnections = false;
  private readonly usedConnections = new WeakSet<object>();
  private held?: Promise<void>;

  constructor(
    private readonly upstream: string,
    private readonly authorization: string,
    tls = false,
  ) {
    const forward = (call: IncomingMessage, reply: ServerResponse): void => void this.forward(call, reply);
    const [cert, key] = ["tls.crt", "tls.key"].map((name) => readFileSync(clusterFile(name)));
    this.loopback = new Loopback(tls ? createTlsServer({ cert, key }, forward) : createServer(forward));
  }

  /** Answers nothing until the function that it gives is called. */
  hold(): () => void {
    let release = (): void => {};
    this.held = new Promise((resolve) => (release = resolve));
    return release;
  }

  private async forward(call: IncomingMessage, reply: ServerResponse): Promise<void> {
    if (this.dropsUsedConnections && this.usedConnections.has(call.socket)) return void call.socket.destroy();
    this.usedConnections.add(call.socket);
    if (call.headers.authorization !== this.authorization) return void reply.writeHead(401).end();
    if (!call.url?.startsWith("/prom/api/")) return void reply.writeHead(404).end();
    this.queries += Number(call.url.endsWith("query_range"));
    await this.held;
    const url = this.upstream + call.url.slice("/prom".length);
    const upstream = request(url, { method: call.method, headers: call.headers }, (answer) => {
      answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    call.pipe(upstream.on("error", () => reply.destroy()));
  }
}
