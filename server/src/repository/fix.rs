//! Writes the fix of each finding into its source.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::Result;
use health::view::report::{Entry, Identity, Located, Report};
use health::{Change, Time};

use super::check::Checked;
use super::draft::{Draft, check_credentials};
use super::file::{TextFile, save, shown};
use super::goal::Goal;
use super::neighbours::{Neighbours, Target};
use super::plain::Manifest;
use super::proof::Amendment;
use super::protect::Writer;
use super::source::Recipe;
use super::{Repository, Source, Wanted, WriteError};

/// What became of the fix for one finding.
pub(crate) struct Outcome {
    pub(crate) workload: String,
    pub(crate) rule: String,
    /// The files that were changed, or the reason why none was.
    pub(crate) result: Result<Vec<String>, WriteError>,
}

/// The fix of one finding.
struct Fix<'a> {
    entry: &'a Entry,
    found: &'a Located,
    wanted: Wanted,
    id: String,
}

struct Fixer<'a> {
    /// A finding is tried once, so that a refusal is neither searched for nor reported again.
    tried: HashSet<String>,
    /// The files that this round has saved.
    saved: Vec<TextFile>,
    tell: &'a mut dyn FnMut(Outcome),
}

/// Writes the fixes, and returns the check of what is left. A fix can uncover another finding, and can add a patch,
/// so each round looks at the files again. Only the sources that have changed are rendered again.
pub(crate) fn fix(open: &dyn Fn() -> Result<Repository>, now: Time, tell: &mut dyn FnMut(Outcome)) -> Result<Checked> {
    let mut fixer = Fixer { tried: HashSet::new(), saved: Vec::new(), tell };
    loop {
        let repository = open()?;
        let checked = Checked::of(&repository, now);
        fixer.fix_loose_files(&checked.loose);
        repository.options.renderings.forget(&fixer.saved);
        fixer.fix_sources(&repository, &checked);
        if fixer.saved.is_empty() {
            return Ok(checked);
        }
        fixer.saved.clear();
    }
}

impl Fixer<'_> {
    fn fix_loose_files(&mut self, report: &Report) {
        let mut by_file: BTreeMap<&str, Vec<Fix<'_>>> = BTreeMap::new();
        for fix in self.untried(report, "") {
            by_file.entry(fix.entry.file.as_deref().unwrap_or_default()).or_default().push(fix);
        }
        for (file, fixes) in by_file {
            let mut manifest = Manifest::open(Path::new(file), Writer::Fix);
            let mut write = |fix: &Fix<'_>| {
                manifest.as_mut().map_err(|error| error.clone())?.write(
                    fix.entry.line.unwrap_or(1),
                    &fix.entry.key,
                    &fix.wanted,
                )
            };
            let results = Vec::from_iter(fixes.iter().map(&mut write));
            let goals = Vec::from_iter(results.iter().flatten().flatten().cloned());
            let saved = manifest.and_then(|manifest| self.save(Draft::new(vec![manifest.into_file()], &goals)?));
            fixes.iter().zip(results).for_each(|(fix, result)| self.tell(fix, None, result.and(saved.clone())));
        }
    }

    fn fix_sources(&mut self, repository: &Repository, checked: &Checked) {
        let mut neighbours = Neighbours::of(repository);
        let mut pending = Vec::new();
        for (source, report) in &checked.sources {
            let fixes = self.untried(report, &format!("{} {}", source.name, source.namespace));
            let amendments = Vec::from_iter(fixes.iter().map(|fix| fix.amendment(source)));
            neighbours.welcome.entry(source.name.clone()).or_default().extend(amendments.iter().flatten().cloned());
            pending.extend((!fixes.is_empty()).then_some((source, fixes, amendments)));
        }
        // An environment with values of its own comes before one that would change the values of all.
        pending.sort_by_key(|(source, ..)| matches!(&source.recipe, Recipe::Chart(chart) if chart.values.is_empty()));
        for (source, fixes, amendments) in pending {
            // What was rendered from a file that has just changed waits for the next round.
            let is_stale = [&**source].into_iter().chain(source.ancestors()).any(|it| it.recipe.reads_any(&self.saved));
            if is_stale {
                continue;
            }
            let known = self.saved.len();
            let possible = Vec::from_iter(amendments.iter().flatten().cloned());
            let mut written = self.write(source, &possible, &neighbours).into_iter();
            for (fix, amendment) in fixes.iter().zip(amendments) {
                self.tell(fix, Some(source), amendment.and_then(|_| written.next().unwrap_or(Ok(Vec::new()))));
            }
            repository.options.renderings.forget(&self.saved[known..]);
            neighbours.forget(&self.saved[known..]);
        }
    }

    fn write(
        &mut self,
        source: &Source,
        amendments: &[Amendment],
        neighbours: &Neighbours<'_>,
    ) -> Vec<Result<Vec<String>, WriteError>> {
        let goals = Vec::from_iter(amendments.iter().flat_map(|amendment| amendment.goals.clone()));
        let target =
            Target::of(Some(source), amendments.first().and_then(|first| source.namespace_of(first.object)), &goals);
        let is_allowed =
            |draft: &[TextFile]| check_credentials(draft, &goals).and_then(|()| neighbours.allow(&target, draft));
        match source.write(amendments, Writer::Fix, &is_allowed) {
            Ok(written) => {
                let saved = Draft::new(written.files, &goals).and_then(|draft| self.save(draft));
                written.results.into_iter().map(|result| result.and(saved.clone())).collect()
            }
            Err(error) => vec![Err(error); amendments.len()],
        }
    }

    fn save(&mut self, draft: Draft) -> Result<Vec<String>, WriteError> {
        save(&draft.files)?;
        let names = draft.files.iter().map(|file| shown(&file.path)).collect();
        self.saved.extend(draft.files);
        Ok(names)
    }

    /// Returns the fixes that can be made together. One that touches the same setting as another waits for the next
    /// round, where it is worked out again.
    fn untried<'a>(&self, report: &'a Report, source: &str) -> Vec<Fix<'a>> {
        let mut fixes = Vec::new();
        for entry in &report.workloads {
            let mut taken: Vec<&Change> = Vec::new();
            for found @ Located { finding, .. } in &entry.findings {
                let Some(fix) = &finding.fix else { continue };
                let id = format!(
                    "{:?}",
                    (source, &entry.file, &entry.key, &finding.rule, &finding.container, finding.field)
                );
                let overlaps = fix.changes.iter().any(|change| taken.iter().any(|other| other.is_same_setting(change)));
                if !overlaps && !self.tried.contains(&id) {
                    taken.extend(&fix.changes);
                    fixes.push(Fix { entry, found, wanted: Wanted::fix(&fix.changes), id });
                }
            }
        }
        fixes
    }

    fn tell(&mut self, fix: &Fix<'_>, source: Option<&Source>, result: Result<Vec<String>, WriteError>) {
        let finding = &fix.found.finding;
        let title =
            Identity { source: source.map(|source| source.name.clone()), ..Identity::of(fix.entry) }.full_title();
        let workload = finding.container.as_ref().map_or(title.clone(), |name| format!("{title}, container {name}"));
        self.tried.insert(fix.id.clone());
        (self.tell)(Outcome { workload, rule: finding.rule.clone(), result });
    }
}

impl Fix<'_> {
    fn amendment(&self, source: &Source) -> Result<Amendment, WriteError> {
        let rendering = source.rendering()?;
        let rendered =
            rendering.workload(&self.entry.key).ok_or_else(|| anyhow::anyhow!("it is not in the rendering"))?;
        let goals = Goal::all(&source.name, &rendering.objects[rendered.object], &rendered.workload, &self.wanted)?;
        Ok(Amendment::of_goals(rendering, rendered.object, goals))
    }
}
