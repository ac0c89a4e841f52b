// An API server of a test's own, for what would disturb other tests, or needs a second cluster. It has no
// controllers and no kubelet, so a test writes pods and statuses itself.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { HttpFront } from "./http-front";
import { admin, writeKubeconfig } from "./kubeconfig";
import { runWith, type Json } from "./kubectl";
import { end2end } from "./settings";

const SCRIPT = join(end2end, "cluster/cluster");

/** The port, or undefined if it is taken. */
function tryPort(port: number): Promise<number | undefined> {
  return new Promise((resolve) => {
    const server = createServer().on("error", () => resolve(undefined));
    server.listen(port, "127.0.0.1", () => {
      const bound = (server.address() as AddressInfo).port;
      server.close(() => resolve(bound));
    });
  });
}

/** Below the range that the kernel hands out, so that no connection takes one meanwhile. */
let nextPort = 21_000 + (process.pid % 300) * 30;

async function threeFreePorts(): Promise<number> {
  for (;;) {
    const port = (nextPort += 3);
    if ((await Promise.all([port, port + 1, port + 2].map(tryPort))).every(Boolean)) return port;
  }
}

export class ApiServer {
  private readonly folder = mkdtempSync(join(tmpdir(), "probescope-api-"));
  readonly kubeconfig = join(this.folder, "cluster/kubeconfig");
  readonly caFile = join(this.folder, "cluster/ca.crt");
  readonly kubectl = (args: string[], input?: string): Promise<string> =>
    this.run("kubectl", ["--cache-dir", mkdtempSync(join(this.folder, "cache-")), ...args], {}, input);
  private readonly fronts: HttpFront[] = [];

  async start(): Promise<void> {
    await this.script("up-api", { PORT: String(await threeFreePorts()) });
  }

  /** Into the namespace that each names, else `default`. */
  async apply(...items: Json[]): Promise<void> {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    await this.kubectl(["apply", "--server-side", "--force-conflicts", "--filename", "-"], list);
  }

  /** Deployments with running pods, 50 to a namespace: see `cluster/fleet`. */
  async fill(workloads: number, podsEach: number): Promise<void> {
    const args = [join(this.folder, "cluster"), String(workloads), String(podsEach)];
    await this.run(join(end2end, "cluster/fleet"), args, { PORT: admin(this.kubeconfig).server.port });
  }

  /** A proxy before it, which ends when it does. */
  async front(): Promise<HttpFront & { kubeconfig: string }> {
    const front = new HttpFront(this.kubeconfig);
    const path = join(this.folder, `front-${this.fronts.push(front)}.kubeconfig`);
    await front.loopback.listen();
    const login = { cluster: { server: front.url }, user: {} };
    return Object.assign(front, { kubeconfig: writeKubeconfig(path, login, this.kubeconfig) });
  }

  /** Kills kube-apiserver, and starts it again on the same port and etcd once `meanwhile` is done. */
  async restart(meanwhile: () => Promise<unknown> = async () => {}): Promise<void> {
    await this.script("stop-api");
    await meanwhile();
    await this.script("start-api");
  }

  /** Starts kube-apiserver again, with more flags. */
  async restartWith(flags: string[]): Promise<void> {
    await this.script("stop-api");
    await this.run(SCRIPT, ["start-api", join(this.folder, "cluster"), ...flags], {});
  }

  async stop(): Promise<void> {
    for (const front of this.fronts) front.loopback.close();
    if (existsSync(join(this.folder, "cluster/host-pids"))) await this.script("down");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private script(command: string, variables = {}): Promise<string> {
    return this.run(SCRIPT, [command, join(this.folder, "cluster")], variables);
  }

  private run(program: string, args: string[], variables: Record<string, string>, input?: string): Promise<string> {
    const K8S_PREFIX = process.env.K8S_PREFIX || join(homedir(), ".cache/k8s-1.34");
    return runWith({ HOME: this.folder, KUBECONFIG: this.kubeconfig, K8S_PREFIX, ...variables }, program, args, input);
  }
}
