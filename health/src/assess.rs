//! Derives the health, the probe states and the diagnoses of a workload from the evidence about it.

pub mod causes;
pub mod episodes;
pub mod lives;
pub mod past;
pub mod rollout;
pub mod state;
pub mod stops;
#[cfg(test)]
pub(crate) mod tests;
pub mod timeline;

use serde::Serialize;

use crate::assess::past::PastPod;
use crate::assess::state::Subject;
use crate::assess::stops::PodStop;
use crate::model::field::PerProbe;
use crate::model::pod::{ContainerStatus, RunState};
use crate::model::retired::Retired;
use crate::model::template::Relay;
use crate::model::workload::{Failed, OwnerFailure};
use crate::rules::drain::ProxyExit;
use crate::rules::{self, Findings, Severity};
use crate::time::Clock;
use crate::{
    Cause, ClusterFlags, Container, Diagnosis, Event, History, Kind, Pod, ProbeKind, ProbeStatus, Service, Time,
    Workload,
};

/// Without a startup probe, a pod has this many seconds after its readiness delay to become ready.
const START_UP_ALLOWANCE: i64 = 60;
/// A controller has this many seconds to create a pod before the pod counts as missing.
const CREATION_ALLOWANCE: i64 = 10;
/// A failed preStop hook is reported for this many seconds, so a deleted pod is kept for the same time.
pub const DEPARTED_FOR: i64 = 600;

/// The overall health of a workload. The values are in order, worst first.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Failing,
    AtRisk,
    Starting,
    Unknown,
    Healthy,
    Idle,
}

impl Health {
    pub const ALL: [Health; 6] =
        [Health::Failing, Health::AtRisk, Health::Starting, Health::Unknown, Health::Healthy, Health::Idle];

    pub const fn is_problem(self) -> bool {
        matches!(self, Health::Failing | Health::AtRisk)
    }

    pub const fn slug(self) -> &'static str {
        match self {
            Health::Failing => "failing",
            Health::AtRisk => "at-risk",
            Health::Starting => "starting",
            Health::Unknown => "unknown",
            Health::Healthy => "healthy",
            Health::Idle => "idle",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Evidence<'a> {
    pub workload: &'a Workload,
    /// The number of pods that the workload wants. For a CronJob, it is the number that its Jobs want.
    pub wanted: u32,
    /// The pods of the workload. This is `None` while they load, or if there is no permission to read them.
    pub pods: Option<Vec<ObservedPod<'a>>>,
    /// The time since which the workload has had too few pods. It is set only if the workload had enough before.
    pub short_since: Option<Time>,
    /// The start of the failure that the workload was in at its last assessment.
    pub failing_since: Option<Time>,
    /// The ReplicaSets or Jobs of the workload, without their templates. It leaves out those in `retired`.
    pub pod_owners: Vec<&'a Workload>,
    pub retired: Vec<&'a Retired>,
    /// Events about the workload itself and about its ReplicaSets or Jobs.
    pub events: Vec<&'a Event>,
    /// The last known state of the pods deleted within [`DEPARTED_FOR`] seconds. Only pods with a preStop hook are
    /// needed, because the event about a failed hook can arrive after the pod is gone.
    pub departed: Vec<ObservedPod<'a>>,
    /// The deleted pods that had trouble, oldest first.
    pub past: Vec<&'a PastPod>,
    /// How the last deleted pods stopped, oldest first.
    pub stops: Vec<&'a PodStop>,
    /// The Services that send traffic to the workload. This is `None` if the Services cannot be read.
    pub services: Option<Vec<&'a Service>>,
    /// The whole policy, also the parts about other workloads.
    pub policy: &'a rules::Policy,
    /// The flags with which a command in a diagnosis names the cluster.
    pub cluster_flags: &'a ClusterFlags,
    /// Remarks about the manifest, if the workload was read from one.
    pub remarks: Option<&'a rules::Remarks>,
}

#[derive(Clone, Copy, Debug)]
pub struct ObservedPod<'a> {
    pub pod: &'a Pod,
    pub events: &'a [Event],
    /// Whether the pod was created from an older template.
    pub outdated: bool,
    pub history: Option<&'a History>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    pub health: Health,
    /// The earliest known time of the problem, if the workload is failing or at risk.
    pub since: Option<Time>,
    /// The assessment of each pod, in the same order as the pods in the evidence.
    pub pods: Vec<PodAssessment>,
    /// The diagnoses are sorted, root cause first.
    pub diagnoses: Vec<Diagnosis>,
    pub findings: Findings,
    /// The next time at which the result could change with no new evidence.
    pub look_again: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PodAssessment {
    pub(crate) condition: Condition,
    /// The probe statuses of each container, in the order of the pod's own template.
    pub(crate) probes: Vec<PerProbe<ProbeStatus>>,
}

/// The condition of a pod. The values are in order, worst first.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    /// The pod is not ready, and its start-up time is over.
    Unready,
    /// The kubelet is stopping one of the pod's containers because a probe failed. The pod may still count as ready.
    Condemned,
    Starting,
    Ready,
    /// Some containers have finished their work, and the others are ready. Kubernetes calls such a pod unready.
    PartlyFinished,
    Terminating,
    Finished,
}

impl<'a> Evidence<'a> {
    /// Creates evidence that holds only a workload and its pods.
    pub fn new(workload: &'a Workload, pods: Option<Vec<ObservedPod<'a>>>) -> Self {
        let pod_owners = Vec::new();
        let events = Vec::new();
        let departed = Vec::new();
        Self {
            workload,
            wanted: workload.wanted,
            pods,
            short_since: None,
            failing_since: None,
            pod_owners,
            retired: Vec::new(),
            events,
            departed,
            past: Vec::new(),
            stops: Vec::new(),
            services: None,
            policy: rules::Policy::NONE,
            cluster_flags: ClusterFlags::NONE,
            remarks: None,
        }
    }

    pub fn pods(&self) -> &[ObservedPod<'a>] {
        self.pods.as_deref().unwrap_or_default()
    }

    pub(crate) fn count(&self, counts: impl Fn(&ObservedPod<'a>) -> bool) -> u32 {
        u32::try_from(self.pods().iter().filter(|observed| counts(observed)).count()).unwrap_or(u32::MAX)
    }

    /// Returns the number of serving pods. If the pods are not known, it uses the controller's count.
    pub(crate) fn serving(&self) -> u32 {
        if self.pods.is_some() { self.count(|observed| observed.pod.is_serving()) } else { self.workload.status.ready }
    }

    /// Returns an upper bound, in seconds, for the slowest start of `container` seen on the current template.
    pub(crate) fn started_within(&self, container: &str) -> Option<i64> {
        self.on_current_template(container).filter_map(|subject| subject.started_within()).max()
    }

    /// Returns the most seconds that `container` needed to answer the probe that guards its start.
    fn measured_start(&self, container: &str) -> Option<i64> {
        self.on_current_template(container).filter_map(|subject| subject.measured_start()).max()
    }

    fn on_current_template(&self, container: &str) -> impl Iterator<Item = Subject<'_>> {
        let subjects = self.pods().iter().filter(|observed| !observed.outdated).flat_map(ObservedPod::subjects);
        subjects.filter(move |subject| subject.container.name == container)
    }

    /// Returns the template of the workload, ReplicaSet or Job that one of [`Evidence::events`] is about.
    pub(crate) fn template_of(&self, event: &Event) -> &crate::Template {
        &self.pod_owners.iter().find(|pod_owner| pod_owner.uid == event.subject_uid).unwrap_or(&self.workload).template
    }

    pub fn for_rules(&self) -> rules::Subject {
        let containers = self.workload.template.containers.iter();
        let measured_starts =
            containers.filter_map(|container| Some((container.name.clone(), self.measured_start(&container.name)?)));
        // A mesh injects its proxy into the pods only.
        let newest = self.pods().iter().max_by_key(|observed| (!observed.outdated, observed.pod.created));
        let subject = rules::Subject {
            policy: self.policy.for_workload(self.workload),
            remarks: self.remarks.cloned().unwrap_or_default(),
            measured_starts: measured_starts.collect(),
            measured_stops: self.measured_stops(),
            // A webhook adds the readiness gate of a load balancer to the pods only.
            has_external_balancer: self.workload.template.has_balancer_gate()
                || self.pods().iter().any(|observed| observed.pod.template.has_balancer_gate()),
            proxy_exit: ProxyExit::of(newest.map_or(&self.workload.template, |observed| &observed.pod.template)),
            ..rules::Subject::of(self.workload)
        };
        match &self.services {
            Some(services) => subject.behind(services),
            None => subject,
        }
    }

    /// Returns whether the current template has all the wanted pods, so that older pods no longer matter.
    pub(crate) fn has_replaced_outdated(&self) -> bool {
        self.count(|observed| !observed.outdated && observed.pod.is_serving()) >= self.wanted
    }

    /// Returns the failure that the workload's controller reports, and the workload or Job that it is about. Of a
    /// CronJob's Jobs, only the last one that has ended counts.
    pub(crate) fn owner_failure(&self) -> Option<(&'a Workload, &'a OwnerFailure)> {
        let ended = self.pod_owners.iter().copied().filter(|job| job.key.kind == Kind::Job && job.wanted == 0);
        let last_job = ended.max_by_key(|job| (job.created, &job.key));
        [self.workload].into_iter().chain(last_job).find_map(|owner| Some((owner, owner.status.failure.as_deref()?)))
    }

    pub fn is_short_of_pods(&self) -> bool {
        self.pods.is_some() && self.count(|observed| observed.pod.is_active()) < self.wanted
    }
}

impl Assessment {
    /// Returns the status of one probe of one container, for each active pod that has the probe.
    pub(crate) fn probe_statuses<'a>(
        &'a self,
        evidence: &'a Evidence<'_>,
        container: &'a str,
        kind: ProbeKind,
    ) -> impl Iterator<Item = &'a ProbeStatus> {
        let pods = evidence.pods().iter().zip(&self.pods).filter(|(observed, _)| observed.pod.is_active());
        pods.filter_map(move |(observed, assessed)| {
            let position = observed.pod.template.containers.iter().position(|spec| spec.name == container)?;
            assessed.probes.get(position)?.get(kind)
        })
    }
}

impl ObservedPod<'_> {
    pub fn deletion_began(&self) -> Option<Time> {
        Some(self.history?.deletion()?.began)
    }

    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject<'_>> {
        let containers = self.pod.template.containers.iter();
        containers.map(|container| Subject { observed: self, container, status: self.pod.status(&container.name) })
    }
}

pub fn assess(evidence: &Evidence<'_>, now: Time) -> Assessment {
    let clock = Clock::at(now);
    let pods: Vec<_> = evidence.pods().iter().map(|observed| assess_pod(observed, &clock)).collect();
    let mut diagnoses = causes::diagnose(evidence, &pods, &clock);
    let findings = rules::check(&evidence.for_rules());
    let waits_for_hook = diagnoses.iter().any(|found| found.cause == Cause::PrestopRunning);
    let health = match health(evidence, &pods, &clock) {
        // The missing pod is not on its way while the old one waits in its hook.
        Health::Starting if waits_for_hook && evidence.is_short_of_pods() => {
            if evidence.serving() == 0 {
                Health::Failing
            } else {
                Health::AtRisk
            }
        }
        Health::Healthy if !diagnoses.is_empty() || findings.worst() == Some(Severity::Error) => Health::AtRisk,
        health => health,
    };
    let health = evidence.owner_failure().map_or(health, |(_, failure)| {
        let goes_on = evidence.serving() > 0
            || health == Health::Starting
            || failure.what == Failed::Revision { has_fallback: true };
        health.min(if goes_on { Health::AtRisk } else { Health::Failing })
    });
    if health == Health::Failing && diagnoses.is_empty() {
        diagnoses.push(causes::unknown(evidence, &pods));
    }
    let assessment = Assessment { health, since: None, pods, diagnoses, findings, look_again: clock.next_deadline() };
    Assessment { since: episodes::since(evidence, &assessment), ..assessment }
}

fn health(evidence: &Evidence<'_>, pods: &[PodAssessment], clock: &Clock) -> Health {
    let is_replaced = evidence.has_replaced_outdated();
    let in_use = || evidence.pods().iter().zip(pods).filter(|(observed, _)| !(observed.outdated && is_replaced));
    let any = |condition: Condition| in_use().any(|(_, pod)| pod.condition == condition);
    if evidence.pods.is_none() {
        Health::Unknown
    } else if evidence.wanted == 0 {
        Health::Idle
    } else if any(Condition::Unready) || any(Condition::Condemned) {
        Health::Failing
    } else if evidence.is_short_of_pods() {
        let coming = evidence.workload.status.create_failure.is_none()
            && (any(Condition::Starting) || expects_pods(evidence, clock));
        if coming { Health::Starting } else { Health::Failing }
    } else if any(Condition::Starting) {
        Health::Starting
    } else {
        Health::Healthy
    }
}

/// Returns whether the controller may be about to create the missing pods, or may be waiting for old pods to stop.
fn expects_pods(evidence: &Evidence<'_>, clock: &Clock) -> bool {
    let departures = evidence.pods().iter().filter_map(|observed| observed.pod.deletion_deadline);
    let mut moments = departures.chain(evidence.short_since).chain([evidence.workload.created]);
    moments.any(|moment| clock.is_before(moment + CREATION_ALLOWANCE))
}

fn assess_pod(observed: &ObservedPod<'_>, clock: &Clock) -> PodAssessment {
    let pod = observed.pod;
    let is_condemned =
        |subject: Subject<'_>| ProbeKind::ALL.iter().any(|&kind| subject.condemned_at(kind, clock).is_some());
    let condition = if pod.is_finished() {
        Condition::Finished
    } else if pod.deletion_deadline.is_some() {
        Condition::Terminating
    } else if observed.subjects().any(is_condemned) {
        Condition::Condemned
    } else if pod.ready {
        Condition::Ready
    } else if pod.is_partly_finished() {
        Condition::PartlyFinished
    } else if start_up_deadline(pod).is_some_and(|deadline| clock.is_before(deadline)) {
        Condition::Starting
    } else {
        Condition::Unready
    };
    let probes = observed.subjects().map(|subject| PerProbe::from_fn(|kind| subject.probe_status(kind, clock)));
    PodAssessment { condition, probes: probes.collect() }
}

/// Returns when the start-up of an unready pod ends, or `None` if readiness, a restart or a crash has ended it.
fn start_up_deadline(pod: &Pod) -> Option<Time> {
    let crashed = |status: &ContainerStatus| {
        status.restarts > 0 && !status.ready || status.last_exit().is_some_and(|exit| exit.code != 0 && !status.ready)
    };
    if pod.stale || pod.has_been_ready() || pod.statuses.iter().any(crashed) {
        return None;
    }
    let unready_since = |container: &Container| {
        let status = pod.status(&container.name).filter(|status| !status.ready)?;
        Some(status.running_since()? + allowance(container, status.started))
    };
    let deadlines = pod.template.containers.iter().filter_map(unready_since);
    // Knative's proxy is unready until every container is ready, so the slowest one decides.
    let has_proxy = pod.template.container(Relay::QueueProxy.container()).is_some();
    let deadline = if has_proxy { deadlines.max() } else { deadlines.min() };
    // With no running container to wait for, count from the last sign of progress.
    deadline.or_else(|| {
        let progress = pod.statuses.iter().filter_map(|status| match &status.state {
            RunState::Running { since } => Some(*since),
            RunState::Exited(exit) => exit.finished,
            RunState::Waiting { .. } => None,
        });
        let longest = pod.template.containers.iter().map(|container| allowance(container, false)).max();
        Some(progress.max().unwrap_or(pod.created) + longest.unwrap_or(0).max(START_UP_ALLOWANCE))
    })
}

/// Returns how many seconds a container may take to become ready after it starts.
pub(crate) fn allowance(container: &Container, started: bool) -> i64 {
    let readiness = container.probe(ProbeKind::Readiness);
    let Some(startup) = container.probe(ProbeKind::Startup) else {
        return readiness.map_or(0, |probe| probe.delay) + START_UP_ALLOWANCE;
    };
    let budget = startup.delay.saturating_add(startup.failures.saturating_mul(startup.period));
    // Even with a short startup budget, the readiness probe is not blamed before its first check.
    let first_result = readiness.filter(|_| started).map(|probe| probe.delay + probe.longest_span(probe.successes));
    budget.max(first_result.unwrap_or(0))
}
