//! Defines the report that the report page, its exports and `check` all use. It is always redacted.

mod advice;
mod comparison;
mod earlier;
mod identity;
mod shared;
mod totals;

use serde::{Deserialize, Serialize};

pub use self::advice::{advice, describe_changes, flow};
pub use self::comparison::{Comparison, Item};
pub use self::earlier::Earlier;
pub use self::identity::{Identity, folder_of};
pub use self::totals::{Coverage, Totals};
use crate::model::limits::Limits;
use crate::rules::{self, Finding, Findings, Inputs, RuleInput, Severity, Waived};
use crate::view::{ClusterStatus, in_any};
use crate::{Cause, Field, Health, Key, Seconds, Setting, Time, Workload};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    /// The version of the report format.
    pub version: u32,
    /// The version of probescope that created the report.
    pub probescope: &'static str,
    /// The name of the cluster, or `null` for files. Several names are joined by commas.
    pub cluster: Option<String>,
    pub time: Time,
    pub scope: Scope,
    /// The probes and hooks that the configured policy requires of every serving container.
    pub required: Vec<Field>,
    /// The inputs that could not be read. The report is complete only if this list is empty.
    pub unread: Vec<Unread>,
    /// What is odd about the policy, such as a waiver that matches nothing. It is present only if there is any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// What the snapshot covers. It is present only if the report is of one snapshot file, and of no other file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Extent>,
    /// What has changed since an earlier report. It is present only if one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    pub workloads: Vec<Entry>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Scope {
    /// The namespaces that the report covers. An empty list means all namespaces.
    pub namespaces: Vec<String>,
    pub paths: Vec<String>,
    /// The filters that were applied, such as `lacks=readiness`.
    pub filters: Vec<String>,
    /// Whether the report comes from the demo.
    pub simulated: bool,
}

/// The cluster, time and scope of some data.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Extent {
    pub cluster: Option<String>,
    pub time: Option<Time>,
    #[serde(default)]
    pub scope: Scope,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Unread {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    /// Whether the input is somewhere else, such as a chart in a registry. That alone does not fail a check.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub elsewhere: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ReportEntry))]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// The workload's cluster. It is present only in a report of several clusters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The overlay, the rendering of a chart, or the folder. It is present only for a workload from files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(flatten)]
    pub key: Key,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The overlay, or the chart with its values files. It is present only for a workload that a tool has rendered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rendered_from: Option<String>,
    /// The health of the workload, or `null` if it was read from a file.
    pub health: Option<Health>,
    /// The causes of the workload's diagnoses. It is present only if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Cause>,
    pub termination_grace_period_seconds: Seconds,
    pub progress_deadline_seconds: Option<Seconds>,
    pub containers: Vec<Settings>,
    /// The probes and hooks that are missing from at least one ordinary container.
    pub lacks: Vec<Field>,
    pub findings: Vec<Located>,
    /// The findings that this workload has too, but that are in the `findings` of another overlay's workload.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shared_findings: Vec<Located>,
    pub waived: Vec<Waived>,
    #[serde(skip)]
    pub limits: Limits,
    #[serde(skip)]
    pub inputs: Inputs,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ReportContainer))]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub name: String,
    pub sidecar: bool,
    pub startup_probe: Option<Setting>,
    pub(crate) liveness_probe: Option<Setting>,
    pub(crate) readiness_probe: Option<Setting>,
    pub(crate) post_start: Option<Setting>,
    pub(crate) pre_stop: Option<Setting>,
    pub(crate) stop_signal: Option<Setting>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ReportFinding))]
pub struct Located {
    #[serde(flatten)]
    pub finding: Finding,
    /// The template, values file, base or patch that `line` is in. It is present only for a rendered workload, or for
    /// a Service in another file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: Option<u32>,
    /// The overlays, or the renderings of a chart, that have this finding. It is in the `findings` of the first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overlays: Vec<String>,
    /// Whether the baseline has this finding. It is present only with `--baseline`.
    #[serde(rename = "inBaseline", skip_serializing_if = "Option::is_none")]
    pub in_baseline: Option<bool>,
    #[serde(skip)]
    pub excerpt: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub number: u32,
    pub text: String,
}

impl Report {
    pub fn new(time: Time, scope: Scope, required: &[Field]) -> Report {
        let probescope = env!("CARGO_PKG_VERSION");
        let required = required.to_vec();
        Report {
            version: 1,
            probescope,
            cluster: None,
            time,
            scope,
            required,
            unread: Vec::new(),
            notices: Vec::new(),
            snapshot: None,
            comparison: None,
            workloads: Vec::new(),
        }
    }

    /// Creates a report of a cluster, with no workloads yet.
    pub fn of_cluster(status: &ClusterStatus, now: Time, filters: Vec<String>, required: &[Field]) -> Report {
        let scope =
            Scope { namespaces: status.namespaces.clone(), paths: Vec::new(), filters, simulated: status.simulated };
        let outage = status.outage.iter().map(|outage| match outage.data_from {
            Some(time) => format!("The cluster is out of touch, so this data is from {time}: {}", outage.error),
            None => format!("The cluster could not be read: {}", outage.error),
        });
        let lists: Vec<&str> = status.loading.iter().map(|list| list.resource.as_str()).collect();
        let loading =
            (!lists.is_empty()).then(|| format!("These had not been read to their end: {}.", lists.join(", ")));
        let messages = outage.chain(loading).chain(status.gaps.iter().map(|gap| gap.message.clone()));
        Report {
            cluster: Some(status.name.clone()),
            unread: messages.map(|message| Unread { message, ..Unread::default() }).collect(),
            ..Report::new(now, scope, required)
        }
    }

    /// Joins the reports of several clusters into one, in which each workload and each gap names its cluster.
    pub fn joined(self, others: impl Iterator<Item = Report>) -> Report {
        let mut all = Report::new(self.time, self.scope.clone(), &self.required);
        let parts: Vec<Report> = [self].into_iter().chain(others).collect();
        all.scope.namespaces = in_any(parts.iter().map(|part| &part.scope.namespaces));
        all.cluster = Some(parts.iter().filter_map(|part| part.cluster.as_deref()).collect::<Vec<_>>().join(", "));
        for Report { cluster, unread, workloads, .. } in parts {
            let name = cluster.as_deref().unwrap_or_default();
            all.unread
                .extend(unread.into_iter().map(|gap| Unread { message: format!("{name}: {}", gap.message), ..gap }));
            all.workloads.extend(workloads.into_iter().map(|entry| Entry { cluster: cluster.clone(), ..entry }));
        }
        all
    }

    /// Limits the scope to one namespace. An unwatched namespace is listed as unread, so that it does not look empty.
    pub fn narrow_to(&mut self, namespace: &str) {
        let watched = std::mem::replace(&mut self.scope.namespaces, vec![namespace.to_owned()]);
        if !watched.is_empty() && !watched.iter().any(|known| known == namespace) {
            self.unread
                .push(Unread { message: format!("The namespace {namespace} was not read."), ..Unread::default() });
        }
    }

    /// The data of a snapshot is of its own cluster and time, wherever and whenever it is checked.
    fn extent(&self) -> Extent {
        let own = || Extent { cluster: self.cluster.clone(), time: Some(self.time), scope: self.scope.clone() };
        self.snapshot.clone().unwrap_or_else(own)
    }

    /// Returns each finding once, however many overlays share it.
    pub fn findings(&self) -> impl Iterator<Item = (&Entry, &Located)> {
        self.workloads.iter().flat_map(|entry| entry.findings.iter().map(move |found| (entry, found)))
    }

    /// Returns the highest severity. Findings that are in the baseline do not count.
    pub fn worst(&self) -> Option<Severity> {
        self.findings().filter(|(_, found)| found.is_new()).map(|(_, found)| found.finding.severity).max()
    }
}

impl Located {
    pub fn new(finding: Finding) -> Located {
        Located { finding, file: None, line: None, overlays: Vec::new(), in_baseline: None, excerpt: Vec::new() }
    }

    pub fn is_new(&self) -> bool {
        self.in_baseline != Some(true)
    }

    /// Returns a line that names the renderings with this finding, if it is about a rendered workload.
    pub fn reach(&self) -> Option<String> {
        (!self.overlays.is_empty()).then(|| format!("Rendered from: {}", self.overlays.join(", ")))
    }
}

impl Scope {
    /// Returns the scope in words, such as `namespace shop, where lacks=readiness`.
    pub fn describe(&self) -> String {
        let namespaces = match self.namespaces.as_slice() {
            [] => "all namespaces".to_owned(),
            [one] => format!("namespace {one}"),
            many => format!("namespaces {}", many.join(", ")),
        };
        let listed = |lead: &str, parts: &[String], joint: &str| {
            if parts.is_empty() { String::new() } else { format!("{lead}{}", parts.join(joint)) }
        };
        let simulated = if self.simulated { " (simulated)" } else { "" };
        format!(
            "{namespaces}{}{}{simulated}",
            listed(" in ", &self.paths, ", "),
            listed(", where ", &self.filters, " and ")
        )
    }
}

impl Unread {
    pub fn at(file: &str, line: Option<u32>, message: String) -> Unread {
        Unread { file: Some(file.to_owned()), line, message, elsewhere: false }
    }

    /// Returns the message, with the file and line in front if they are known.
    pub fn describe(&self) -> String {
        place(self.file.as_deref(), self.line)
            .map_or(self.message.clone(), |place| format!("{place}: {}", self.message))
    }
}

/// Formats a position as `file:line`, which editors accept.
pub fn place(file: Option<&str>, line: Option<u32>) -> Option<String> {
    file.map(|file| line.map_or(file.to_owned(), |line| format!("{file}:{line}")))
}

impl Entry {
    /// Runs the rules on `subject`.
    pub fn new(workload: &Workload, subject: &RuleInput) -> Entry {
        let Findings { findings, waived } = rules::check(subject).redacted();
        let template = &workload.template;
        let containers = template.containers.iter().map(|container| {
            let setting = |field| container.in_force(field).map(Setting::redacted);
            Settings {
                name: container.name.clone(),
                sidecar: container.sidecar,
                startup_probe: setting(Field::StartupProbe),
                liveness_probe: setting(Field::LivenessProbe),
                readiness_probe: setting(Field::ReadinessProbe),
                post_start: setting(Field::PostStart),
                pre_stop: setting(Field::PreStop),
                stop_signal: setting(Field::StopSignal),
            }
        });
        Entry {
            cluster: None,
            source: None,
            limits: workload.limits(),
            inputs: subject.inputs(),
            key: workload.key.clone(),
            file: None,
            line: None,
            rendered_from: None,
            health: None,
            causes: Vec::new(),
            termination_grace_period_seconds: template.grace_seconds(),
            progress_deadline_seconds: workload.progress_deadline.as_ref().and_then(Setting::seconds),
            containers: containers.collect(),
            lacks: template.lacks(),
            findings: findings.into_iter().map(Located::new).collect(),
            shared_findings: Vec::new(),
            waived,
        }
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Located> {
        let mut all = Vec::from_iter(self.findings.iter().chain(&self.shared_findings));
        all.sort_by_key(|found| std::cmp::Reverse(found.finding.severity));
        all.into_iter()
    }

    /// Returns the title, followed by the container that `finding` is about.
    pub fn subject(&self, finding: &Finding) -> String {
        let title = Identity::of(self).title();
        finding.container.as_ref().map_or(title.clone(), |name| format!("{title}, container {name}"))
    }
}

impl Settings {
    /// `field` is one of the settings that the coverage counts.
    fn has(&self, field: Field) -> bool {
        match field {
            Field::StartupProbe => self.startup_probe.is_some(),
            Field::LivenessProbe => self.liveness_probe.is_some(),
            Field::ReadinessProbe => self.readiness_probe.is_some(),
            _ => self.pre_stop.is_some(),
        }
    }

    pub fn probes(&self) -> [Option<&Setting>; 3] {
        [&self.startup_probe, &self.liveness_probe, &self.readiness_probe].map(Option::as_ref)
    }

    pub fn hooks(&self) -> [Option<&Setting>; 2] {
        [&self.post_start, &self.pre_stop].map(Option::as_ref)
    }

    pub fn signal(&self) -> String {
        self.stop_signal.as_ref().map(|signal| flow(&signal.value())).unwrap_or_default()
    }
}
