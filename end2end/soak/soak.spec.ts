// Every abuse at once, for SOAK_MINUTES. It needs no browser and no shared cluster.
import { expect, test } from "@playwright/test";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiServer } from "../support/api-server";
import { openFiles, residentMegabytes } from "../support/bad-clients";
import { hugeDeployment, laxCrd } from "../support/bad-objects";
import { Dashboard } from "../support/dashboard";
import type { Json } from "../support/kubectl";
import { install } from "../support/owners";
import { deployment } from "../support/workloads";
import { byApiServer, byClients, byObjects, byOutage, PLAIN, type Abuse, type Rig } from "./abuses";

const MINUTES = Number(process.env.SOAK_MINUTES || 10);
const [WORKLOADS, PODS_EACH] = [500, 3];
/** Shares of the run. All before the first is warm-up. */
const [EARLY, LATE] = [
  [0.35, 0.6],
  [0.75, 1],
];
/** An allocator gives memory back unevenly. */
const allowance = (megabytes: number): number => megabytes * 1.1 + 4;
const PAGE_PATIENCE = Number(process.env.SOAK_PATIENCE || 10) * 1_000;

interface Sample {
  megabytes: number;
  files: number;
  /** Milliseconds for the slowest ordinary page. */
  slowest: number;
}

/** Rounds fail while the API server is away. */
async function repeat({ name, pause, round }: Abuse, over: AbortSignal): Promise<void> {
  let [done, failed, last] = [0, 0, ""];
  while (!over.aborted) {
    await round(done + failed).then(
      () => done++,
      (error) => ([failed, last] = [failed + 1, `, the last with: ${String(error).slice(0, 1_000)}`]),
    );
    await sleep(Math.max(pause, failed ? 20 : 0), null, { signal: over }).catch(() => {});
  }
  console.log(`${done} ${name} (${failed} more failed${last})`);
  expect.soft(done, name).toBeGreaterThan(failed / 4);
}

async function sample(dashboard: Dashboard): Promise<Sample> {
  let slowest = 0;
  for (const path of ["/", "/activity", "/api/v1/workloads?q=service", "/healthz"]) {
    const began = performance.now();
    const reply = await Promise.race([dashboard.request(path), sleep(PAGE_PATIENCE, null, { ref: false })]);
    expect(reply?.status, `the answer to ${path}`).toBe(200);
    slowest = Math.max(slowest, Math.round(performance.now() - began));
  }
  return { megabytes: Math.round(residentMegabytes(dashboard)), files: openFiles(dashboard), slowest };
}

async function abuse(rig: Rig): Promise<Sample[]> {
  const [samples, over, began] = [[] as Sample[], new AbortController(), Date.now()];
  const abuses = [...byClients(rig), ...byObjects(rig), byOutage(rig), byApiServer(rig)].map((it) =>
    repeat(it, over.signal),
  );
  try {
    while (Date.now() - began < MINUTES * 60_000) {
      if (samples.push(await sample(rig.dashboard)) % 20 === 1) {
        console.log(`${Math.round((Date.now() - began) / 1_000)} s: ${JSON.stringify(samples.at(-1))}`);
      }
      await sleep(1_000);
    }
  } finally {
    over.abort();
    await Promise.all(abuses);
  }
  return samples;
}

function medianMemory(samples: Sample[], [from, to]: number[]): number {
  const part = samples.slice(samples.length * from, samples.length * to).map((it) => it.megabytes);
  return part.toSorted((a, b) => a - b)[part.length >> 1];
}

test("under every abuse at once, pages answer and memory stays flat", async ({}, info) => {
  const api = new ApiServer();
  let dashboard: Dashboard | undefined;
  try {
    await api.start();
    await api.fill(WORKLOADS, PODS_EACH);
    await install(api.kubectl, laxCrd("argoproj.io", "Rollout"));
    await api.apply(deployment(PLAIN.name), hugeDeployment("huge"));
    const [front, door] = [await api.front(), await api.front()];
    // The fleet's nodes do not exist.
    const running = (dashboard = new Dashboard({ kubeconfig: front.kubeconfig, args: ["--probe-metrics", "off"] }));
    await running.started();
    await running.synced();

    const samples = await abuse({ api, front, door, dashboard: running });
    writeFileSync(info.outputPath("samples.json"), JSON.stringify(samples));
    const [early, late] = [medianMemory(samples, EARLY), medianMemory(samples, LATE)];
    const most = (figure: keyof Sample): number => Math.max(...samples.map((it) => it[figure]));
    console.log(`Memory: ${early} MiB after warm-up, ${late} MiB at the end, ${most("megabytes")} MiB at most.`);
    console.log(`The slowest ordinary page took ${most("slowest")} ms.`);
    expect.soft(late, "memory at the end").toBeLessThanOrEqual(allowance(early));

    await expect.poll(async () => (await running.status()).outage).toBeNull();
    const deployments = async (): Promise<number> => (await running.list({ kind: "deployment" })).total;
    await expect.poll(deployments).toBe(WORKLOADS + 2);
    const { incidents } = await running.read("/api/v1/activity");
    // A short-lived pod that could not be deleted keeps its incident open, so this counts recoveries.
    const largest = Math.max(0, ...incidents.map((it: Json) => it.recovered));
    console.log(`In the largest incident, ${largest} workloads failed and recovered.`);
    expect(largest, "the recoveries in the largest incident").toBeGreaterThan(WORKLOADS / 2);
    await expect.poll(() => openFiles(running)).toBeLessThan(100);
    expect(running.log).not.toContain("panicked at");
  } finally {
    writeFileSync(info.outputPath("probescope.log"), dashboard?.log ?? "");
    await dashboard?.stop();
    await api.stop();
  }
});
