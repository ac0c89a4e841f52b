import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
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

  hangs(): void {
    this.runs("echo $$ >>hung; exec sleep 100");
  }

  runs(script: string): void {
    writeFileSync(join(this.folder, "next"), script);
    renameSync(join(this.folder, "next"), join(this.folder, "script"));
  }

  /** How many runs still hang. */
  hanging(): number {
    const file = join(this.folder, "hung");
    const pids = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
    return pids.filter((pid) => existsSync(`/proc/${pid}`)).length;
  }
}
