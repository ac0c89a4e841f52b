//! Writes the fix of each finding into its source.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Result, anyhow};
use health::view::report::{Entry, Located};
use health::{Change, Time};

use super::check::{check_loose, check_rendered};
use super::draft::Draft;
use super::file::{TextFile, save, shown};
use super::plain::Manifest;
use super::rendering::Rendering;
use super::{Repository, Source, Wanted, WriteError};

/// A fix can uncover another finding, so the source is checked again up to this many times.
const MAX_ROUNDS: usize = 8;

/// What became of the fix for one finding.
pub(crate) struct Outcome {
    pub(crate) workload: String,
    pub(crate) rule: String,
    /// The files that were changed, or the reason why none was.
    pub(crate) result: Result<Vec<String>, WriteError>,
}

struct Fixer<'a> {
    repository: &'a Repository,
    now: Time,
    /// A finding is tried once, so that a refusal is neither searched for nor reported again.
    tried: HashSet<String>,
    tell: &'a mut dyn FnMut(Outcome),
}

pub(crate) fn fix(repository: &Repository, now: Time, tell: &mut dyn FnMut(Outcome)) -> Result<()> {
    let mut fixer = Fixer { repository, now, tried: HashSet::new(), tell };
    for _ in 0..MAX_ROUNDS {
        if !fixer.fix_loose_files()? {
            break;
        }
    }
    // Sources can share a values file, so they take turns.
    for source in &repository.sources {
        for _ in 0..MAX_ROUNDS {
            if !fixer.fix_source(source) {
                break;
            }
        }
    }
    Ok(())
}

impl Fixer<'_> {
    /// Returns whether anything was written.
    fn fix_loose_files(&mut self) -> Result<bool> {
        let report = check_loose(self.repository, self.now);
        let mut by_file: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for entry in
            report.workloads.iter().filter(|entry| entry.findings.iter().any(|found| found.finding.fix.is_some()))
        {
            by_file.entry(entry.file.as_deref().unwrap_or_default()).or_default().push(entry);
        }
        let mut has_written = false;
        for (file, entries) in by_file {
            let mut manifest = Manifest::new(TextFile::read(Path::new(file))?);
            let mut goals = Vec::new();
            let mut outcomes = Vec::new();
            for entry in entries {
                outcomes.extend(self.fix_entry(entry, &mut |wanted| {
                    goals.extend(manifest.write(entry.line.unwrap_or(1), &entry.key, wanted)?);
                    Ok(vec![shown(Path::new(file))])
                }));
            }
            let draft = Draft::new(vec![manifest.into_file()], goals)?;
            save(&draft.files)?;
            has_written |= !draft.files.is_empty();
            outcomes.into_iter().for_each(&mut self.tell);
        }
        Ok(has_written)
    }

    fn fix_source(&mut self, source: &Source) -> bool {
        // The check that follows reports a source that cannot be rendered.
        let Ok(text) = source.render() else { return false };
        let mut has_written = false;
        for entry in &check_rendered(self.repository, source, &text, self.now).workloads {
            let outcomes = self.fix_entry(entry, &mut |wanted| {
                let rendering = Rendering::read(source.render().map_err(|unread| anyhow!(unread.describe()))?)?;
                let rendered = rendering
                    .workload(&entry.key)
                    .ok_or_else(|| anyhow!("its name is not the same in each rendering"))?;
                let draft = Draft::of_source(source, &rendering, &rendered, wanted)?;
                save(&draft.files)?;
                has_written |= !draft.files.is_empty();
                Ok(draft.files.iter().map(|file| shown(&file.path)).collect())
            });
            outcomes.into_iter().for_each(&mut self.tell);
        }
        has_written
    }

    /// Writes the fixes one at a time. One that touches a setting which another has just changed waits for the next
    /// round, where it is worked out again.
    fn fix_entry(
        &mut self,
        entry: &Entry,
        write: &mut dyn FnMut(&Wanted) -> Result<Vec<String>, WriteError>,
    ) -> Vec<Outcome> {
        let mut changed: Vec<Change> = Vec::new();
        let mut outcomes = Vec::new();
        for Located { finding, .. } in &entry.findings {
            let Some(fix) = &finding.fix else { continue };
            let is_stale =
                fix.changes.iter().any(|change| changed.iter().any(|earlier| earlier.is_same_setting(change)));
            let id = format!(
                "{:?}",
                (&entry.file, &entry.rendered_from, &entry.key, &finding.rule, &finding.container, finding.field)
            );
            if is_stale || !self.tried.insert(id) {
                continue;
            }
            let result = write(&Wanted { changes: fix.changes.clone(), has_defaults: false });
            changed.extend(fix.changes.iter().filter(|_| result.is_ok()).cloned());
            outcomes.push(Outcome { workload: entry.subject(finding), rule: finding.rule.clone(), result });
        }
        outcomes
    }
}
