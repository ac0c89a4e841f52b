//! A workload's failures, latency and restarts over time, from what Prometheus has kept.
//!
//! ```text
//! ChartedWorkload ─Queries→ Prometheus ─Answers→ Trend
//! ```

mod pod_names;
mod query;
mod sentence;
mod window;

use std::collections::BTreeMap;

use serde::Serialize;

pub use self::pod_names::PodNames;
pub use self::query::{Queries, Sources};
pub use self::sentence::duration;
pub use self::window::{Range, Window};
use crate::record::rollouts::{self, Rollout};
use crate::{Evidence, Key, ProbeKind, Seconds, Time};

/// One value for each step, oldest first. `None` means that Prometheus has no sample, which is not the same as zero.
pub(crate) type Steps<T> = Vec<Option<T>>;

/// The facts about the workload that come from the cluster.
#[derive(Clone, Debug, PartialEq)]
pub struct ChartedWorkload {
    pub key: Key,
    pub pods: PodNames,
    /// Whether another workload's pods have similar names. If so, `pods` holds only the names of the current pods.
    pub has_namesake: bool,
    pub rollouts: Vec<Rollout>,
    /// The creation time of the workload's oldest active pod.
    running_since: Option<Time>,
    containers: Vec<String>,
    probes: Vec<Expected>,
}

/// A probe of the current template, with the container name under which the kubelet counts it.
#[derive(Clone, Debug, PartialEq)]
struct Expected {
    container: String,
    kind: ProbeKind,
    period: Seconds,
    timeout: Seconds,
}

/// One series of a Prometheus answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub labels: BTreeMap<String, String>,
    pub points: Vec<(Time, f64)>,
}

/// Each field holds the answer to the query of the same name in [`Queries`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answers {
    pub runs: Vec<Line>,
    pub pass_seconds: Vec<Line>,
    pub timed_passes: Vec<Line>,
    pub restarts: Vec<Line>,
    pub new_starts: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Trend {
    pub window: Window,
    /// The rollouts that the cluster still has a record of, oldest first.
    pub rollouts: Vec<Rollout>,
    pub containers: Vec<ContainerTrend>,
    /// The source of the restart counts, or `null` if Prometheus has neither source.
    pub restarts_from: Option<RestartSource>,
    /// Notes that say which data is missing, and why.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RestartSource {
    KubeStateMetrics,
    /// Restarts are counted from changes of a container's start time. This misses a start that no scrape saw.
    Kubelet,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ContainerTrend {
    pub name: String,
    pub probes: Vec<ProbeTrend>,
    pub restarts: Measure,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ProbeTrend {
    /// The kind of probe: `startupProbe`, `livenessProbe` or `readinessProbe`.
    #[serde(serialize_with = "field_of")]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub probe: ProbeKind,
    /// The number of checks in each step, counting both passes and failures.
    pub(crate) runs: Vec<Option<u64>>,
    pub failures: Measure,
    /// The mean time of a pass. The kubelet does not time a failure.
    pub latency_micros: Measure,
    /// The probe's current timeout, or `null` if the probe has been removed.
    pub timeout_seconds: Option<Seconds>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Measure {
    pub summary: String,
    /// One value for each step, oldest first, over all pods. A value is `null` where Prometheus has no sample.
    pub values: Vec<Option<u64>>,
}

fn field_of<S: serde::Serializer>(kind: &ProbeKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.field().key())
}

impl Measure {
    pub fn is_unknown(&self) -> bool {
        self.values.iter().all(Option::is_none)
    }
}

impl ChartedWorkload {
    /// Creates the subject. `neighbours` are the other workloads in the namespace, and `their_pods` are the names of
    /// the pods that do not belong to this workload.
    pub fn new<'a>(
        evidence: &Evidence<'_>,
        mut neighbours: impl Iterator<Item = &'a Key>,
        mut their_pods: impl Iterator<Item = &'a str>,
    ) -> Self {
        let all = PodNames::past_and_present(evidence);
        let has_namesake = their_pods.any(|name| all.contains(name))
            || neighbours.any(|key| all.shares_a_scheme_with(&PodNames::of(key.kind, &key.name)));
        // A pod's template is preferred, because it includes what was injected.
        let current = evidence.pods().iter().find(|observed| !observed.outdated);
        let containers = &current.map_or(&evidence.workload.template, |observed| &observed.pod.template).containers;
        let probes = containers.iter().flat_map(|container| {
            ProbeKind::ALL.into_iter().filter_map(|kind| {
                let probe = container.probe(kind)?;
                let container = container.reporter(kind).to_owned();
                Some(Expected { container, kind, period: probe.period, timeout: probe.timeout })
            })
        });
        Self {
            key: evidence.workload.key.clone(),
            pods: if has_namesake { PodNames::present(evidence) } else { all },
            has_namesake,
            rollouts: rollouts::of_workload(evidence).into_iter().map(|found| found.rollout).collect(),
            running_since: evidence
                .pods()
                .iter()
                .filter(|observed| observed.pod.is_active())
                .map(|observed| observed.pod.created)
                .min(),
            containers: containers.iter().map(|container| container.name.clone()).collect(),
            probes: probes.collect(),
        }
    }
}

impl Trend {
    pub fn new(subject: &ChartedWorkload, window: Window, answers: &Answers) -> Self {
        let mut rollouts: Vec<Rollout> =
            subject.rollouts.iter().copied().filter(|rollout| window.holds(rollout.at)).collect();
        rollouts.sort();
        let (restarts_from, restarts) = match (&answers.restarts, &answers.new_starts) {
            (counted, _) if !counted.is_empty() => (Some(RestartSource::KubeStateMetrics), counted),
            (_, starts) => ((!starts.is_empty()).then_some(RestartSource::Kubelet), starts),
        };
        // Removed containers and init containers are listed only if they have checks or restarts to show.
        let restarted = restarts.iter().filter(|line| line.points.iter().any(|(_, value)| *value >= 1.0));
        let mut names: Vec<&str> = subject.containers.iter().map(String::as_str).collect();
        for name in answers.runs.iter().chain(restarted).map(|line| line.label("container")) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let writer = sentence::SentenceWriter { window, latest_rollout: rollouts.last().copied() };
        let container = |name: &str| {
            let values = counts(&steps(window, restarts, &[("container", name)]));
            ContainerTrend {
                name: name.to_owned(),
                probes: ProbeKind::ALL
                    .into_iter()
                    .filter_map(|kind| probe(subject, &writer, answers, name, kind))
                    .collect(),
                restarts: Measure { summary: writer.restarts(&values, restarts_from), values },
            }
        };
        let containers = names.into_iter().map(container).collect();
        Self { window, rollouts, containers, restarts_from, notes: sentence::notes(subject, answers, restarts_from) }
    }
}

fn probe(
    subject: &ChartedWorkload,
    writer: &sentence::SentenceWriter,
    answers: &Answers,
    name: &str,
    kind: ProbeKind,
) -> Option<ProbeTrend> {
    let container = ("container", name);
    let probe_type = ("probe_type", kind.title());
    let of_probe = |lines| steps(writer.window, lines, &[container, probe_type]);
    let runs = counts(&of_probe(&answers.runs));
    let expected = subject.probes.iter().find(|expected| expected.container == name && expected.kind == kind);
    if expected.is_none() && runs.iter().all(Option::is_none) {
        return None;
    }
    // The kubelet has no series of failures until the first failure. If checks were counted, a missing series means
    // zero.
    let failed = counts(&steps(writer.window, &answers.runs, &[container, probe_type, ("result", "failed")]));
    let failed: Steps<u64> = runs.iter().zip(failed).map(|(runs, failed)| runs.and(failed.or(Some(0)))).collect();
    let timed: Steps<(f64, f64)> = (of_probe(&answers.pass_seconds).into_iter().zip(of_probe(&answers.timed_passes)))
        .map(|(seconds, passes)| seconds.zip(passes.filter(|passes| *passes >= 0.5)))
        .collect();
    let micros = |(seconds, passes): (f64, f64)| (seconds / passes * 1e6).round() as u64;
    let means: Steps<u64> = timed.iter().map(|step| step.map(micros)).collect();
    let overall = timed.into_iter().flatten().reduce(|a, b| (a.0 + b.0, a.1 + b.1)).map(micros);
    let timeout_seconds = expected.map(|expected| expected.timeout);
    Some(ProbeTrend {
        probe: kind,
        failures: Measure { summary: writer.failures(&runs, &failed), values: failed },
        latency_micros: Measure { summary: writer.latency(&means, overall, timeout_seconds), values: means },
        runs,
        timeout_seconds,
    })
}

impl Line {
    pub fn label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }
}

/// Returns the sum of the lines that have these labels, for each step.
fn steps(window: Window, lines: &[Line], labels: &[(&str, &str)]) -> Steps<f64> {
    let mut sums = vec![None; window.range.steps().into()];
    let lines = lines.iter().filter(|line| labels.iter().all(|(name, value)| line.label(name) == *value));
    for &(end, value) in lines.flat_map(|line| &line.points).filter(|(_, value)| value.is_finite() && *value >= 0.0) {
        if let Some(sum) = window.step_ending(end).and_then(|step| sums.get_mut(step)) {
            *sum = Some(sum.unwrap_or(0.0) + value);
        }
    }
    sums
}

fn counts(steps: &Steps<f64>) -> Steps<u64> {
    steps.iter().map(|step| step.map(|value| value.round() as u64)).collect()
}
