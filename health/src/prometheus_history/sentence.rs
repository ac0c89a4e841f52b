//! Describes in words what each chart shows.

use super::{Answers, ChartedWorkload, RestartSource, Rollout, Window};
use crate::Seconds;
use crate::text::words;

pub(crate) struct SentenceWriter {
    pub(crate) window: Window,
    pub(crate) latest_rollout: Option<Rollout>,
}

impl SentenceWriter {
    pub(crate) fn failures(&self, runs: &[Option<u64>], failed: &[Option<u64>]) -> String {
        let all = total(runs);
        let failures = total(failed);
        match (all, failures) {
            _ if runs.iter().all(Option::is_none) => "Prometheus has no count of this probe for this time.".to_owned(),
            (0, _) => "It did not run.".to_owned(),
            (1, 0) => "Its one check passed.".to_owned(),
            (1, _) => format!("Its one check failed{}", self.when(failed)),
            (_, 0) => format!("None of {} checks failed.", grouped(all)),
            _ => format!("{} of {} checks failed{}", grouped(failures), grouped(all), self.when(failed)),
        }
    }

    pub(crate) fn restarts(&self, restarts: &[Option<u64>], source: Option<RestartSource>) -> String {
        let is_exact = source == Some(RestartSource::KubeStateMetrics);
        match total(restarts) {
            _ if restarts.iter().all(Option::is_none) => {
                "Prometheus has no count of restarts for this time.".to_owned()
            }
            0 => if is_exact { "No restarts." } else { "No restart was seen." }.to_owned(),
            count => {
                let least = if is_exact { "" } else { "At least " };
                let plural = if count == 1 { "" } else { "s" };
                format!("{least}{} restart{plural}{}", grouped(count), self.when(restarts))
            }
        }
    }

    pub(crate) fn latency(&self, means: &[Option<u64>], overall: Option<u64>, timeout: Option<Seconds>) -> String {
        let Some((overall, (step, worst))) = overall.zip(peak(means)) else { return "No pass was timed.".to_owned() };
        let slowest = match worst >= overall.saturating_mul(2) {
            true => format!(", and {} {}", duration(worst), self.window.step_name(step)),
            false => String::new(),
        };
        let timeout = timeout.map(|seconds| format!(" The timeout is {}.", words::seconds(seconds)));
        format!("Passes took {} on average{slowest}.{}", duration(overall), timeout.unwrap_or_default())
    }

    /// Returns the end of a sentence that says when `counts` were above zero.
    fn when(&self, counts: &[Option<u64>]) -> String {
        let steps = || counts.iter().enumerate().filter(|(_, count)| **count > Some(0)).map(|(step, _)| step);
        let (Some(first), Some(last)) = (steps().next(), steps().next_back()) else { return ".".to_owned() };
        let place = match first == last {
            true => format!(", {}.", self.window.step_name(first)),
            false => format!(", the last {}.", self.window.step_name(last)),
        };
        // The sentence can name a rollout as the start only if there are samples from before the rollout.
        let began_with = self.latest_rollout.filter(|rollout| {
            let watched_before =
                (0..).zip(counts).any(|(step, count)| count.is_some() && self.window.start_of(step + 1) <= rollout.at);
            watched_before && self.window.start_of(first) >= rollout.at
        });
        match began_with.map(|rollout| rollout.revision) {
            Some(Some(number)) => format!("{place} There were none before revision {number}."),
            Some(None) => format!("{place} There were none before the last rollout."),
            None => place,
        }
    }
}

pub(crate) fn notes(subject: &ChartedWorkload, answers: &Answers, restarts_from: Option<RestartSource>) -> Vec<String> {
    let namesake = "Another workload here gives its pods names like this one's, so only the present pods are counted.";
    let no_runs = "Prometheus has no prober_probe_total for these pods in this time. \
                   Failures and latency need it to scrape /metrics/probes of each kubelet.";
    let no_latency = "Prometheus has no prober_probe_duration_seconds for these pods, so latency is unknown.";
    let passed = |line: &super::Line| line.label("result") == "successful";
    let restarts = match restarts_from {
        Some(RestartSource::KubeStateMetrics) => None,
        Some(RestartSource::Kubelet) => Some(
            "Prometheus has no kube_pod_container_status_restarts_total from kube-state-metrics for these pods, so \
             restarts are told from the kubelet's start times. That misses a run which no scrape saw, and counts a pod \
             that is made again under the same name.",
        ),
        None => Some(
            "Restarts are unknown: for these pods Prometheus has neither kube_pod_container_status_restarts_total from \
             kube-state-metrics nor container_start_time_seconds from the kubelet.",
        ),
    };
    let notes = [
        subject.has_namesake.then_some(namesake),
        (answers.runs.is_empty() && !subject.probes.is_empty()).then_some(no_runs),
        (answers.timed_passes.is_empty() && answers.runs.iter().any(passed)).then_some(no_latency),
        restarts,
    ];
    notes.into_iter().flatten().map(str::to_owned).collect()
}

/// Formats a duration, such as `0.4 ms`, `12 ms` or `1.5 s`.
pub fn duration(micros: u64) -> String {
    let tenths = |unit: f64| (micros as f64 / unit * 10.0).round() / 10.0;
    match micros {
        ..50 => "under 0.1 ms".to_owned(),
        50..10_000 => format!("{} ms", tenths(1e3)),
        10_000..999_500 => format!("{} ms", (micros + 500) / 1_000),
        _ => format!("{} s", tenths(1e6)),
    }
}

fn total(counts: &[Option<u64>]) -> u64 {
    counts.iter().flatten().fold(0, |sum, count| sum.saturating_add(*count))
}

fn peak(values: &[Option<u64>]) -> Option<(usize, u64)> {
    values.iter().enumerate().filter_map(|(step, value)| Some((step, (*value)?))).max_by_key(|(_, value)| *value)
}

fn grouped(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1_000), number % 1_000),
    }
}
