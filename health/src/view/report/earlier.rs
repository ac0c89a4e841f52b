//! Reads an earlier report, and matches its findings with today's. Lines and messages are ignored, because they move.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use super::{Entry, Extent, Report, Scope};
use crate::rules::{self, Finding};
use crate::{Field, Time};

/// The parts of a JSON report that a comparison needs. Names are kept as text, so that a report with a kind or a rule
/// of a newer probescope still opens.
#[derive(Deserialize)]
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
    pub(super) unread: Vec<serde::de::IgnoredAny>,
    pub(super) workloads: Vec<SavedEntry>,
}

#[derive(Deserialize)]
pub(super) struct SavedEntry {
    pub(super) cluster: Option<String>,
    pub(super) namespace: String,
    pub(super) kind: String,
    pub(super) name: String,
    file: Option<String>,
    #[serde(default)]
    pub(super) lacks: Vec<String>,
    pub(super) findings: Vec<SavedFinding>,
    #[serde(default)]
    pub(super) waived: Vec<SavedFinding>,
}

#[derive(Deserialize)]
pub(super) struct SavedFinding {
    pub(super) rule: String,
    pub(super) container: Option<String>,
    field: String,
    file: Option<String>,
    #[serde(default)]
    overlays: Vec<String>,
}

/// The kind, the rule, the container and the field of a finding.
type Fault = (String, String, Option<String>, String);

/// One way to tell that two findings with the same fault are about the same workload.
#[derive(Clone, Eq, Hash, PartialEq)]
enum Identity {
    /// The namespace, the name and the place. The place is empty for a workload whose file or cluster is gone.
    Named(String, String, String),
    /// The file, and an overlay that the fault reaches. A shared finding is listed under only one overlay's name.
    Shared(String, String),
}

fn tidy(file: &Option<String>) -> String {
    file.as_deref().map(|file| file.trim_start_matches("./").to_owned()).unwrap_or_default()
}

/// Returns what tells a workload from others of its name: its file, or else its cluster.
pub(super) fn place_of(entry: &Entry) -> String {
    entry.cluster.clone().unwrap_or_else(|| tidy(&entry.file))
}

impl SavedEntry {
    /// `present` holds the places of today's workloads.
    pub(super) fn place(&self, present: &HashSet<String>) -> String {
        let place = self.cluster.clone().unwrap_or_else(|| tidy(&self.file));
        if present.contains(&place) { place } else { String::new() }
    }
}

impl SavedFinding {
    pub(super) fn is_like(&self, finding: &Finding) -> bool {
        self.rule == finding.rule && self.container == finding.container && self.field == finding.field.key()
    }

    /// Returns whether the rule of this finding had all that it needs to check `entry`.
    pub(super) fn was_checked_in(&self, entry: &Entry, required: &[Field]) -> bool {
        let is_required = required.iter().any(|field| field.key() == self.field);
        let is_gone = |name: &str| entry.containers.iter().all(|container| container.name != name);
        let container = self.container.as_deref();
        container.is_some_and(is_gone)
            || rules::rule(&self.rule).is_some_and(|rule| entry.inputs.meet(rule.needs, container, is_required))
    }
}

impl Earlier {
    pub(super) fn extent(&self) -> Extent {
        let own = || Extent { cluster: self.cluster.clone(), time: self.time, scope: self.scope.clone() };
        self.snapshot.clone().unwrap_or_else(own)
    }

    /// Marks the findings of `report` that this one had. Each of its findings covers one. Returns those that did, by
    /// the positions of their workload and their own.
    pub(super) fn mark(&self, report: &mut Report) -> HashSet<(usize, usize)> {
        let present: HashSet<String> = report.workloads.iter().map(place_of).collect();
        let mut known: HashMap<(Fault, Identity), Vec<(usize, usize)>> = HashMap::new();
        for (row, entry) in self.workloads.iter().enumerate() {
            for (column, found) in entry.findings.iter().enumerate() {
                let fault = (entry.kind.clone(), found.rule.clone(), found.container.clone(), found.field.clone());
                let named = Identity::Named(entry.namespace.clone(), entry.name.clone(), entry.place(&present));
                let shared = found.overlays.iter().map(|overlay| Identity::Shared(tidy(&found.file), overlay.clone()));
                for identity in [named].into_iter().chain(shared) {
                    known.entry((fault.clone(), identity)).or_default().push((row, column));
                }
            }
        }
        let mut used = HashSet::new();
        // Exact matches are made first, so that a loose one cannot take their place.
        for is_exact in [true, false] {
            for entry in &mut report.workloads {
                let place = place_of(entry);
                let named = |place| Identity::Named(entry.key.namespace.clone(), entry.key.name.clone(), place);
                for found in entry.findings.iter_mut().filter(|found| found.in_baseline != Some(true)) {
                    let finding = &found.finding;
                    let fault = (
                        entry.key.kind.slug().to_owned(),
                        finding.rule.clone(),
                        finding.container.clone(),
                        finding.field.key().to_owned(),
                    );
                    let shared =
                        found.overlays.iter().map(|overlay| Identity::Shared(tidy(&found.file), overlay.clone()));
                    let identities = if is_exact {
                        vec![named(place.clone())]
                    } else {
                        shared.chain([named(String::new())]).collect()
                    };
                    let mut matches =
                        identities.into_iter().filter_map(|identity| known.get(&(fault.clone(), identity))).flatten();
                    found.in_baseline = Some(matches.any(|position| used.insert(*position)));
                }
            }
        }
        used
    }
}
