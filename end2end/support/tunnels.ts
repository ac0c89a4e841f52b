// The cluster has a network of its own. These lead into it and out of it, through unix sockets that both sides see.
import { expect } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer, type NetConnectOpts, type Server } from "node:net";
import { join } from "node:path";
import { Loopback } from "./loopback";
import { NODE_IP, startOnNode, type Running } from "./on-node";
import { clusterFile, pathWithKubectl } from "./settings";

export class Tunnels {
  // Not TMPDIR, which can be long: the path of a unix socket holds 108 bytes.
  private readonly folder = mkdtempSync("/tmp/probescope-tunnels-");
  private readonly servers: Loopback[] = [];
  private readonly relays: Running[] = [];

  /** Gives a loopback URL that leads to this port of a pod's own address. */
  async toPod(ip: string, port: number): Promise<string> {
    const path = join(this.folder, `${ip}-${port}`);
    await this.relayOnNode(`UNIX-LISTEN:${path},fork`, `TCP:${ip}:${port},nodelay`);
    const loopback = this.keep(forwarder({ path }));
    await loopback.listen();
    return `http://${loopback.address}`;
  }

  /** Gives the loopback URL of a `kubectl port-forward`. */
  async portForward(namespace: string, target: string, port: number): Promise<string> {
    const args = ["--namespace", namespace, "port-forward", "--address=127.0.0.1", target, `:${port}`];
    const env = { PATH: pathWithKubectl, HOME: clusterFile("home"), KUBECONFIG: clusterFile("kubeconfig") };
    const child = spawn("kubectl", args, { env });
    let output = "";
    child.stdout.on("data", (text) => (output += text));
    this.relays.push({ output: () => output, stop: async () => child.kill() });
    await expect.poll(() => output).toContain("Forwarding from");
    return `http://${/from (\S+)/.exec(output)?.[1]}`;
  }

  /** Lets pods reach a test's loopback server, at the same port of the node's address. */
  async fromPods(port: number): Promise<void> {
    const path = join(this.folder, String(port));
    const server = forwarder({ host: "127.0.0.1", port });
    this.keep(server);
    await once(server.listen(path), "listening");
    await this.relayOnNode(`TCP-LISTEN:${port},bind=${NODE_IP},reuseaddr,fork`, `UNIX-CONNECT:${path}`);
  }

  async close(): Promise<void> {
    this.servers.forEach((server) => server.close());
    await Promise.all(this.relays.map((relay) => relay.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private keep(server: Server): Loopback {
    const loopback = new Loopback(server);
    this.servers.push(loopback);
    return loopback;
  }

  private async relayOnNode(from: string, to: string): Promise<void> {
    const relay = startOnNode("socat", "-d", "-d", from, to);
    this.relays.push(relay);
    await expect.poll(relay.output).toContain("listening on");
  }
}

function forwarder(to: NetConnectOpts): Server {
  return createServer({ noDelay: true }, (client) => {
    const upstream = connect(to).on("error", () => client.destroy());
    client.on("close", () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  });
}
