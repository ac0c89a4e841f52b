import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { request } from "node:https";
import { connect, type Socket } from "node:net";
import { admin } from "./kubeconfig";
import { Loopback } from "./loopback";
import { clusterFile } from "./settings";

/** A patch that is no dry run is passed on, answered with a status, or passed on with its reply lost. */
type Fate = void | number | "lose-reply";

/** The admin's API server over plain HTTP, so that a test can see requests and step in before a write. */
export class HttpFront {
  /** Such as `PATCH /apis/apps/v1/…?dryRun=All`, or `CONNECT 127.0.0.1:16443` when it serves as a proxy. */
  readonly requests: string[] = [];
  beforeWrite: () => Fate | Promise<Fate> = () => {};
  readonly loopback = new Loopback(
    createServer((call, reply) => void this.forward(call, reply)).on("connect", (call, socket) =>
      this.tunnel(call, socket as Socket),
    ),
  );

  get url(): string {
    return `http://${this.loopback.address}`;
  }

  /** The patches so far, in order. */
  patches(): ("dry run" | "write")[] {
    const patches = this.requests.filter((line) => line.startsWith("PATCH"));
    return patches.map((line) => (line.includes("dryRun=All") ? "dry run" : "write"));
  }

  private async forward(call: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { method, url: path = "/" } = call;
    this.requests.push(`${method} ${path}`);
    const fate = method === "PATCH" && !path.includes("dryRun=All") ? await this.beforeWrite() : undefined;
    if (typeof fate === "number") {
      const status = { apiVersion: "v1", kind: "Status", status: "Failure", code: fate, message: "try again later" };
      return void reply.writeHead(fate, { "content-type": "application/json" }).end(JSON.stringify(status));
    }
    const { server, token } = admin();
    const headers = { ...call.headers, host: server.host, authorization: `Bearer ${token}` };
    const upstream = request(server, { method, path, headers, ca: readFileSync(clusterFile("ca.crt")) }, (answer) => {
      if (fate === "lose-reply") return void reply.destroy();
      reply.writeHead(answer.statusCode ?? 502, answer.headersDistinct).flushHeaders();
      answer.pipe(reply);
    });
    reply.on("close", () => upstream.destroy());
    call.pipe(upstream.on("error", () => reply.destroy()));
  }

  /** It leads to the API server and nowhere else. */
  private tunnel(call: IncomingMessage, client: Socket): void {
    const { host, hostname, port } = admin().server;
    this.requests.push(`CONNECT ${call.url}`);
    if (call.url !== host) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(this.loopback.track(connect(Number(port), hostname))).pipe(client);
  }
}
