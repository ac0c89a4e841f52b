import { createServer, request, type IncomingMessage, type ServerResponse } from "node:http";
import { Loopback } from "./loopback";

/** An ingress that sends one prefix to the dashboard, and has nothing else. */
export class PathRouter {
  /** The requests that were not under the prefix. */
  readonly strays: string[] = [];
  readonly loopback = new Loopback(createServer((call, reply) => this.route(call, reply)));

  constructor(
    private readonly prefix: string,
    private readonly upstream: string,
    /** Whether it takes the prefix off, as a rewrite rule does. */
    private readonly strips: boolean,
  ) {}

  /** With the prefix. */
  get url(): string {
    return `http://${this.loopback.address}${this.prefix}`;
  }

  private route(call: IncomingMessage, reply: ServerResponse): void {
    const { method, headers, url = "" } = call;
    const rest = url.slice(this.prefix.length);
    if (!url.startsWith(this.prefix) || /^[^/?]/.test(rest)) {
      this.strays.push(`${method} ${url}`);
      return void reply.writeHead(404).end();
    }
    const path = this.strips ? rest.replace(/^\/?/, "/") : url;
    const upstream = request(this.upstream, { method, path, headers }, (answer) => {
      reply.writeHead(answer.statusCode ?? 502, answer.headersDistinct).flushHeaders();
      answer.pipe(reply);
    });
    reply.on("close", () => upstream.destroy());
    call.pipe(upstream.on("error", () => reply.destroy()));
  }
}
