//! Reads an earlier report. Lines and messages are not compared, because they move.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Entry, Extent, Scope, folder_of};
use crate::rules::{self, Finding};
use crate::{Field, Time};

/// The parts of a JSON report that a comparison needs. Names are kept as text, so that a report with a kind or a rule
/// of a newer probescope still opens. Written out, it is a short report that reads back the same.
#[derive(Deserialize, Serialize)]
pub struct Earlier {
    pub version: u32,
    pub(super) probescope: Option<String>,
    cluster: Option<String>,
    time: Option<Time>,
    #[serde(default)]
    scope: Scope,
    snapshot: Option<Extent>,
    #[serde(default)]
    pub(super) required: Vec<String>,
    #[serde(default)]
    pub(super) unread: Vec<Unkept>,
    #[serde(deserialize_with = "with_shared_findings")]
    pub(super) workloads: Vec<SavedEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SavedEntry {
    pub(super) cluster: Option<String>,
    source: Option<String>,
    pub(super) namespace: String,
    pub(super) kind: String,
    pub(super) name: String,
    pub(super) file: Option<String>,
    line: Option<u32>,
    rendered_from: Option<String>,
    #[serde(default)]
    pub(super) containers: Vec<SavedContainer>,
    #[serde(default)]
    pub(super) lacks: Vec<String>,
    pub(super) findings: Vec<SavedFinding>,
    #[serde(default, skip_serializing)]
    shared_findings: Vec<SavedFinding>,
    #[serde(default)]
    pub(super) waived: Vec<SavedFinding>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SavedContainer {
    pub(super) name: String,
    startup_probe: Option<Unkept>,
    liveness_probe: Option<Unkept>,
    readiness_probe: Option<Unkept>,
    pre_stop: Option<Unkept>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct SavedFinding {
    pub(super) rule: String,
    pub(super) container: Option<String>,
    field: String,
    #[serde(default, skip_serializing)]
    overlays: Vec<String>,
}

/// A value of which only its presence counts.
#[derive(Deserialize, Serialize)]
#[serde(from = "IgnoredAny")]
pub(super) struct Unkept {}

impl From<IgnoredAny> for Unkept {
    fn from(_: IgnoredAny) -> Unkept {
        Unkept {}
    }
}

impl Earlier {
    pub(super) fn extent(&self) -> Extent {
        let own = || Extent { cluster: self.cluster.clone(), time: self.time, scope: self.scope.clone() };
        self.snapshot.clone().unwrap_or_else(own)
    }
}

impl SavedEntry {
    /// A report may have no `source`. It then follows from the other keys.
    pub(super) fn source(&self) -> Option<String> {
        self.source.clone().or(self.rendered_from.clone()).or(self.file.as_deref().map(folder_of))
    }

    pub(super) fn covers(&self, field: Field) -> bool {
        self.lacks.iter().all(|key| key != field.key())
    }
}

impl SavedContainer {
    pub(super) fn has(&self, field: Field) -> bool {
        match field {
            Field::StartupProbe => self.startup_probe.is_some(),
            Field::LivenessProbe => self.liveness_probe.is_some(),
            Field::ReadinessProbe => self.readiness_probe.is_some(),
            _ => self.pre_stop.is_some(),
        }
    }
}

impl SavedFinding {
    pub(super) fn is_like(&self, finding: &Finding) -> bool {
        self.rule == finding.rule && self.container == finding.container && self.field == finding.field.key()
    }

    /// Returns whether the rule of this finding had all that it needs to check `entry`.
    pub(super) fn was_checked_in(&self, entry: &Entry) -> bool {
        let is_gone = |name: &str| entry.containers.iter().all(|container| container.name != name);
        let container = self.container.as_deref();
        container.is_some_and(is_gone)
            || rules::rule(&self.rule).is_some_and(|rule| entry.inputs.meet(rule.needs, container, &self.field))
    }
}

/// Gives each workload all of its findings. In a report with no `source`, a finding that several overlays share is
/// only under the first of them. The others are found by the file and the line of their base.
fn with_shared_findings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<SavedEntry>, D::Error> {
    let mut entries = Vec::<SavedEntry>::deserialize(deserializer)?;
    let mut by_base: HashMap<_, Vec<usize>> = HashMap::new();
    for (row, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.source.is_none()) {
        by_base.entry((entry.rendered_from.as_ref(), &entry.file, entry.line)).or_default().push(row);
    }
    let mut inherited = Vec::new();
    for entry in &entries {
        for found in &entry.findings {
            for overlay in found.overlays.iter().filter(|overlay| entry.rendered_from.as_ref() != Some(overlay)) {
                let rows = by_base.get(&(Some(overlay), &entry.file, entry.line)).map_or(&[][..], Vec::as_slice);
                let namesake = rows.iter().find(|row| entries[**row].name == entry.name);
                inherited.extend(namesake.or(rows.first()).map(|row| (*row, found.clone())));
            }
        }
    }
    inherited.into_iter().for_each(|(row, found)| entries[row].findings.push(found));
    entries.iter_mut().for_each(|entry| entry.findings.append(&mut entry.shared_findings));
    Ok(entries)
}
