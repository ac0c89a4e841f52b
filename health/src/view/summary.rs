use std::collections::BTreeSet;

use serde::{Serialize, Serializer};

use crate::model::field::PerProbe;
use crate::rules::{self, Finding, Needs, Severity};
use crate::text::words;
use crate::{
    Assessment, Cause, Certainty, Container, Evidence, Field, Handler, Health, Key, Port, ProbeKind, ProbeState,
    ProbeStatus, Seconds, Setting, Time,
};

const LINE_LIMIT: usize = 240;

/// One row of the fleet. It is the same for every caller, so it is always redacted.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub cluster: String,
    #[serde(flatten)]
    pub key: Key,
    /// The manifest, chart or overlay that the workload was read from. It is present only with `--from`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Box<str>>,
    pub health: Health,
    /// The earliest known time of the problem, if the workload is failing or at risk.
    pub since: Option<Time>,
    /// The number of ready pods, or `null` if the pods cannot be read.
    pub ready: Option<u32>,
    pub wanted: u32,
    pub restarts: u32,
    pub containers: u32,
    pub probes: PerProbe<ProbeSummary>,
    pub hooks: Vec<HookSummary>,
    pub termination_grace_period_seconds: Seconds,
    /// The probes and hooks that are missing from at least one ordinary container.
    pub lacks: Vec<Field>,
    /// The summary of the first diagnosis. If there is no diagnosis, it is the message of a finding that is an error.
    pub problem: Option<String>,
    pub cause: Option<Cause>,
    /// The causes of all the diagnoses. Each is listed once.
    #[serde(skip)]
    pub causes: Box<[Cause]>,
    /// The title of the first diagnosis.
    pub title: Option<Box<str>>,
    pub certainty: Option<Certainty>,
    /// The rules that the workload breaks, most severe first. Each rule is listed once.
    pub findings: Vec<BrokenRule>,
}

#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BrokenRule {
    pub rule: &'static str,
    pub severity: Severity,
}

/// A summary of one kind of probe, taken from the container in which it does worst.
#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProbeSummary {
    pub container: String,
    /// The probe's handler on one line, such as `GET :8080/healthz`.
    #[serde(serialize_with = "as_line")]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub check: Setting,
    /// The worst state among the pods, or `null` if no pod runs the probe.
    pub state: Option<ProbeState>,
    /// Whether a container is down because this probe killed it.
    pub killed: bool,
    /// The number of passed checks, summed over the pods that have kubelet counts. It is `null` if no pod has them.
    pub passed: Option<u64>,
    pub failed: Option<u64>,
    /// The number of pods whose counts `passed` and `failed` add up.
    #[serde(rename = "countedPods")]
    pub counted_pods: u32,
    /// The number of containers that have this kind of probe.
    pub containers: u32,
}

#[derive(Clone, Debug, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HookSummary {
    pub container: String,
    pub field: Field,
    #[serde(serialize_with = "as_line")]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    action: Setting,
}

impl HookSummary {
    /// Returns the hook's handler on one line.
    pub fn action(&self) -> String {
        line(&self.action)
    }
}

impl Summary {
    /// Returns whether a finding says that a Service may not reach the pods.
    pub fn doubts_service(&self) -> bool {
        let is_about_service = |name: &str| rules::rule(name).is_some_and(|rule| rule.needs == Needs::Survey);
        self.findings.iter().any(|broken| broken.severity > Severity::Note && is_about_service(broken.rule))
    }

    pub fn new(cluster: &str, evidence: &Evidence<'_>, assessment: &Assessment) -> Summary {
        let template = &evidence.workload.template;
        let hooks = template.containers.iter().flat_map(|container| {
            Field::HOOKS.into_iter().filter_map(|field| {
                Some(HookSummary {
                    container: container.name.clone(),
                    field,
                    action: container.setting(field)?.redacted(),
                })
            })
        });
        let mut hooks: Vec<_> = hooks.collect();
        hooks.shrink_to_fit();
        let active = evidence.pods().iter().filter(|observed| observed.pod.is_active());
        let mut seen = BTreeSet::new();
        let found = assessment.findings.findings.iter().filter(|finding| seen.insert(&finding.rule));
        let broken =
            |finding: &Finding| Some(BrokenRule { rule: rules::rule(&finding.rule)?.name, severity: finding.severity });
        let mut findings: Vec<_> = found.filter_map(broken).collect();
        findings.shrink_to_fit();
        let error = assessment
            .findings
            .findings
            .iter()
            .find(|finding| finding.severity == Severity::Error)
            .map(|finding| &finding.message);
        Summary {
            findings,
            cluster: cluster.to_owned(),
            key: evidence.workload.key.clone(),
            file: evidence.remarks.and_then(|remarks| remarks.file.as_deref()).map(Box::from),
            health: assessment.health,
            since: assessment.since,
            ready: evidence.pods.is_some().then(|| evidence.serving()),
            wanted: evidence.wanted,
            restarts: active.fold(0, |sum, observed| sum.saturating_add(observed.pod.restarts())),
            containers: u32::try_from(template.containers.len()).unwrap_or(u32::MAX),
            probes: PerProbe::from_fn(|kind| probe_summary(kind, evidence, assessment)),
            hooks,
            termination_grace_period_seconds: template.grace_seconds(),
            lacks: template.lacks(),
            problem: assessment.diagnoses.first().map(|leading| &leading.summary).or(error).cloned(),
            cause: assessment.diagnoses.first().map(|leading| leading.cause),
            causes: assessment.diagnoses.iter().map(|found| found.cause).collect::<BTreeSet<_>>().into_iter().collect(),
            title: assessment.diagnoses.first().map(|leading| leading.title.as_str().into()),
            certainty: assessment.diagnoses.first().map(|leading| leading.certainty),
        }
    }
}

fn line(setting: &Setting) -> String {
    words::shorten(&setting.redacted().handler().to_string(), LINE_LIMIT)
}

fn as_line<S: Serializer>(setting: &Setting, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&line(setting))
}

impl ProbeSummary {
    /// Describes the check for a reader, such as `GET /healthz, port 8080`.
    pub fn describe(&self) -> String {
        let handler = self.check.handler();
        let action = match handler {
            Handler::Http(http) => {
                format!("{} /{}", if http.https { "HTTPS" } else { "GET" }, http.path.trim_start_matches('/'))
            }
            Handler::Tcp { .. } => "TCP".to_owned(),
            Handler::Grpc { .. } => "gRPC".to_owned(),
            _ => return line(&self.check),
        };
        // The space after "port" does not break, so that a narrow cell wraps before it.
        let port = handler.port().filter(|port| **port != Port::Missing).map(|port| format!(", port\u{a0}{port}"));
        words::shorten(&action, LINE_LIMIT) + &port.unwrap_or_default()
    }
}

fn probe_summary(kind: ProbeKind, evidence: &Evidence<'_>, assessment: &Assessment) -> Option<ProbeSummary> {
    let having =
        || evidence.workload.template.containers.iter().filter(|container| container.in_force(kind.field()).is_some());
    let standing = |container: &Container| {
        let statuses = assessment.probe_statuses(evidence, &container.name, kind);
        let spared = |state: ProbeState, killed: bool| !(killed && state <= ProbeState::Waiting);
        statuses.map(|status| (spared(status.state, status.killed), status.state)).min()
    };
    let (container, worst) = having()
        .map(|container| (container, standing(container)))
        .min_by_key(|(_, worst)| (worst.is_none(), *worst))?;
    let sum = |count: fn(&ProbeStatus) -> Option<u64>| {
        assessment.probe_statuses(evidence, &container.name, kind).filter_map(count).reduce(u64::saturating_add)
    };
    Some(ProbeSummary {
        passed: sum(|status| status.passed),
        failed: sum(|status| status.failed),
        counted_pods: sum(|status| status.passed.map(|_| 1)).map_or(0, |pods| u32::try_from(pods).unwrap_or(u32::MAX)),
        container: container.name.clone(),
        check: container.in_force(kind.field())?.redacted(),
        state: worst.map(|(_, state)| state),
        killed: worst.is_some_and(|(spared, _)| !spared),
        containers: u32::try_from(having().count()).unwrap_or(u32::MAX),
    })
}
