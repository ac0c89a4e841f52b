//! Finds `.probescope.yaml`, which holds what a team would otherwise pass to each command.

mod reader;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};
use health::Field;
use health::rules::Policy;
use health::view::fleet::LACKS;
use health::view::report::Report;

use self::reader::Reader;
use super::chart::Capabilities;
use super::file::{TextFile, real, shown};

const FILE_NAME: &str = ".probescope.yaml";
/// A file with one of these names is surely meant to be the policy.
const WRONG_NAMES: [&str; 2] = [".probescope.yml", ".probescope.json"];

#[derive(Clone, Debug, Default)]
pub(crate) struct PolicyFile {
    /// The folder of the file, if there is one. Its paths are relative to that.
    pub(super) folder: Option<PathBuf>,
    pub(crate) rules: Policy,
    /// A sentence for each file that would be read if it had the right name.
    pub(crate) misnamed: Vec<String>,
    /// The line, the rule and the workload of each waiver, as the start of a sentence.
    waiver_names: Vec<String>,
    excluded: Vec<Pattern>,
    pub(super) charts: Vec<Release>,
    /// The folders of charts that deployers take from a registry, by the name of the chart.
    pub(super) remote_charts: Vec<(String, PathBuf)>,
    pub(super) capabilities: Capabilities,
}

/// One way to render a chart.
#[derive(Clone, Debug)]
pub(super) struct Release {
    pub(super) folder: PathBuf,
    pub(super) values: Vec<PathBuf>,
    pub(super) name: Option<String>,
    pub(super) namespace: Option<String>,
    pub(super) capabilities: Capabilities,
}

impl PolicyFile {
    /// Reads `named`, or else the nearest file at or above `start`. The search ends at the top of a Git repository.
    /// Without `start`, the charts are not read, so that the file works where its repository is absent.
    pub(crate) fn find(named: Option<&Path>, start: Option<&Path>) -> Result<PolicyFile> {
        let mut nearest = None;
        let mut misnamed = Vec::new();
        for folder in start.filter(|_| named.is_none()).map(real).iter().flat_map(|start| start.ancestors()) {
            let wrong = WRONG_NAMES.iter().map(|name| folder.join(name)).filter(|file| file.is_file());
            misnamed.extend(
                wrong.map(|file| format!("{} is not read. The policy file must be named {FILE_NAME}.", shown(&file))),
            );
            nearest = Some(folder.join(FILE_NAME)).filter(|file| file.is_file());
            if nearest.is_some() || folder.join(".git").exists() {
                break;
            }
        }
        let Some(file) = named.map(Path::to_owned).or(nearest) else {
            return Ok(PolicyFile { misnamed, ..PolicyFile::default() });
        };
        let yaml = TextFile::read(&file)?.yaml()?;
        let folder = real(std::path::absolute(&file)?.parent().context("the policy must be a file")?);
        Ok(PolicyFile { misnamed, ..Reader { file: shown(&file), yaml: &yaml, folder }.policy(start.is_some())? })
    }

    /// Returns the setting that a word of `require` or `--require` names.
    pub(crate) fn requirement(word: &str) -> Option<Field> {
        LACKS.into_iter().find(|(slug, _)| slug.eq_ignore_ascii_case(word.trim())).map(|(_, field)| field)
    }

    /// Returns a sentence for each waiver that has ended and, if `is_broad`, for each that waives nothing in `report`.
    pub(crate) fn idle_waivers(&self, report: &Report, is_broad: bool) -> Vec<String> {
        let waived =
            || report.workloads.iter().flat_map(|entry| entry.waived.iter().map(|it| (&entry.key, &it.finding)));
        let namespaces = &report.scope.namespaces;
        let notices = self.rules.waivers.iter().zip(&self.waiver_names).filter_map(|(waiver, name)| {
            if let Some(until) = waiver.until.filter(|_| waiver.has_ended(report.time)) {
                return Some(format!("{name} ended at {}.", until.in_utc()));
            }
            let is_in_scope = namespaces.is_empty()
                || waiver.namespace.as_ref().is_some_and(|own| namespaces.iter().any(|name| own.matches(name)));
            let is_idle = is_broad && is_in_scope && !waived().any(|(key, finding)| waiver.covers(key, finding));
            is_idle.then(|| format!("{name} matches no finding in what was checked."))
        });
        notices.collect()
    }

    pub(super) fn is_remote_chart(&self, folder: &Path) -> bool {
        self.remote_charts.iter().any(|(_, own)| own == folder)
    }

    pub(super) fn has_exclusions(&self) -> bool {
        !self.excluded.is_empty()
    }

    /// A pattern with no `/` inside matches a name at any depth, as in `.gitignore`.
    pub(super) fn excludes(&self, real_path: &Path) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        let inside = self.folder.iter().flat_map(|folder| real_path.strip_prefix(folder)).flat_map(Path::ancestors);
        let mut inside = inside.filter(|path| !path.as_os_str().is_empty());
        inside.any(|path| self.excluded.iter().any(|pattern| pattern.matches_path_with(path, options)))
    }
}
