import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { binary } from "./settings";

/** One run of the binary. It inherits only PATH, so it never finds the developer's own cluster or settings. */
export class Process {
  stdout = "";
  /** All of stderr so far. */
  log = "";
  /** The exit code, or null after a signal. */
  readonly exited: Promise<number | null>;
  private readonly child: ChildProcessWithoutNullStreams;

  constructor(args: string[], env: Record<string, string> = {}) {
    const home = mkdtempSync(join(tmpdir(), "probescope-home-"));
    this.child = spawn(binary, args, { env: { PATH: process.env.PATH, HOME: home, NO_COLOR: "1", ...env } });
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    this.child.stderr.setEncoding("utf8").on("data", (text) => (this.log += text));
    this.child.on("error", (error) => (this.log += error.message));
    this.exited = new Promise<number | null>((resolve) => {
      this.child.on("close", resolve);
      // An exec plugin that outlives it can hold the pipes open.
      this.child.on("exit", (code) => setTimeout(resolve, 1000, code).unref());
    }).finally(() => rmSync(home, { recursive: true, force: true }));
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  printedUrl(): Promise<string> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        const url = /(http:\/\/\S+).*\n/.exec(this.stdout)?.[1];
        if (url) resolve(url.replace(/\/$/, ""));
      };
      this.child.stdout.on("data", look);
      look();
      void this.exited.then((code) => reject(new Error(`probescope exited with ${code}:\n${this.log}`)));
    });
  }

  async stop(): Promise<void> {
    this.child.kill("SIGTERM");
    const patience = setTimeout(() => this.child.kill("SIGKILL"), 3000);
    await this.exited;
    clearTimeout(patience);
  }
}
