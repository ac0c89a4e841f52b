import { connect, createServer, type Socket } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { Loopback } from "./loopback";

/** A public address that is known before the servers behind it start, and outlives them. */
export class Balancer {
  readonly loopback: Loopback;
  private port = 0;
  private isSilent = false;

  constructor(private readonly tls?: { key: string; cert: string }) {
    const accept = (client: Socket): void => this.accept(client);
    this.loopback = new Loopback(tls ? createTlsServer(tls, accept) : createServer(accept));
  }

  /** Chromium takes any name under localhost for loopback, and for another site than 127.0.0.1. */
  get url(): string {
    return `${this.tls ? "https" : "http"}://${this.loopback.address.replace("127.0.0.1", "probes.localhost")}`;
  }

  /** Ends the open connections, and sends new ones to the loopback server at `url`. */
  sendTo(url: string): void {
    this.port = Number(new URL(url).port);
    this.loopback.hangUp();
  }

  /** Connections stay open and carry nothing, as when the network has gone. New ones do too, until `recover`. */
  fallSilent(): void {
    this.isSilent = true;
    this.loopback.each((socket) => socket.unpipe().pause());
  }

  /** New connections work again. The silent ones stay so. */
  recover(): void {
    this.isSilent = false;
  }

  private accept(client: Socket): void {
    if (this.isSilent) return;
    const upstream = this.loopback.track(connect({ host: "127.0.0.1", port: this.port }));
    client.on("error", () => client.destroy()).on("close", () => upstream.destroy());
    upstream.on("close", () => client.end());
    client.pipe(upstream).pipe(client);
  }
}
