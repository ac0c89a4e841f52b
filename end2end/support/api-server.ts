// An API server of a test's own, with no nodes, for what would disturb other tests: swapping and removing CRDs.
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { kubectl, runAsAdmin } from "./kubectl";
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
async function threeFreePorts(): Promise<number> {
  for (let port = 21_000 + (process.pid % 3_000) * 3; ; port += 3) {
    if ((await Promise.all([port, port + 1, port + 2].map(tryPort))).every(Boolean)) return port;
  }
}

export class ApiServer {
  private readonly folder = mkdtempSync(join(tmpdir(), "probescope-api-"));
  readonly kubeconfig = join(this.folder, "cluster/kubeconfig");
  readonly kubectl = (args: string[], input?: string): Promise<string> =>
    kubectl(["--kubeconfig", this.kubeconfig, "--cache-dir", mkdtempSync(join(this.folder, "cache-")), ...args], input);

  async start(): Promise<void> {
    await this.script("up-api", `PORT=${await threeFreePorts()}`);
  }

  async stop(): Promise<void> {
    await this.script("down");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private script(command: string, ...variables: string[]): Promise<string> {
    const prefix = `K8S_PREFIX=${process.env.K8S_PREFIX || join(homedir(), ".cache/k8s-1.34")}`;
    return runAsAdmin("env", [prefix, ...variables, SCRIPT, command, join(this.folder, "cluster")]);
  }
}
