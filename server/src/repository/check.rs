//! Builds the report on a repository.

use std::path::Path;
use std::sync::Arc;

use health::Time;
use health::view::report::{Entry, Located, Report, Scope, folder_of};

use super::file::shown;
use super::plan::side_by_side;
use super::{Repository, Source};
use crate::manifest::check::Checker;
use crate::manifest::name_of;

/// The report on the loose files, and one on each source. The findings of a source are not located yet.
pub(crate) struct Checked {
    pub(super) loose: Report,
    pub(super) sources: Vec<(Arc<Source>, Report)>,
}

impl Checked {
    pub(crate) fn of(repository: &Repository, now: Time) -> Checked {
        let Repository { options, paths, .. } = repository;
        let mut loose = Checker::default();
        let plan = repository.read(&mut |file, found| loose.take(file, found));
        let checkers = side_by_side(plan.sources, |source| {
            let mut checker = Checker::default();
            let read = |rendering: &super::rendering::Rendering| {
                rendering.read_objects(&options.namespaces, &mut |found| checker.take(&source.path(), found))
            };
            source.rendering().into_iter().for_each(read);
            (source, checker)
        });
        // The Services of one environment say nothing about another. Those that are kept apart are for all.
        let mut spare = Vec::from_iter(checkers.iter().flat_map(|(_, checker)| checker.spare_services()));
        loose.borrow_services(&spare);
        spare.extend(if checkers.is_empty() { Vec::new() } else { loose.spare_services() });
        let scope = Scope {
            namespaces: options.namespaces.clone(),
            paths: paths.iter().map(|path| name_of(path)).collect(),
            ..Scope::default()
        };
        let finish = |checker: Checker| checker.finish(Report::new(now, scope.clone(), &[]), &options.policy.rules);
        let sources = side_by_side(checkers, |(source, mut checker)| {
            checker.borrow_services(&spare);
            (source, finish(checker))
        });
        let mut loose = finish(loose);
        if loose.snapshot.is_some() && sources.iter().any(|(_, part)| !part.workloads.is_empty()) {
            (loose.snapshot, loose.cluster, loose.time, loose.scope) = (None, None, now, scope);
        }
        loose.unread.extend(plan.unrendered);
        Checked { loose, sources }
    }

    pub(crate) fn into_report(self) -> Report {
        let mut report = self.loose;
        for chunk in
            report.workloads.chunk_by_mut(|one, next| one.file == next.file).filter(|_| report.snapshot.is_none())
        {
            let source = chunk[0].file.as_ref().map(|file| folder_of(&shown(Path::new(file))));
            chunk.iter_mut().for_each(|entry| entry.source = source.clone());
        }
        for part in side_by_side(self.sources, |(source, part)| located(&source, part)) {
            report.workloads.extend(part.workloads);
            report.unread.extend(part.unread);
        }
        report
    }
}

fn located(source: &Source, mut part: Report) -> Report {
    let name = &source.name;
    for unread in &mut part.unread {
        let line = unread.line.map(|line| format!(", line {line}")).unwrap_or_default();
        *unread = source.unread(&format!("In the rendering of {name}{line}: {}", unread.message));
    }
    match source.rendering() {
        Ok(rendering) if !part.workloads.is_empty() => {
            // The lines of the rendered text are in no file.
            let (file, line) = source.file();
            for entry in &mut part.workloads {
                let findings =
                    entry.findings.drain(..).map(|found| Located { line, ..Located::new(found.finding) }).collect();
                let (source, rendered_from) = (Some(name.clone()), Some(name.clone()));
                *entry = Entry { file: Some(file.clone()), line, source, rendered_from, findings, ..entry.clone() };
            }
            source.locate(rendering, &mut part.workloads);
        }
        Ok(_) => {}
        Err(unread) => part.unread.push(unread.clone()),
    }
    part
}
