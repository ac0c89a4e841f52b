import { connect, createServer, type Socket } from "node:net";
import { admin } from "./kubeconfig";
import { Loopback } from "./loopback";

/** Stands in front of the API server, as a network that can fail. */
export class TcpProxy {
  private state: "open" | "cut" | "stalled" = "open";
  readonly loopback = new Loopback(createServer({ noDelay: true }, (client) => this.accept(client)));

  /** For a kubeconfig. */
  get server(): string {
    return `https://${this.loopback.address}`;
  }

  /** Ends every connection, and each new one at once. */
  cut(): void {
    this.state = "cut";
    this.loopback.hangUp();
  }

  /** Connections stay open and new ones are taken, but no byte passes. */
  stall(): void {
    this.state = "stalled";
    this.loopback.each((socket) => socket.pause());
  }

  restore(): void {
    this.state = "open";
    this.loopback.each((socket) => socket.resume());
  }

  private accept(client: Socket): void {
    if (this.state === "cut") return void client.destroy();
    const { hostname, port } = admin().server;
    const upstream = this.loopback.track(connect({ host: hostname, port: Number(port), noDelay: true }));
    this.forward(client, upstream);
    this.forward(upstream, client);
  }

  // Not `pipe`, which would resume a stalled socket whenever its peer drains.
  private forward(from: Socket, to: Socket): void {
    from.on("data", (bytes) => to.write(bytes)).on("close", () => to.end());
    if (this.state === "stalled") from.pause();
  }
}
