//! The PromQL of a history. Prometheus sums over the pods, so an answer is as small for 5,000 as for one.
//!
//! `increase` will not do: it estimates, and it misses the first failure, with which the kubelet's series begins.

use super::{Range, Subject};
use crate::text::promql::Matchers;

/// How far back a series' previous sample is looked for. A crash loop's pauses last 5 minutes.
const LOOK_BACK: &str = "10m";
/// A pod that Prometheus first sees within this many seconds of its start has all its counts placed there.
const YOUNG: i64 = 300;
/// An earlier template's probes may have run more often than the present one's.
const MIN_YOUNG_RUNS: i64 = 60;

/// Range queries, to be evaluated at the end of each step.
#[derive(Clone, Debug, PartialEq)]
pub struct Queries {
    /// By `container`, `probe_type` and `result`.
    pub runs: String,
    /// These two are by `container` and `probe_type`.
    pub pass_seconds: String,
    pub timed_passes: String,
    /// By `container`, from kube-state-metrics.
    pub restarts: String,
    /// By `container`, from the kubelet. Needed only when `restarts` gives nothing.
    pub new_starts: String,
}

impl Queries {
    /// `cluster` picks one cluster's series from a store that holds several.
    pub fn new(subject: &Subject, range: Range, cluster: &Matchers) -> Self {
        let step = range.step_seconds();
        let pods = cluster.clone().equal("namespace", &subject.key.namespace).matching("pod", &subject.pods.regex());
        let counter = |series: String, of_pod, kept| Counter { series, of_pod, kept, step };

        let runs = counter(pods.select("prober_probe_total"), "pod,pod_uid", "container,probe_type,result");
        let shortest_period = subject.probes.iter().map(|probe| probe.period).min().unwrap_or(1).max(1);
        let young_runs = (YOUNG / shortest_period).max(MIN_YOUNG_RUNS);
        let mut if_old = vec![format!("and on (pod) (({} unless {}) > {young_runs})", runs.first(), runs.before())];
        // A crash loop counts few runs however old it is. But if a pod had long been there unseen, nobody was scraping.
        if_old.extend(subject.running_since.map(|since| {
            format!("and on () (vector(time()) > {}) unless on () {}", (since + step + YOUNG).0, runs.before())
        }));
        let timed = |metric| counter(pods.select(metric), "pod", "container,probe_type").gain(&if_old);

        let restarts = pods.clone().matching("__name__", "kube_pod_(init_)?container_status_restarts_total").select("");
        let created = pods.select("kube_pod_created");
        let unless_young = format!("unless on (pod) (max_over_time({created}[{step}s]) > time() - {})", step + YOUNG);
        Self {
            runs: runs.gain(&if_old),
            pass_seconds: timed("prober_probe_duration_seconds_sum"),
            timed_passes: timed("prober_probe_duration_seconds_count"),
            restarts: counter(restarts, "pod,uid", "container").gain(&[unless_young]),
            new_starts: new_starts(&pods.not_matching("container", "|POD"), step),
        }
    }
}

/// Copies of a series, from two replicas or two jobs, are merged before anything is subtracted or summed.
struct Counter {
    series: String,
    /// The labels that tell one pod from another.
    of_pod: &'static str,
    /// Those that the answer keeps.
    kept: &'static str,
    step: i64,
}

impl Counter {
    fn merged(&self, by: &str, copies: &str) -> String {
        format!("{by} by ({},{}) ({copies})", self.of_pod, self.kept)
    }

    fn before(&self) -> String {
        self.merged("max", &format!("last_over_time({}[{LOOK_BACK}] offset {}s)", self.series, self.step))
    }

    fn first(&self) -> String {
        self.merged("min", &format!("min_over_time({}[{}s])", self.series, self.step))
    }

    /// What it rose by in a step. A new series rose from zero, unless one of `if_old` keeps it: the first counts of a pod
    /// that ran long before Prometheus saw it are of no known time.
    fn gain(&self, if_old: &[String]) -> String {
        let samples = format!("{}[{}s]", self.series, self.step);
        let last = self.merged("max", &format!("last_over_time({samples})"));
        let across_reset = self.merged("max", &format!("increase({samples}) and resets({samples}) > 0"));
        let base = if_old.iter().fold(self.before(), |base, is_old| format!("{base} or ({} {is_old})", self.first()));
        format!("sum by ({}) ({across_reset} or ({last} - ({base}) >= 0) or {last})", self.kept)
    }
}

/// The minutes in which a container's latest start time moved on. cAdvisor has a series for each run and
/// `/metrics/resource` one for them all, and the two differ by a second or so.
fn new_starts(containers: &Matchers, step: i64) -> String {
    let series = containers.select("container_start_time_seconds");
    let latest = |span: &str| format!("max by (pod,container) (max_over_time({series}{span}))");
    let now = latest("[1m]");
    let before = latest(&format!("[{LOOK_BACK}] offset 1m"));
    // A second short, since Prometheus 2 counts both ends of a range.
    format!("sum by (container) (sum_over_time((({now} > bool {before} + 3) or {now} * 0)[{}s:1m]))", step - 1)
}
