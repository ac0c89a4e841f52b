use std::collections::BTreeMap;

use serde::Serialize;

use super::{ContainerStops, PodLives, ServiceDetail, lives, stops};
use crate::gitops::{EditedSetting, Reverted};
use crate::model::field::PerProbe;
use crate::model::limits::Limits;
use crate::model::pod::{ContainerStatus, Exit, Phase, RunState};
use crate::model::proxy::Relay;
use crate::model::template::NamedPort;
use crate::model::workload::{Manager, Owner};
use crate::record::ObservedContainer;
use crate::record::directory::Dependent;
use crate::record::memory::Latency;
use crate::record::timeline::{self, Moment};
use crate::rules::{Finding, Findings};
use crate::status::rollout::{self, Progress};
use crate::status::{Condition, PodAssessment};
use crate::timing::{self, Timeline};
use crate::{
    Assessment, Container, Diagnosis, Evidence, Field, Health, Key, ObservedPod, ProbeStatus, Seconds, Setting, Time,
};

/// The full details of one workload.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Detail {
    pub cluster: String,
    #[serde(skip)]
    pub cluster_flags: crate::ClusterFlags,
    #[serde(flatten)]
    pub key: Key,
    /// The manifest, chart or overlay that the workload was read from. It is present only with `--from`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub health: Health,
    /// The earliest known time of the problem, if the workload is failing or at risk.
    pub since: Option<Time>,
    /// The object that an edit patches.
    pub source: Source,
    /// The controller of the `source` object, if probescope does not follow that controller.
    pub controlled_by: Option<Source>,
    pub managed_by: Option<Manager>,
    /// The edits that this process applied in the last day, and that are no longer in place.
    pub reverted: Vec<Reverted>,
    /// The settings that this process edited in the last day. `…/patch?edit=recent` exports the edits for a repository.
    pub edited: Vec<EditedSetting>,
    pub access: Access,
    /// The number of ready pods, or `null` if the pods cannot be read.
    pub ready: Option<u32>,
    pub wanted: u32,
    /// The Services that send traffic to the ready pods, and those that are meant to and select nothing. It is `null` if
    /// the Services cannot be read. A Service with `publishNotReadyAddresses` is left out.
    pub services: Option<Vec<ServiceDetail>>,
    pub rollout: Progress,
    pub termination_grace_period_seconds: Option<Setting>,
    pub progress_deadline_seconds: Option<Setting>,
    /// The `maxUnavailable` of the rolling update of a Deployment, a DaemonSet or a StatefulSet.
    pub max_unavailable: Option<Setting>,
    /// The containers, including native sidecars. Values are as stored, but credentials are hidden if the caller may
    /// not edit.
    pub containers: Vec<ContainerDetail>,
    /// The containers that are in the pods but not in the workload's template. They cannot be edited.
    pub injected_containers: Vec<ContainerDetail>,
    /// The limits on what the workload's owner can store.
    pub limits: Limits,
    /// The workload's pods, worst first.
    pub pods: Vec<PodDetail>,
    /// The diagnoses of the current problems, root cause first.
    pub diagnoses: Vec<Diagnosis>,
    /// The workloads that fail because this one does not answer, as far as their logs tell.
    pub dependents: Vec<Dependent>,
    #[serde(flatten)]
    pub findings: Findings,
    /// The recent events, newest first. The length of the list is limited.
    pub timeline: Vec<Moment>,
    /// The starts and exits in the first 10 pods, and in the deleted pods that had trouble.
    pub lives: Vec<PodLives>,
    /// How each container stopped in the last deleted pods. A container with no known stop is left out.
    pub stops: Vec<ContainerStops>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Source {
    pub kind: String,
    pub name: String,
}

impl Source {
    pub fn of(key: &Key) -> Source {
        Source { kind: key.kind.name().to_owned(), name: key.name.clone() }
    }

    pub fn of_owner(owner: &Owner) -> Source {
        Source { kind: owner.kind_name.clone(), name: owner.name.clone() }
    }
}

/// Whether the caller may edit a workload.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    Edit,
    ReadOnly,
    /// RBAC does not let the caller patch the workload.
    Forbidden,
    /// The cluster could not be asked about the caller's permissions.
    Unknown,
    /// The caller may patch the workload, but Kubernetes does not allow these settings to change.
    Immutable,
}

impl Access {
    pub fn sees_credentials(self) -> bool {
        matches!(self, Access::Edit | Access::Immutable)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct ContainerDetail {
    pub name: String,
    pub image: String,
    pub sidecar: bool,
    /// The TCP ports.
    pub ports: Vec<NamedPort>,
    /// The UDP and SCTP ports. A probe that names one connects to its number over TCP.
    pub non_tcp_ports: Vec<NamedPort>,
    pub(crate) startup_probe: Option<Setting>,
    pub(crate) liveness_probe: Option<Setting>,
    pub(crate) readiness_probe: Option<Setting>,
    pub(crate) post_start: Option<Setting>,
    pub(crate) pre_stop: Option<Setting>,
    pub(crate) stop_signal: Option<Setting>,
    /// The defaults that the workload's owner injects for settings that are `null`.
    pub injected: BTreeMap<Field, Setting>,
    /// The settings that the owner changes on their way to the pods, as the pods get them.
    pub rewritten: BTreeMap<Field, Setting>,
    /// The settings that a proxy in the pod runs on behalf of the container.
    pub relays: BTreeMap<Field, Relay>,
    #[serde(skip)]
    pub is_behind_queue_proxy: bool,
    /// The slowest start that was seen, in seconds. This is an upper bound, because it includes the probe's own delay.
    pub started_within: Option<Seconds>,
    /// The latency of each probe, taken from the pod where that probe is slowest.
    pub latency: PerProbe<Latency>,
    /// The timelines that show what the kubelet will do with these settings, and when.
    pub timelines: Vec<Timeline>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct PodDetail {
    pub name: String,
    pub node: Option<String>,
    pub created: Time,
    pub phase: Phase,
    pub condition: Condition,
    pub ready: bool,
    /// Whether the pod was created from an older template.
    pub outdated: bool,
    /// A problem of the pod that does not come from its containers.
    pub message: Option<String>,
    pub containers: Vec<PodContainer>,
    /// The init containers that are running or failing. Native sidecars are in `containers`.
    pub init_containers: Vec<PodContainer>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct PodContainer {
    pub name: String,
    pub ready: bool,
    pub running_since: Option<Time>,
    /// The reason why the container is not running.
    pub waiting: Option<String>,
    pub restarts: u32,
    pub last_exit: Option<Exit>,
    /// The known exits before `lastExit`, newest first. Kubernetes keeps none, so probescope must have seen them.
    pub earlier_exits: Vec<Exit>,
    /// An upper bound for the number of seconds from start to ready.
    pub started_within: Option<Seconds>,
    /// The status of each probe that this pod has. An older pod may have other probes than the workload stores.
    pub probes: PerProbe<ProbeStatus>,
}

impl Detail {
    pub fn new(cluster: &str, evidence: &Evidence<'_>, assessment: &Assessment, access: Access) -> Detail {
        let workload = evidence.workload;
        let mut pods: Vec<_> = evidence.pods().iter().zip(&assessment.pods).map(PodDetail::new).collect();
        pods.sort_by(|a, b| (a.group(), &a.name).cmp(&(b.group(), &b.name)));
        let shown = |found: &Diagnosis| if access.sees_credentials() { found.clone() } else { found.redacted() };
        Detail {
            cluster: cluster.to_owned(),
            cluster_flags: evidence.cluster_flags.clone(),
            key: workload.key.clone(),
            file: evidence.remarks.and_then(|remarks| remarks.file.clone()),
            health: assessment.health,
            since: assessment.since,
            source: Source::of(&workload.source()),
            controlled_by: workload.reconciler().map(Source::of_owner),
            managed_by: workload.managed_by,
            reverted: Vec::new(),
            edited: Vec::new(),
            dependents: evidence.directory.as_ref().map(|it| it.dependents(&workload.key)).unwrap_or_default(),
            access,
            ready: evidence.pods.is_some().then(|| evidence.serving()),
            wanted: evidence.wanted,
            services: (evidence.services.as_ref())
                .map(|services| services.iter().map(|service| ServiceDetail::new(service, evidence)).collect()),
            rollout: rollout::progress(evidence),
            termination_grace_period_seconds: workload.template.grace.clone(),
            progress_deadline_seconds: workload.progress_deadline.clone(),
            max_unavailable: workload.max_unavailable.clone(),
            containers: workload
                .template
                .containers
                .iter()
                .map(|container| ContainerDetail::new(container, evidence, assessment, access))
                .collect(),
            injected_containers: injected(evidence)
                .map(|container| ContainerDetail::new(container, evidence, assessment, access))
                .collect(),
            limits: workload.limits(),
            lives: lives::of(evidence, &pods),
            stops: stops::of(evidence),
            pods,
            diagnoses: assessment.diagnoses.iter().map(shown).collect(),
            findings: if access.sees_credentials() {
                assessment.findings.clone()
            } else {
                assessment.findings.redacted()
            },
            timeline: timeline::timeline(evidence),
        }
    }

    /// Returns the findings that say that a Service may not reach the pods, unless a diagnosis says so already.
    pub fn service_doubts(&self) -> impl Iterator<Item = &Finding> {
        let is_diagnosed = |finding: &Finding| {
            let name = finding.service().map(|spot| &spot.name);
            self.diagnoses.iter().any(|found| found.cause.slug() == finding.rule && found.symptom.as_ref() == name)
        };
        self.findings.findings.iter().filter(move |finding| finding.doubts_service() && !is_diagnosed(finding))
    }

    /// Returns a pod in which an investigation can test the port that `finding` is about.
    pub fn pod_to_test(&self, finding: &Finding) -> Option<&str> {
        finding.service().filter(|spot| spot.can_be_tested)?;
        let ready = self.pods.iter().filter(|pod| pod.ready && pod.condition != Condition::Terminating);
        ready.min_by_key(|pod| (pod.outdated, &pod.name)).map(|pod| pod.name.as_str())
    }

    pub fn stops_of(&self, container: &str) -> Option<&ContainerStops> {
        self.stops.iter().find(|stops| stops.container == container)
    }
}

/// Returns the injected containers of a pod on the current template. An older pod may have a container that was
/// removed.
fn injected<'a>(evidence: &Evidence<'a>) -> impl Iterator<Item = &'a Container> {
    let current = evidence.pods().iter().filter(|observed| !observed.outdated).map(|observed| observed.pod);
    let newest = current.max_by_key(|pod| (pod.created, &pod.name));
    let stored = &evidence.workload.template;
    newest
        .into_iter()
        .flat_map(|pod| &pod.template.containers)
        .filter(|container| stored.container(&container.name).is_none())
}

impl ContainerDetail {
    pub fn all_ports(&self) -> Vec<NamedPort> {
        [&self.ports[..], &self.non_tcp_ports].concat()
    }

    fn new(container: &Container, evidence: &Evidence<'_>, assessment: &Assessment, access: Access) -> Self {
        let shown = |setting: &Setting| if access.sees_credentials() { setting.clone() } else { setting.redacted() };
        let [startup_probe, liveness_probe, readiness_probe, post_start, pre_stop, stop_signal] =
            Field::OF_CONTAINER.map(|field| container.setting(field).map(shown));
        let running = evidence.pods().iter().filter_map(|observed| observed.pod.template.container(&container.name));
        Self {
            injected: container
                .injected
                .iter()
                .filter(|(field, _)| container.setting(*field).is_none())
                .map(|(field, setting)| (*field, shown(setting)))
                .collect(),
            rewritten: container.liveness_as_run.iter().map(|probe| (Field::LivenessProbe, shown(probe))).collect(),
            relays: running.chain([container]).flat_map(|container| container.relays.iter().copied()).collect(),
            name: container.name.clone(),
            image: container.image.clone(),
            sidecar: container.sidecar,
            is_behind_queue_proxy: container.is_behind_queue_proxy,
            ports: container.ports.clone(),
            non_tcp_ports: container.non_tcp_ports.to_vec(),
            startup_probe,
            liveness_probe,
            readiness_probe,
            post_start,
            pre_stop,
            stop_signal,
            started_within: evidence.started_within(&container.name),
            timelines: timing::timelines(&evidence.workload.template, container).into(),
            latency: PerProbe::from_fn(|kind| {
                let statuses = assessment.probe_statuses(evidence, &container.name, kind);
                statuses.filter_map(|status| status.latency).max_by_key(|latency| latency.mean_micros)
            }),
        }
    }

    pub fn setting(&self, field: Field) -> Option<&Setting> {
        match field {
            Field::StartupProbe => self.startup_probe.as_ref(),
            Field::LivenessProbe => self.liveness_probe.as_ref(),
            Field::ReadinessProbe => self.readiness_probe.as_ref(),
            Field::PostStart => self.post_start.as_ref(),
            Field::PreStop => self.pre_stop.as_ref(),
            Field::StopSignal => self.stop_signal.as_ref(),
            Field::Grace | Field::ProgressDeadline | Field::MaxUnavailable | Field::Service => None,
        }
    }
}

impl PodDetail {
    /// Returns what the pod shares with the pods that are listed beside it. A worse group sorts first.
    pub fn group(&self) -> impl Ord + use<> {
        (self.condition, self.phase != Phase::Failed, self.outdated)
    }

    fn new((observed, assessed): (&ObservedPod<'_>, &PodAssessment)) -> Self {
        let pod = observed.pod;
        let gates =
            (!pod.unmet_gates.is_empty()).then(|| format!("Readiness gate not met: {}", pod.unmet_gates.join(", ")));
        let stale = pod.stale.then(|| "Its node has stopped reporting, so these states are stale.".to_owned());
        let holds_up = |status: &&ContainerStatus| {
            let is_waiting_its_turn =
                status.waiting_reason() == Some("PodInitializing") && status.last_exit().is_none();
            let is_done = matches!(&status.state, RunState::Exited(exit) if exit.code == 0);
            pod.template.container(&status.name).is_none() && !is_waiting_its_turn && !is_done
        };
        let init_containers =
            pod.statuses.iter().filter(holds_up).map(|status| PodContainer::of_status(&status.name, Some(status)));
        Self {
            init_containers: init_containers.collect(),
            name: pod.name.clone(),
            node: pod.node.clone(),
            created: pod.created,
            phase: pod.phase,
            condition: assessed.condition,
            ready: pod.ready,
            outdated: observed.outdated,
            message: stale.or_else(|| pod.obstacle.clone()).or(gates),
            containers: observed.containers().zip(&assessed.probes).map(PodContainer::new).collect(),
        }
    }
}

impl PodContainer {
    fn new((subject, probes): (ObservedContainer<'_>, &PerProbe<ProbeStatus>)) -> Self {
        let observed = subject.observed;
        let remembered =
            observed.memory.into_iter().flat_map(|memory| memory.exits(observed.pod, &subject.container.name));
        let exits = remembered.chain(subject.status.into_iter().flat_map(ContainerStatus::exits));
        let last = subject.status.and_then(ContainerStatus::last_exit);
        let mut earlier_exits: Vec<Exit> = exits.filter(|exit| Some(*exit) != last).cloned().collect();
        earlier_exits.dedup();
        earlier_exits.reverse();
        Self {
            earlier_exits,
            started_within: subject.started_within(),
            probes: probes.clone(),
            ..Self::of_status(&subject.container.name, subject.status)
        }
    }

    fn of_status(name: &str, status: Option<&ContainerStatus>) -> Self {
        let waiting = status.and_then(|status| match &status.state {
            // The message of a back-off only repeats the names.
            RunState::Waiting { reason, message: Some(message) } if reason != "CrashLoopBackOff" => {
                Some(format!("{reason}: {message}"))
            }
            RunState::Waiting { reason, .. } => Some(reason.clone()),
            _ => None,
        });
        Self {
            name: name.to_owned(),
            ready: status.is_some_and(|status| status.ready),
            running_since: status.and_then(|status| status.running_since()),
            waiting,
            restarts: status.map_or(0, |status| status.restarts),
            last_exit: status.and_then(|status| status.last_exit()).cloned(),
            earlier_exits: Vec::new(),
            started_within: None,
            probes: PerProbe::from_fn(|_| None),
        }
    }
}
