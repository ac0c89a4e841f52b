use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::condition::{Condition, message};
use super::last_words::{hook_output, termination_message};
use super::meta::Meta;
use super::template::PodSpec;
use super::{ParseError, from_json, or_default};
use crate::model::pod::{ContainerStatus, Exit, Phase, RunState};
use crate::model::workload::{ControllerStatus, Owner, Strategy};
use crate::redact::Unredacted;
use crate::{Key, Kind, Pod, ProbeKind, Template, Time, Workload};

#[derive(Default, Deserialize)]
#[serde(default)]
struct WirePod {
    metadata: Meta,
    spec: PodSpec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    #[serde(rename = "hostIP")]
    host_ip: Option<String>,
    #[serde(rename = "podIP")]
    pod_ip: Option<String>,
    reason: Option<String>,
    message: Option<Unredacted>,
    #[serde(deserialize_with = "or_default")]
    conditions: Vec<Condition>,
    #[serde(deserialize_with = "or_default")]
    container_statuses: Vec<WireStatus>,
    #[serde(deserialize_with = "or_default")]
    init_container_statuses: Vec<WireStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireStatus {
    name: String,
    ready: bool,
    started: Option<bool>,
    restart_count: u32,
    state: State,
    last_state: State,
}

#[derive(Default, Deserialize)]
struct State {
    waiting: Option<StateDetail>,
    running: Option<StateDetail>,
    terminated: Option<StateDetail>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StateDetail {
    reason: Option<String>,
    message: Option<Unredacted>,
    exit_code: i32,
    started_at: Option<Time>,
    finished_at: Option<Time>,
}

#[derive(Deserialize)]
struct RawSpec<'a> {
    #[serde(borrow)]
    spec: &'a RawValue,
}

pub struct ReadPod {
    pub namespace: String,
    pub pod: Pod,
    /// The workload that is made from the pod itself, if no kind that probescope lists controls it.
    pub workload: Option<Workload>,
}

pub fn pod(json: &str) -> Result<ReadPod, ParseError> {
    let (meta, mut pod) = read(json)?;
    let uncontrolled = pod.owner.as_ref().is_none_or(|owner| owner.kind.is_none());
    let mut workload = uncontrolled.then(|| as_workload(&meta, &pod, json));
    // A Node owns its static pods, but they have nothing else in common.
    if let Some((workload, owner)) = workload.as_mut().zip(pod.owner.as_mut().filter(|owner| owner.kind_name != "Node"))
    {
        owner.kind = Some(Kind::Controller);
        workload.key = Key { namespace: meta.namespace.clone(), kind: Kind::Controller, name: owner.row_name() };
    }
    Ok(ReadPod { namespace: meta.namespace, pod, workload })
}

/// Returns whether `kind` counts as an owner of pods. A custom kind that creates other workloads does not, even for a
/// pod that it creates directly.
fn makes_pods(kind: Kind) -> bool {
    kind != Kind::Pod && kind.facts().custom.is_none_or(|custom| custom.children.is_empty())
}

pub(super) fn pod_as_workload(json: &str) -> Result<Workload, ParseError> {
    read(json).map(|(meta, pod)| as_workload(&meta, &pod, json))
}

fn read(json: &str) -> Result<(Meta, Pod), ParseError> {
    let WirePod { metadata: meta, mut spec, status } = from_json(json)?;
    let node = spec.node_name.take();
    let mut template = Template::from(spec);
    super::relay::restore(&mut template, || from_json::<RawSpec<'_>>(json).ok().map(|pod| pod.spec.get()));
    let shown = |said: &Unredacted| message(said, &meta.name, &template);
    let statuses = status.container_statuses.into_iter().chain(status.init_container_statuses);
    let mut statuses: Vec<ContainerStatus> = statuses.map(|status| status.slim(&meta.name, &template, json)).collect();
    credit_readiness(&template, &mut statuses);
    let condition = |name: &str| status.conditions.iter().find(|condition| condition.r#type == name);
    let holds = |name: &str| condition(name).is_some_and(Condition::is_true);
    let phase = match status.phase.as_str() {
        "Pending" | "" => Phase::Pending,
        "Running" => Phase::Running,
        "Succeeded" => Phase::Succeeded,
        "Failed" => Phase::Failed,
        _ => Phase::Unknown,
    };
    // Only the node controller marks a pod as unready while its containers are ready and no readiness gate is the
    // reason.
    let overruled = condition("Ready").is_some_and(|ready| {
        !ready.is_true() && holds("ContainersReady") && ready.reason.as_deref() != Some("ReadinessGatesNotReady")
    });
    let unscheduled = condition("PodScheduled").filter(|scheduled| !scheduled.is_true());
    let labels = &meta.labels;
    let pod = Pod {
        name: meta.name.clone(),
        uid: meta.uid.clone(),
        static_uid: meta.annotations.mirror_of.clone(),
        created: meta.creation_timestamp.unwrap_or_default(),
        deletion_deadline: meta.deletion_timestamp,
        deletion_grace: meta.deletion_grace_period_seconds.map(|grace| u32::try_from(grace.max(0)).unwrap_or(u32::MAX)),
        is_disrupted: holds("DisruptionTarget") || status.reason.as_deref() == Some("Evicted"),
        owner: meta.owner().map(|owner| Owner { kind: owner.kind.filter(|kind| makes_pods(*kind)), ..owner }),
        revision: [&labels.template_hash, &labels.template_generation, &labels.revision_hash]
            .into_iter()
            .find_map(Clone::clone),
        node,
        host_address: status.host_ip.as_deref().and_then(|text| text.parse().ok()),
        address: status.pod_ip.as_deref().filter(|_| !template.host_network).and_then(|text| text.parse().ok()),
        phase,
        ready: holds("Ready"),
        ready_changed: condition("Ready").and_then(|ready| ready.last_transition_time),
        stale: phase == Phase::Unknown || (phase == Phase::Running && overruled),
        obstacle: unscheduled.and_then(|condition| condition.message.as_ref()).or(status.message.as_ref()).map(shown),
        unmet_gates: template.readiness_gates.iter().filter(|gate| !holds(gate)).cloned().collect(),
        template: Arc::new(template),
        statuses,
    };
    Ok((meta, pod))
}

/// A container whose readiness probe runs on a proxy is ready only when that proxy is.
fn credit_readiness(template: &Template, statuses: &mut [ContainerStatus]) {
    for container in template.containers.iter().filter(|container| !container.relays.is_empty()) {
        let reporter = container.reporter(ProbeKind::Readiness);
        let passes = statuses.iter().any(|status| status.name == reporter && status.ready);
        statuses.iter_mut().filter(|status| status.name == container.name).for_each(|status| status.ready &= passes);
    }
}

fn as_workload(meta: &Meta, pod: &Pod, json: &str) -> Workload {
    Workload {
        key: Key { namespace: meta.namespace.clone(), kind: Kind::Pod, name: pod.name.clone() },
        origin: None,
        first_ordinal: 0,
        uid: pod.uid.clone(),
        created: pod.created,
        generation: meta.generation,
        owner: pod.owner.clone().map(|owner| Owner { kind: None, ..owner }),
        unmarked_owner: None,
        managed_by: meta.manager(Kind::Pod),
        writers: Box::default(),
        template: pod.template.clone(),
        template_hash: 0,
        labels: super::meta::all_labels(json),
        waivers: meta.annotations.waivers.clone(),
        progress_deadline: None,
        max_unavailable: None,
        wanted: pod.is_active().into(),
        strategy: Strategy::Immutable,
        status: ControllerStatus { current: true, ready: pod.ready.into(), all_updated: true, ..Default::default() },
    }
}

impl WireStatus {
    /// Converts the status to the model's type. The arguments are those of its pod.
    fn slim(self, pod: &str, template: &Template, json: &str) -> ContainerStatus {
        let failure = self.state.terminated.as_ref().or(self.last_state.terminated.as_ref());
        let last_words = failure.filter(|exit| exit.exit_code != 0 && exit.reason.as_deref() != Some("StartError"));
        let last_words = last_words.and_then(|exit| termination_message(exit.message.as_ref()?, template, json));
        let in_hook = self.state.waiting.as_ref().filter(|it| it.reason.as_deref() == Some("PostStartHookError"));
        let hook_output = in_hook.and_then(|waiting| hook_output(waiting.message.as_ref()?, pod, template));
        let state = match self.state {
            State { running: Some(StateDetail { started_at: Some(since), .. }), .. } => RunState::Running { since },
            State { terminated: Some(detail), .. } => RunState::Exited(detail.exit()),
            State { waiting, .. } => {
                let detail = waiting.unwrap_or_default();
                RunState::Waiting {
                    reason: detail.reason.unwrap_or_default(),
                    message: detail.message.as_ref().map(|said| message(said, pod, template)),
                }
            }
        };
        ContainerStatus {
            name: self.name,
            ready: self.ready,
            started: self.started.unwrap_or(self.ready),
            restarts: self.restart_count,
            state,
            previous_exit: self.last_state.terminated.map(StateDetail::exit),
            last_words,
            hook_output,
        }
    }
}

impl StateDetail {
    fn exit(self) -> Box<Exit> {
        Box::new(Exit {
            code: self.exit_code,
            reason: self.reason,
            started: self.started_at,
            finished: self.finished_at,
        })
    }
}
