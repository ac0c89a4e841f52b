import { once } from "node:events";
import type { AddressInfo, Server, Socket } from "node:net";

/** A test's own server on a free loopback port. */
export class Loopback {
  private readonly sockets = new Set<Socket>();

  constructor(private readonly server: Server) {
    // Node would close an idle HTTP connection after 5 s. A busy worker does that late, just as a client reuses it.
    if ("keepAliveTimeout" in server) server.keepAliveTimeout = 0;
    server.on("connection", (socket) => this.track(socket));
  }

  get address(): string {
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async listen(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  /** Makes `hangUp` end this socket too. */
  track(socket: Socket): Socket {
    this.sockets.add(socket);
    return socket.on("error", () => socket.destroy()).on("close", () => this.sockets.delete(socket));
  }

  each(action: (socket: Socket) => void): void {
    this.sockets.forEach(action);
  }

  hangUp(): void {
    this.each((socket) => socket.destroy());
  }

  close(): void {
    this.server.close();
    this.hangUp();
  }
}
