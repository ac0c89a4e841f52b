//! Parses the kubelet's `/metrics/probes`: how often each probe has passed and failed, and how long a pass takes.

mod digest;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::digest::Digest;
use crate::{ProbeKind, Time};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Reading {
    /// The time at which the reading was requested.
    pub at: Time,
    /// The next reading is expected within this many seconds. A sweep of a large cluster takes minutes.
    pub next_within: u16,
}

/// One reading of one kubelet. It borrows from the text that it was parsed from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scrape<'a> {
    /// The series of each pod, by namespace and pod name.
    pods: BTreeMap<(&'a str, &'a str), Vec<Series<'a>>>,
}

/// All the metrics that the kubelet publishes for one probe of one container.
#[derive(Clone, Debug, PartialEq)]
pub struct Series<'a> {
    pub container: &'a str,
    pub kind: ProbeKind,
    /// The counts by pod uid, because a pod that is recreated under its old name is counted separately.
    counts: Vec<(&'a str, Counts)>,
    seconds: f64,
    timed_runs: f64,
    /// The histogram bucket with the most checks so far, as its count and its bound in seconds.
    fullest: Option<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
}

/// Parses the metrics and never fails. Unreadable lines and other metrics are skipped.
pub fn parse(text: &str) -> Scrape<'_> {
    let mut scrape = Scrape::default();
    for line in text.lines() {
        scrape.read(line);
    }
    scrape
}

impl<'a> Scrape<'a> {
    /// Returns the namespace, the name and the series of each pod.
    pub fn pods(&self) -> impl Iterator<Item = (&'a str, &'a str, &[Series<'a>])> {
        self.pods.iter().map(|(&(namespace, pod), series)| (namespace, pod, series.as_slice()))
    }

    fn read(&mut self, line: &'a str) -> Option<()> {
        let (metric, rest) = line.trim_start().strip_prefix("prober_probe_")?.split_once('{')?;
        let (labels, rest) = read_labels(rest)?;
        let value = rest.split_whitespace().next()?.parse().ok()?;
        self.add(metric, |name| labels.iter().find(|(key, _)| *key == name).map(|&(_, value)| value), value)
    }

    /// Adds a sample, or returns `None` if it is skipped. `metric` is the part of the name after `prober_probe_`.
    pub fn add(&mut self, metric: &str, label: impl Fn(&str) -> Option<&'a str>, value: f64) -> Option<()> {
        let value = Some(value).filter(|number| number.is_finite() && *number >= 0.0)?;
        let kind = ProbeKind::ALL.into_iter().find(|kind| Some(kind.title()) == label("probe_type"))?;
        let container = label("container")?;
        let of_pod = self.pods.entry((label("namespace")?, label("pod")?)).or_default();
        let fresh = || Series { container, kind, counts: Vec::new(), seconds: 0.0, timed_runs: 0.0, fullest: None };
        let series = find_or_push(of_pod, |series| series.container == container && series.kind == kind, fresh)?;
        match metric {
            "total" => {
                let uid = label("pod_uid").unwrap_or_default();
                let (_, counts) =
                    find_or_push(&mut series.counts, |known| known.0 == uid, || (uid, Counts::default()))?;
                match label("result")? {
                    "successful" => counts.passed = value as u32,
                    "failed" => counts.failed = value as u32,
                    _ => {}
                }
            }
            "duration_seconds_sum" => series.seconds = value,
            "duration_seconds_count" => series.timed_runs = value,
            "duration_seconds_bucket" => {
                let bound = label("le")?.parse().ok().filter(|bound: &f64| *bound >= 0.0)?;
                if series.fullest.is_none_or(|(runs, least)| value > runs || (value == runs && bound < least)) {
                    series.fullest = Some((value, bound));
                }
            }
            _ => {}
        }
        Some(())
    }
}

impl Series<'_> {
    /// Returns the counts of the pod with this uid. Counts with no uid match any pod that has the name.
    pub fn counts(&self, pod_uid: &str) -> Option<Counts> {
        self.counts.iter().find(|(uid, _)| *uid == pod_uid || uid.is_empty()).map(|&(_, counts)| counts)
    }

    pub fn mean_micros(&self) -> Option<u32> {
        (self.timed_runs >= 1.0).then(|| (self.seconds / self.timed_runs * 1e6).round() as u32)
    }

    /// Returns an upper bound for the duration of the timed checks, or `None` if one was beyond the last bucket.
    pub fn within_millis(&self) -> Option<u32> {
        let holds_all = |&(runs, bound): &(f64, f64)| runs >= self.timed_runs.max(1.0) && bound.is_finite();
        self.fullest.filter(holds_all).map(|(_, bound)| (bound * 1e3).round() as u32)
    }
}

fn find_or_push<T>(items: &mut Vec<T>, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> Option<&mut T> {
    let position = items.iter().position(matches).unwrap_or_else(|| {
        items.push(make());
        items.len() - 1
    });
    items.get_mut(position)
}

/// Returns the labels and the text after the closing brace. Escapes are not decoded, as no Kubernetes name has one.
pub(super) fn read_labels(mut text: &str) -> Option<(Vec<(&str, &str)>, &str)> {
    let mut labels = Vec::with_capacity(6);
    loop {
        text = text.trim_start_matches([',', ' ']);
        if let Some(rest) = text.strip_prefix('}') {
            return Some((labels, rest));
        }
        let (name, rest) = text.split_once("=\"")?;
        let mut escaped = false;
        let end = rest.find(|character| {
            let closes = character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
            closes
        })?;
        labels.push((name, rest.get(..end)?));
        text = rest.get(end + 1..)?;
    }
}
