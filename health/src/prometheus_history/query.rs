//! Builds the PromQL for a history. Prometheus sums over the pods, so an answer is as small for 5,000 pods as for one.
//!
//! `increase` alone is not enough. It only estimates, and it misses the first failure, because the kubelet's series
//! begins with that failure.

use super::{ChartedWorkload, Range};
use crate::Seconds;
use crate::text::promql::{LabelNames, Matchers};

/// The query looks this far back for the previous sample of a series. The pauses of a crash loop last 5 minutes.
const LOOK_BACK: &str = "10m";
/// If Prometheus first sees a pod within this many seconds of its start, all its counts so far are placed in that step.
const YOUNG: Seconds = Seconds(300);
/// A pod with up to this many checks can always count as young, because an earlier template may have probed more often.
const MIN_YOUNG_RUNS: i64 = 60;
const RESTART_METRICS: [&str; 2] =
    ["kube_pod_container_status_restarts_total", "kube_pod_init_container_status_restarts_total"];

/// The label names of each source of metrics. Each source is scraped by its own job, so they can differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sources {
    pub probes: LabelNames,
    pub restarts: LabelNames,
    pub starts: LabelNames,
}

impl Sources {
    /// One metric of each source, in the order of the fields.
    pub const METRICS: [&str; 3] = ["prober_probe_total", RESTART_METRICS[0], "container_start_time_seconds"];
    pub const USUAL: Self = Self { probes: LabelNames::USUAL, restarts: LabelNames::USUAL, starts: LabelNames::USUAL };
}

/// The range queries, which are evaluated at the end of each step.
#[derive(Clone, Debug, PartialEq)]
pub struct Queries {
    /// The number of checks, by `container`, `probe_type` and `result`.
    pub runs: String,
    /// The total duration of the passes. This query and `timed_passes` are grouped by `container` and `probe_type`.
    pub pass_seconds: String,
    pub timed_passes: String,
    /// The number of restarts by `container`, from kube-state-metrics.
    pub restarts: String,
    /// The number of new starts by `container`, from the kubelet. It is needed only when `restarts` returns nothing.
    pub new_starts: String,
}

impl Queries {
    /// Builds the queries. `cluster` selects one cluster's series from a store that holds several clusters.
    pub fn new(subject: &ChartedWorkload, range: Range, cluster: &Matchers, sources: Sources) -> Self {
        let step = range.step_seconds();
        let pods = |names: LabelNames| {
            cluster.clone().equal(names.namespace, &subject.key.namespace).matching(names.pod, &subject.pods.regex())
        };
        let probed = pods(sources.probes);
        let LabelNames { pod, container, .. } = sources.probes;
        let runs = Counter {
            series: probed.select("prober_probe_total"),
            of_pod: format!("{pod},pod_uid"),
            kept: format!("{container},probe_type,result"),
            step,
        };
        let shortest_period =
            subject.probes.iter().map(|probe| probe.period).min().unwrap_or(Seconds(1)).max(Seconds(1));
        let young_runs = (YOUNG / shortest_period).max(MIN_YOUNG_RUNS);
        let mut if_old = vec![format!("and on ({pod}) (({} unless {}) > {young_runs})", runs.first(), runs.before())];
        // A pod in a crash loop has few checks, however old it is. But if a pod existed for long and has no samples,
        // nothing was scraping, so its first counts are old.
        if_old.extend(subject.running_since.map(|since| {
            format!("and on () (vector(time()) > {}) unless on () {}", (since + step + YOUNG).0, runs.before())
        }));
        let timed = |metric| {
            let kept = format!("{container},probe_type");
            Counter { series: probed.select(metric), of_pod: pod.to_owned(), kept, step }.gain(&if_old)
        };
        Self {
            runs: runs.gain(&if_old),
            pass_seconds: timed("prober_probe_duration_seconds_sum"),
            timed_passes: timed("prober_probe_duration_seconds_count"),
            restarts: restarts(&pods(sources.restarts), sources.restarts, step),
            new_starts: new_starts(pods(sources.starts), sources.starts, step),
        }
    }
}

fn restarts(pods: &Matchers, LabelNames { pod, container, .. }: LabelNames, step: Seconds) -> String {
    let created = pods.select("kube_pod_created");
    let unless_young =
        [format!("unless on ({pod}) (max_over_time({created}[{}s]) > time() - {})", step.0, (step + YOUNG).0)];
    let counter = |metric| Counter {
        series: pods.select(metric),
        of_pod: format!("{pod},uid"),
        kept: container.to_owned(),
        step,
    };
    // Google Managed Prometheus refuses a regex for `__name__`, so each metric is selected by itself.
    RESTART_METRICS.map(|metric| counter(metric).gain(&unless_young)).join(" or ")
}

/// Copies of a series, from two replicas or two jobs, are merged before anything is subtracted or summed.
struct Counter {
    series: String,
    /// The labels that identify a pod.
    of_pod: String,
    /// The labels that the answer keeps.
    kept: String,
    step: Seconds,
}

impl Counter {
    fn merged(&self, by: &str, copies: &str) -> String {
        format!("{by} by ({},{}) ({copies})", self.of_pod, self.kept)
    }

    fn before(&self) -> String {
        self.merged("max", &format!("last_over_time({}[{LOOK_BACK}] offset {}s)", self.series, self.step.0))
    }

    fn first(&self) -> String {
        self.merged("min", &format!("min_over_time({}[{}s])", self.series, self.step.0))
    }

    /// Returns the query for the counter's increase in a step. A new series counts from zero, unless one of `if_old`
    /// matches it. If a pod ran long before Prometheus saw it, the time of its first counts is unknown.
    fn gain(&self, if_old: &[String]) -> String {
        let samples = format!("{}[{}s]", self.series, self.step.0);
        let last = self.merged("max", &format!("last_over_time({samples})"));
        let across_reset = self.merged("max", &format!("increase({samples}) and resets({samples}) > 0"));
        let base = if_old.iter().fold(self.before(), |base, is_old| format!("{base} or ({} {is_old})", self.first()));
        format!("sum by ({}) ({across_reset} or ({last} - ({base}) >= 0) or {last})", self.kept)
    }
}

/// Returns the query that counts the minutes in which a container's latest start time increased. cAdvisor has one
/// series for each start, and `/metrics/resource` has one for all starts. The two differ by about a second.
fn new_starts(pods: Matchers, LabelNames { pod, container, .. }: LabelNames, step: Seconds) -> String {
    let series = pods.not_matching(container, "|POD").select("container_start_time_seconds");
    let latest = |span: &str| format!("max by ({pod},{container}) (max_over_time({series}{span}))");
    let now = latest("[1m]");
    let before = latest(&format!("[{LOOK_BACK}] offset 1m"));
    // The range is one second shorter than the step, because Prometheus 2 includes both ends of a range.
    format!("sum by ({container}) (sum_over_time((({now} > bool {before} + 3) or {now} * 0)[{}s:1m]))", step.0 - 1)
}
