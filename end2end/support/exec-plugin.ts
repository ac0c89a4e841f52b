import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "./kubectl";

const API_VERSION = "client.authentication.k8s.io/v1";

/** A credential plugin, as EKS and GKE use. */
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

  gives(status: Json): void {
    const credential = { apiVersion: API_VERSION, kind: "ExecCredential", status };
    writeFileSync(join(this.folder, "credential"), JSON.stringify(credential));
    this.runs("cat credential");
  }

  /** Asks a question on the terminal, before it does what it was last told to do. */
  asks(question: string, answer: string): void {
    const then = readFileSync(join(this.folder, "script"), "utf8");
    this.runs(`printf '${question}' >&2; [ -t 0 ] && read -r code && [ "$code" = ${answer} ] || exit 1; ${then}`);
  }

  private runs(script: string): void {
    writeFileSync(join(this.folder, "script"), script);
  }
}
