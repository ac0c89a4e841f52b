import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { request } from "node:https";
import { connect, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { admin } from "./kubeconfig";
import { Loopback } from "./loopback";

/** A patch that is no dry run is passed on, or answered with a status. */
type Fate = void | number;

/** A request, as `mishap` sees it. */
export interface Asked {
  method: string;
  /** `mishap` may change it, and the API server is then asked for that. */
  url: URL;
  kind: "watch" | "list" | "other";
}

export type Mishap =
  | void
  /** Answered by the front, and not passed on. */
  | { status: number; retryAfter?: number }
  /** Not passed on. */
  | "hang-up"
  | "never-answer"
  /** Passed on. The reply never comes, or stays open after the first bytes of its body. */
  | "lose-reply"
  | "stall-midway";

/** The admin's API server over plain HTTP, so that a test can see requests and step in before a write. */
export class HttpFront {
  /** Such as `PATCH /apis/apps/v1/…?dryRun=All`, or `CONNECT 127.0.0.1:16443` when it serves as a proxy. */
  readonly requests: string[] = [];
  beforeWrite: () => Fate | Promise<Fate> = () => {};
  /** As `beforeWrite`, for the patch of `managedFields` that follows an edit. `mishap` is not asked about that. */
  beforeRelease: () => Fate | Promise<Fate> = () => {};
  private readonly settingPatches: ("dry run" | "write")[] = [];
  /** Asked about every request. */
  mishap: (asked: Asked) => Mishap | Promise<Mishap> = () => {};
  /** The open ones, each with the API server's reply that feeds it. */
  private readonly watches = new Map<ServerResponse, IncomingMessage>();
  readonly loopback = new Loopback(
    createServer((call, reply) => void this.forward(call, reply)).on("connect", (call, socket) =>
      this.tunnel(call, socket as Socket),
    ),
  );

  /** `from` is the admin's kubeconfig of another cluster than the shared one. */
  constructor(private readonly from?: string) {}

  get url(): string {
    return `http://${this.loopback.address}`;
  }

  /** The patches of settings so far, in order. */
  patches(): ("dry run" | "write")[] {
    return [...this.settingPatches];
  }

  /** Ends the open watches, as their time limit would. */
  endWatches(): void {
    const open = [...this.watches.keys()];
    this.stallWatches();
    for (const reply of open) reply.end();
  }

  /** The open watches stay open, and carry nothing more. */
  stallWatches(): void {
    this.watches.forEach((answer, reply) => answer.unpipe(reply));
    this.watches.clear();
  }

  private async forward(call: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { method = "GET", url: asked = "/" } = call;
    this.requests.push(`${method} ${asked}`);
    const url = new URL(this.url + asked);
    const kind = url.searchParams.has("watch") ? "watch" : url.searchParams.has("limit") ? "list" : "other";
    const body = method === "PATCH" ? await text(call) : undefined;
    const isRelease = body?.includes("/metadata/managedFields/") ?? false;
    const isDryRun = asked.includes("dryRun=All");
    if (body !== undefined && !isRelease) this.settingPatches.push(isDryRun ? "dry run" : "write");
    const before = isRelease ? this.beforeRelease : this.beforeWrite;
    const fate = body !== undefined && !isDryRun ? await before() : undefined;
    if (typeof fate === "number") return refuse(reply, fate);
    const mishap = isRelease ? undefined : await this.mishap({ method, url, kind });
    if (typeof mishap === "object") return refuse(reply, mishap.status, mishap.retryAfter);
    if (mishap === "hang-up") return void reply.destroy();
    if (mishap === "never-answer") return;
    const { server, token, caFile } = admin(this.from);
    const headers = { authorization: `Bearer ${token}`, ...call.headers, host: server.host };
    const options = { method, path: url.pathname + url.search, headers, ca: readFileSync(caFile) };
    const upstream = request(server, options, (answer) => {
      if (mishap === "lose-reply") return void reply.destroy();
      reply.writeHead(answer.statusCode ?? 502, answer.headersDistinct).flushHeaders();
      if (mishap === "stall-midway") answer.once("data", (bytes) => reply.write(bytes.subarray(0, bytes.length / 2)));
      if (mishap) return;
      if (kind === "watch") this.watches.set(reply, answer);
      answer.on("error", () => reply.destroy()).pipe(reply);
    });
    reply.on("close", () => {
      this.watches.delete(reply);
      upstream.destroy();
    });
    upstream.on("error", () => reply.destroy());
    if (body === undefined) call.pipe(upstream);
    else upstream.end(body);
  }

  /** It leads to the API server and nowhere else. */
  private tunnel(call: IncomingMessage, client: Socket): void {
    const { host, hostname, port } = admin(this.from).server;
    this.requests.push(`CONNECT ${call.url}`);
    if (call.url !== host) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(this.loopback.track(connect(Number(port), hostname))).pipe(client);
  }
}

function refuse(reply: ServerResponse, code: number, retryAfter?: number): void {
  const status = { apiVersion: "v1", kind: "Status", status: "Failure", code, message: `try again later (${code})` };
  if (retryAfter) reply.setHeader("retry-after", retryAfter);
  reply.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(status));
}
