// Clients that treat a dashboard badly, and what that costs it.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect, type Socket } from "node:net";
import type { Dashboard } from "./dashboard";

export class BadClients {
  private readonly sockets = new Set<Socket>();
  private readonly address: URL;

  constructor(dashboard: Dashboard) {
    this.address = new URL(dashboard.url);
  }

  /** Asks for a page, a stream or a download, and takes none of it. */
  neverRead(path: string): Promise<Socket> {
    return this.send(`${this.head("GET", path)}\r\n`);
  }

  neverAsk(): Promise<Socket> {
    return this.send("");
  }

  neverFinishHead(path: string): Promise<Socket> {
    return this.send(this.head("GET", path));
  }

  neverFinishBody(path: string, bytes = 1_000): Promise<Socket> {
    const headers = `content-type: application/json\r\ncontent-length: ${bytes + 1}\r\n`;
    return this.send(`${this.head("POST", path)}${headers}\r\n${" ".repeat(bytes)}`);
  }

  /** Hangs up as soon as the request is sent or, if `midway`, at the first bytes of the reply. */
  async abort(path: string, midway: boolean): Promise<void> {
    const socket = await this.neverRead(path);
    if (midway) await new Promise((resolve) => socket.once("data", resolve).once("close", resolve).resume());
    socket.destroy();
  }

  leave(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  private head(method: string, path: string): string {
    return `${method} ${path} HTTP/1.1\r\nhost: ${this.address.host}\r\n`;
  }

  private async send(text: string): Promise<Socket> {
    const socket = connect(Number(this.address.port), this.address.hostname).pause();
    this.sockets.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => this.sockets.delete(socket));
    await once(socket, "connect");
    await new Promise((resolve) => socket.write(text, resolve));
    return socket;
  }
}

export function openFiles(dashboard: Dashboard): number {
  return readdirSync(`/proc/${dashboard.process.pid}/fd`).length;
}

export function residentMegabytes(dashboard: Dashboard): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${dashboard.process.pid}/status`, "utf8"))?.[1]) / 1024;
}

/** Runs `job` `count` times, `width` at once. */
export async function inParallel(count: number, width: number, job: (i: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await job(next++);
  };
  await Promise.all(Array.from({ length: width }, worker));
}
