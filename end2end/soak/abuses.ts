// Each abuse is one round of something, and the pause before its next.
import { expect } from "@playwright/test";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApiServer } from "../support/api-server";
import { BadClients, inParallel } from "../support/bad-clients";
import { hugeDeployment, MALFORMED_SPECS, probeFailure, rollout, write } from "../support/bad-objects";
import { answered, graceChange } from "../support/changes";
import { apiPath, pagePath, type Dashboard, type Ref } from "../support/dashboard";
import type { HttpFront } from "../support/http-front";
import type { Json } from "../support/kubectl";
import { workload } from "../support/workloads";

export interface Rig {
  api: ApiServer;
  /** The dashboard's way to the API server. */
  front: HttpFront;
  /** The soak's own, on which nothing goes wrong. */
  door: HttpFront;
  dashboard: Dashboard;
}

export interface Abuse {
  name: string;
  pause: number;
  round: (i: number) => Promise<unknown>;
}

export const PLAIN: Ref = { namespace: "default", kind: "deployment", name: "plain" };
const HUGE: Ref = { ...PLAIN, name: "huge" };
const CORE = "/api/v1/namespaces/default";
const STREAMS = ["/live/fleet", "/live/status", `${pagePath(PLAIN)}/live`];
const PAGES = [
  "/",
  "/?q=service-001",
  "/activity",
  pagePath(PLAIN),
  `${pagePath(PLAIN)}/revisions`,
  "/api/v1/workloads",
];
const HEAVY = ["/report", "/api/v1/report", "/api/v1/snapshot", pagePath(HUGE)];

export function byClients({ dashboard }: Rig): Abuse[] {
  const [hasty, paths] = [new BadClients(dashboard), [...PAGES, ...STREAMS]];
  const linger = async (): Promise<void> => {
    const clients = new BadClients(dashboard);
    try {
      // Few are of the fleet, which changes all the time here and would make this a test of the CPU.
      await inParallel(200, 4, (i) => clients.neverRead(STREAMS[i % 20 ? 1 + (i % 2) : 0]));
      for (const path of [...HEAVY, `${pagePath(HUGE)}/live`]) await clients.neverRead(path);
      await inParallel(50, 4, (i) => (i % 2 ? clients.neverAsk() : clients.neverFinishHead("/")));
      await inParallel(10, 4, () => clients.neverFinishBody(`${apiPath(PLAIN)}/edits`, 50_000));
      // Past the dashboard's patience.
      await sleep(35_000);
    } finally {
      clients.leave();
    }
  };
  return [
    { name: "aborted page loads", pause: 40, round: (i) => hasty.abort(paths[i % paths.length], i % 3 === 0) },
    { name: "aborted reports", pause: 6_000, round: (i) => hasty.abort(HEAVY[i % HEAVY.length], i % 3 === 0) },
    { name: "crowds of 265 clients that never read or finish", pause: 0, round: linger },
  ];
}

export function byObjects({ door, dashboard }: Rig): Abuse[] {
  const event = (i: number): Promise<unknown> => {
    const subject = { namespace: "default", name: `gone-${i >> 1}`, uid: `gone-${i >> 1}` };
    return write(door, "POST", `${CORE}/events`, probeFailure(`flood-${i}`, subject, `${i} ${"x".repeat(1_000)}`));
  };
  const comeAndGo = async (collection: string, object: { metadata: { name: string } }): Promise<void> => {
    await write(door, "POST", collection, object);
    await sleep(500);
    await write(door, "DELETE", `${collection}/${object.metadata.name}`);
  };
  const pod = (i: number): Promise<void> => {
    const container = { lifecycle: { preStop: { exec: { command: ["echo", String(i)] } } } };
    return comeAndGo(`${CORE}/pods`, workload("Pod", `brief-${i}`, { container }));
  };
  const malformed = (i: number): Promise<void> => {
    const object = rollout(`malformed-${i}`, MALFORMED_SPECS[i % MALFORMED_SPECS.length]);
    return comeAndGo("/apis/argoproj.io/v1alpha1/namespaces/default/rollouts", object);
  };
  const huge = (i: number): Promise<unknown> =>
    write(door, "PATCH", "/apis/apps/v1/namespaces/default/deployments/huge", hugeDeployment("huge", `echo ${i}`));
  const race = async (i: number): Promise<void> => {
    const detail = await answered(200, dashboard.request(apiPath(PLAIN)));
    const edits = Array.from({ length: 20 }, (_, user) =>
      dashboard.edit(PLAIN, [graceChange(detail, i * 20 + user + 9)]),
    );
    if (!(await Promise.all(edits)).some((reply) => reply.status === 200)) throw new Error("no edit got through");
  };
  return [
    { name: "events", pause: 50, round: event },
    { name: "short-lived pods", pause: 0, round: pod },
    { name: "malformed custom resources", pause: 1_000, round: malformed },
    { name: "new 1 MB probe commands", pause: 15_000, round: huge },
    { name: "races of twenty edits", pause: 10_000, round: race },
  ];
}

/** Every pod of the fleet becomes unready at once, as when its database is lost, and then recovers. */
export function byOutage({ door }: Rig): Abuse {
  let pods: Json[] = [];
  const turn = (ready: boolean): Promise<unknown> =>
    inParallel(pods.length, 8, async (i) => {
      const { metadata, status } = pods[i];
      const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`;
      const conditions = [{ type: "Ready", status: ready ? "True" : "False", lastTransitionTime: new Date() }];
      const containerStatuses = status.containerStatuses.map((it: Json) => ({ ...it, ready }));
      const patch = (): Promise<unknown> => write(door, "PATCH", path, { status: { conditions, containerStatuses } });
      // The API server is away now and then.
      await expect(patch).toPass({ timeout: 60_000 });
    });
  const round = async (): Promise<void> => {
    const running = `${door.url}/api/v1/pods?fieldSelector=metadata.namespace!=default,status.phase=Running`;
    if (pods.length === 0) pods = (await (await fetch(running)).json()).items;
    await turn(false);
    await sleep(15_000);
    await turn(true);
  };
  // A failure that comes back within a minute would continue the last one.
  return { name: "fleet-wide outages", pause: 70_000, round };
}

/** One fault after another, since each would hide the next. */
export function byApiServer({ api, front }: Rig): Abuse {
  const during = async (seconds: number, mishap: HttpFront["mishap"]): Promise<void> => {
    front.mishap = mishap;
    front.endWatches();
    await sleep(seconds * 1_000);
    front.mishap = () => {};
  };
  const faults = [
    () => during(1, ({ kind }) => (kind === "watch" ? { status: 410 } : undefined)),
    () => api.restart(),
    () => during(5, () => ({ status: 429, retryAfter: 2 })),
    () =>
      during(12, ({ method, url }) =>
        method === "PATCH" && !url.searchParams.has("dryRun") ? "lose-reply" : undefined,
      ),
    () => during(10, () => "never-answer"),
    () => during(5, () => ({ status: 401 })),
    () => during(5, () => ({ status: 403 })),
    () => during(2, ({ kind }) => (kind === "watch" ? { status: 410 } : kind === "list" ? "stall-midway" : undefined)),
    async () => front.stallWatches(),
  ];
  return { name: "faults of the API server", pause: 15_000, round: (i) => faults[i % faults.length]() };
}
