import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "./kubectl";

const API_VERSION = "client.authentication.k8s.io/v1";

/** A credential plugin, as EKS and GKE use, whose behaviour a test can change while the dashboard runs. */
export class ExecPlugin {
  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true });
  }

  /** For a kubeconfig. It works only if its arguments and environment are passed on. */
  get user(): Json {
    const env = [{ name: "PLUGIN_FOLDER", value: this.folder }];
    const args = ["-c", 'cd "$PLUGIN_FOLDER" && . ./script'];
    return { exec: { apiVersion: API_VERSION, command: "sh", args, env, interactiveMode: "IfAvailable" } };
  }

  /** With `seconds`, each credential expires that long after it is given. */
  gives(status: Json, seconds?: number): void {
    writeFileSync(join(this.folder, "status"), JSON.stringify(status));
    const format = "+%Y-%m-%dT%H:%M:%SZ";
    const expiry = seconds ? `s/^{/{\\"expirationTimestamp\\":\\"$(date -u -d '${seconds} sec' ${format})\\",/` : "";
    const credential = `{"apiVersion":"${API_VERSION}","kind":"ExecCredential","status":%s}`;
    this.runs(`printf '${credential}' "$(sed "${expiry}" status)"`);
  }

  fails(message: string): void {
    writeFileSync(join(this.folder, "message"), message);
    this.runs("cat message >&2; exit 1");
  }

  /** Prints a message, and goes on when it is told what to give. */
  waits(message: string): void {
    this.runs(`echo '${message}' >&2; until grep -q '^printf' script; do sleep 0.2; done; . ./script`);
  }

  /** Asks a question on the terminal, before it does what it was last told to do. */
  asks(question: string, answer: string): void {
    const then = readFileSync(join(this.folder, "script"), "utf8");
    this.runs(`printf '${question}' >&2; [ -t 0 ] && read -r code && [ "$code" = ${answer} ] || exit 1; ${then}`);
  }

  runs(script: string): void {
    writeFileSync(join(this.folder, "next"), script);
    renameSync(join(this.folder, "next"), join(this.folder, "script"));
  }
}
