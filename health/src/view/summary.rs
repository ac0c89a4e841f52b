use serde::Serialize;

use crate::assess::Condition;
use crate::field::PerProbe;
use crate::pod::RunState;
use crate::{Assessment, Container, Evidence, Field, Health, Key, ObservedPod, ProbeKind, ProbeState, Setting, words};

const LINE_LIMIT: usize = 240;

/// One row of the fleet. It is the same for every caller, so it is always redacted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub cluster: String,
    #[serde(flatten)]
    pub key: Key,
    pub health: Health,
    /// Ready pods. `null` if they cannot be seen.
    pub ready: Option<u32>,
    pub wanted: u32,
    pub restarts: u32,
    pub containers: u32,
    pub probes: PerProbe<ProbeSummary>,
    pub hooks: Vec<HookSummary>,
    pub termination_grace_period_seconds: i64,
    /// The probes and hooks that at least one ordinary container is without.
    pub lacks: Vec<Field>,
    /// What is wrong, in a line.
    pub problem: Option<String>,
}

/// Of the containers that have this kind of probe, the one that does worst.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProbeSummary {
    pub container: String,
    pub check: String,
    /// The worst among the pods. `null` if none runs it.
    pub state: Option<ProbeState>,
    /// It is why a container is down.
    pub killed: bool,
    /// How many containers have one.
    pub containers: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HookSummary {
    pub container: String,
    pub field: Field,
    pub action: String,
}

impl Summary {
    pub fn new(cluster: &str, evidence: &Evidence<'_>, assessment: &Assessment) -> Summary {
        let template = &evidence.workload.template;
        let lacking = |field: &Field| template.containers.iter().any(|it| !it.sidecar && it.setting(*field).is_none());
        let hooks = template.containers.iter().flat_map(|container| {
            Field::HOOKS.into_iter().filter_map(|field| {
                Some(HookSummary { container: container.name.clone(), field, action: line(container.setting(field)?) })
            })
        });
        let active = evidence.pods().iter().filter(|observed| observed.pod.is_active());
        Summary {
            cluster: cluster.to_owned(),
            key: evidence.workload.key.clone(),
            health: assessment.health,
            ready: evidence.pods.is_some().then(|| evidence.serving()),
            wanted: evidence.wanted,
            restarts: active.fold(0, |sum, observed| sum.saturating_add(observed.pod.restarts())),
            containers: u32::try_from(template.containers.len()).unwrap_or(u32::MAX),
            probes: PerProbe::from_fn(|kind| probe_summary(kind, evidence, assessment)),
            hooks: hooks.collect(),
            termination_grace_period_seconds: template.grace_seconds(),
            lacks: Field::OF_CONTAINER.into_iter().filter(|field| field.has_handler()).filter(lacking).collect(),
            problem: problem(evidence, assessment).map(|problem| words::shorten(&problem, LINE_LIMIT)),
        }
    }
}

fn line(setting: &Setting) -> String {
    words::shorten(&setting.redacted().handler().to_string(), LINE_LIMIT)
}

fn probe_summary(kind: ProbeKind, evidence: &Evidence<'_>, assessment: &Assessment) -> Option<ProbeSummary> {
    let having = || evidence.workload.template.containers.iter().filter(|it| it.setting(kind.field()).is_some());
    let standing = |container: &Container| {
        let pods = evidence.pods().iter().zip(&assessment.pods).filter(|(observed, _)| observed.pod.is_active());
        let statuses = pods.filter_map(|(observed, assessed)| {
            let position = observed.pod.template.containers.iter().position(|it| it.name == container.name)?;
            assessed.probes.get(position)?.get(kind)
        });
        let spared = |state: ProbeState, killed: bool| !(killed && state <= ProbeState::Waiting);
        statuses.map(|status| (spared(status.state, status.killed), status.state)).min()
    };
    let (container, worst) =
        having().map(|it| (it, standing(it))).min_by_key(|(_, worst)| (worst.is_none(), *worst))?;
    Some(ProbeSummary {
        container: container.name.clone(),
        check: line(container.setting(kind.field())?),
        state: worst.map(|(_, state)| state),
        killed: worst.is_some_and(|(spared, _)| !spared),
        containers: u32::try_from(having().count()).unwrap_or(u32::MAX),
    })
}

/// Only what Kubernetes itself reports about the worst pod.
fn problem(evidence: &Evidence<'_>, assessment: &Assessment) -> Option<String> {
    let worst = evidence.pods().iter().zip(&assessment.pods).min_by_key(|(_, assessed)| assessed.condition);
    let of_pod =
        worst.filter(|(_, assessed)| assessed.condition <= Condition::Starting).and_then(|(observed, assessed)| {
            let statuses = observed.subjects().zip(&assessed.probes).flat_map(|(subject, probes)| {
                probes.iter().map(move |(kind, status)| (subject.container, kind, status))
            });
            let culprit = statuses
                .filter(|(.., it)| it.killed || it.state <= ProbeState::Errored)
                .min_by_key(|(.., it)| !it.killed);
            let of_probe = culprit.map(|(container, kind, status)| {
                let said = status.message.as_ref().or(status.note.as_ref()).map_or("no message", String::as_str);
                format!("{} of {}: {said}", kind.title(), container.name)
            });
            of_probe.or_else(|| (assessed.condition < Condition::Starting).then(|| pod_problem(observed)).flatten())
        });
    let shortage = || (assessment.health == Health::Failing).then(|| evidence.workload.status.create_failure.clone());
    of_pod.or_else(|| shortage().flatten())
}

fn pod_problem(observed: &ObservedPod<'_>) -> Option<String> {
    let pod = observed.pod;
    let of_container = pod.statuses.iter().filter(|status| !status.ready).find_map(|status| {
        match (&status.state, status.last_exit()) {
            (_, Some(exit)) => Some(format!("{} last exited with code {}", status.name, exit.code)),
            (RunState::Waiting { reason, .. }, None) => Some(format!("{} is waiting: {reason}", status.name)),
            _ => None,
        }
    });
    let gate = || pod.unmet_gates.first().map(|gate| format!("The readiness gate {gate} is not met"));
    let stale = pod.stale.then(|| "Its node has stopped reporting".to_owned());
    stale.or_else(|| pod.obstacle.clone()).or(of_container).or_else(gate)
}
