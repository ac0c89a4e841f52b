// Deletes the tests' namespaces after the last test. Deleting hundreds of them keeps the API server busy, which would
// slow any test that still runs.
import { randomBytes } from "node:crypto";
import { kubectl } from "./kubectl";
import { RUN_LABEL } from "./namespaces";
import { hasCluster } from "./settings";

export default function prepare(): (() => Promise<void>) | undefined {
  if (!hasCluster) return;
  const run = randomBytes(4).toString("hex");
  // The workers inherit it.
  process.env.E2E_RUN = run;
  return async () => {
    await kubectl(["delete", "namespaces", `--selector=${RUN_LABEL}=${run}`, "--wait=false"]);
  };
}
