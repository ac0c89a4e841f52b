//! Marks the findings that an earlier report already had. Lines and messages are ignored, because they move.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use health::view::report::Report;
use serde::Deserialize;

use super::file::{TextFile, shown};

#[derive(Deserialize)]
pub(crate) struct Baseline {
    version: u32,
    workloads: Vec<SavedEntry>,
}

#[derive(Deserialize)]
struct SavedEntry {
    namespace: String,
    kind: String,
    name: String,
    file: Option<String>,
    findings: Vec<SavedFinding>,
}

#[derive(Deserialize)]
struct SavedFinding {
    rule: String,
    container: Option<String>,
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
    /// The namespace, the name and the file. The file is empty for a workload whose file is gone.
    Named(String, String, String),
    /// The file, and an overlay that the fault reaches. A shared finding is listed under only one overlay's name.
    Shared(String, String),
}

impl Baseline {
    pub(crate) fn read(path: &Path) -> Result<Baseline> {
        let not_a_report = || format!("{} is no report of `probescope check -o json`", shown(path));
        let baseline: Baseline = serde_json::from_str(&TextFile::read(path)?.text).with_context(not_a_report)?;
        ensure!(
            baseline.version == 1,
            "{} is a report of version {}, which needs a newer probescope",
            shown(path),
            baseline.version
        );
        Ok(baseline)
    }

    /// Each finding of the baseline covers one finding of `report`.
    pub(crate) fn mark(&self, report: &mut Report) {
        let tidy = |file: &Option<String>| {
            file.as_deref().map(|file| file.trim_start_matches("./").to_owned()).unwrap_or_default()
        };
        let present: HashSet<String> = report.workloads.iter().map(|entry| tidy(&entry.file)).collect();
        let mut known: HashMap<(Fault, Identity), Vec<usize>> = HashMap::new();
        let saved = self.workloads.iter().flat_map(|entry| entry.findings.iter().map(move |found| (entry, found)));
        for (index, (entry, found)) in saved.enumerate() {
            let fault = (entry.kind.clone(), found.rule.clone(), found.container.clone(), found.field.clone());
            let file = Some(tidy(&entry.file)).filter(|file| present.contains(file)).unwrap_or_default();
            let shared = found.overlays.iter().map(|overlay| Identity::Shared(tidy(&found.file), overlay.clone()));
            for identity in
                [Identity::Named(entry.namespace.clone(), entry.name.clone(), file)].into_iter().chain(shared)
            {
                known.entry((fault.clone(), identity)).or_default().push(index);
            }
        }
        let mut used = HashSet::new();
        // Exact matches are made first, so that a loose one cannot take their place.
        for is_exact in [true, false] {
            for entry in &mut report.workloads {
                let named = |file| Identity::Named(entry.key.namespace.clone(), entry.key.name.clone(), file);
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
                        vec![named(tidy(&entry.file))]
                    } else {
                        shared.chain([named(String::new())]).collect()
                    };
                    let mut matches =
                        identities.into_iter().filter_map(|identity| known.get(&(fault.clone(), identity))).flatten();
                    found.in_baseline = Some(matches.any(|index| used.insert(*index)));
                }
            }
        }
    }
}
