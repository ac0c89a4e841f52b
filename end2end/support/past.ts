// A week of one namespace, as two replicas of Prometheus would have kept it in a store for two clusters.
import type { Series } from "./prometheus";

const HOUR = 3600;
const SCRAPE = 300;

/** A value by the hours that are left until now. Undefined while there is no series. */
type Curve = (hoursAgo: number) => number | undefined;

/** A counter that takes each value from so many hours ago on. */
function steps(...levels: [number, number | undefined][]): Curve {
  return (ago) => levels.findLast(([since]) => ago <= since)?.[1];
}

/**
 * In the cluster `eu`, the liveness probe of `cart` failed 13 times this week and 9 times today, and its container
 * restarted 4 and 3 times. Nothing was scraped from 72 to 48 hours ago. `legacy` restarted 3 times today.
 */
export function week(namespace: string): Series[] {
  const now = Math.floor(Date.now() / 1000 / SCRAPE) * SCRAPE;
  const series: Series[] = [];
  const pod = (name: string, from: number, until: number, cluster = "eu") => {
    const add = (metric: string, more: Record<string, string>, curve: Curve): void => {
      for (const [replica, lag] of Object.entries({ a: 11, b: 170 })) {
        const samples: [number, number][] = [];
        for (let time = now - from * HOUR + lag; time < now - until * HOUR; time += SCRAPE) {
          const value = curve((now - time) / HOUR);
          if (value !== undefined) samples.push([time, value]);
        }
        series.push({ metric, labels: { cluster, replica, namespace, pod: name, container: "app", ...more }, samples });
      }
    };
    const probe = { probe_type: "Liveness" };
    const count = (result: string, curve: Curve): void =>
      add("prober_probe_total", { ...probe, pod_uid: name, result }, curve);
    const passes = (curve: Curve, seconds: Curve = (ago) => (curve(ago) ?? 0) * 0.02): void => {
      count("successful", curve);
      add("prober_probe_duration_seconds_count", probe, curve);
      add("prober_probe_duration_seconds_sum", probe, seconds);
    };
    const restarts = (createdAgo: number, curve: Curve): void => {
      add("kube_pod_created", {}, () => now - createdAgo * HOUR);
      add("kube_pod_container_status_restarts_total", { uid: name }, curve);
    };
    return { add, passes, restarts, failures: (curve: Curve) => count("failed", curve) };
  };
  const runsSince = (since: number, ago: number): number => Math.floor((since - ago) * 360);

  // It was old when first scraped, and its kubelet restarted 96.5 hours ago.
  const old = pod("cart-7d9c5b6f44-x2k9p", 144, 72);
  old.passes((ago) => runsSince(ago > 96.5 ? 900 : 96.5, ago));
  old.failures(steps([144, 700], [120, 704], [96.5, undefined]));
  old.restarts(900, steps([144, 9], [120, 10]));

  // Its series of failures begins with the first, and its passes took 900 ms for one hour.
  const later = pod("cart-b98ffd89b-9pv5b", 48, 0.5);
  const slowHours = (ago: number): number => Math.min(Math.max(4 - ago, 0), 1);
  later.passes(
    (ago) => runsSince(48, ago),
    (ago) => runsSince(48, ago) * 0.02 + slowHours(ago) * 360 * 0.88,
  );
  later.failures(steps([10, 1], [3.5, 4], [3.1, 6]));
  later.restarts(48, steps([48, 0], [3.5, 1], [3.1, 2]));

  // It lived for one scrape.
  const brief = pod("cart-b98ffd89b-4k4hp", 20, 19.93);
  brief.failures(() => 3);
  brief.restarts(20, () => 1);

  for (const other of [pod("cart-api-b98ffd89b-9pv5b", 9, 1), pod("cart-97764fc79-4k4hp", 9, 1, "us")]) {
    other.failures((ago) => runsSince(9, ago));
    other.restarts(9, (ago) => runsSince(9, ago));
  }

  // No kube-state-metrics: /metrics/resource has one series, and cAdvisor one for each run and one for the sandbox.
  const legacy = pod("legacy-0", 12, 1);
  const starts = [500, 8, 6, 2];
  const startedAt = (ago: number): number => now - ago * HOUR;
  legacy.add(
    "container_start_time_seconds",
    {},
    steps(...starts.map((ago): [number, number] => [ago, startedAt(ago)])),
  );
  legacy.add("container_start_time_seconds", { container: "", id: "sandbox" }, (ago) => startedAt(Math.ceil(ago)));
  starts.forEach((ago, run) => {
    const lasts = steps([ago - 0.1, startedAt(ago) + 1], [starts[run + 1] ?? 0, undefined]);
    legacy.add("container_start_time_seconds", { id: `run-${run}` }, lasts);
  });
  return series;
}
