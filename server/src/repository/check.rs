//! Builds the report on a repository.

use std::collections::HashMap;

use health::Time;
use health::view::report::{Entry, Located, Report, Scope};

use super::{Repository, Source};
use crate::manifest::check::Checker;
use crate::manifest::name_of;

pub(crate) fn check(repository: &Repository, now: Time) -> Report {
    let mut report = check_loose(repository, now);
    let parts = repository.render_each(|source, text| {
        let text = match text {
            Ok(text) => text,
            Err(unread) => return Report { unread: vec![unread], ..empty_report(repository, now) },
        };
        let mut part = check_rendered(repository, source, &text, now);
        if !part.workloads.is_empty() {
            source.locate(text, &mut part.workloads);
        }
        part
    });
    let loose = report.workloads.len();
    for part in parts {
        report.workloads.extend(part.workloads);
        report.unread.extend(part.unread);
    }
    report.snapshot.take_if(|_| report.workloads.len() > loose);
    merge_shared(&mut report.workloads[loose..]);
    report
}

pub(super) fn check_loose(repository: &Repository, now: Time) -> Report {
    let mut checker = Checker::with_waivers(&repository.options.policy.waivers);
    repository.read_loose(&mut |file, found| checker.take(file, found));
    checker.finish(empty_report(repository, now))
}

/// Each source is checked alone, so that the Services of one environment say nothing about another.
pub(super) fn check_rendered(repository: &Repository, source: &Source, text: &str, now: Time) -> Report {
    let file = source.file();
    let name = source.name();
    let mut checker = Checker::with_waivers(&repository.options.policy.waivers);
    source.read(text, &repository.options.namespaces, &mut |found| checker.take(&file, found));
    let mut report = checker.finish(empty_report(repository, now));
    // The lines of the rendered text are in no file.
    for entry in &mut report.workloads {
        (entry.line, entry.rendered_from) = (None, Some(name.clone()));
        entry.findings.iter_mut().for_each(|found| *found = Located::new(found.finding.clone()));
    }
    for unread in &mut report.unread {
        let line = unread.line.map(|line| format!(", line {line}")).unwrap_or_default();
        *unread = source.unread(&format!("In the rendering of {name}{line}: {}", unread.message));
    }
    report
}

fn empty_report(repository: &Repository, now: Time) -> Report {
    let paths = repository.paths.iter().map(|path| name_of(path)).collect();
    let scope = Scope { namespaces: repository.options.namespaces.clone(), paths, ..Scope::default() };
    Report::new(now, scope, &repository.options.policy.required)
}

/// Keeps a finding once if several renderings get it from the same line, and lists those renderings with it.
fn merge_shared(entries: &mut [Entry]) {
    let mut first: HashMap<_, Vec<(usize, usize)>> = HashMap::new();
    for index in 0..entries.len() {
        let source = entries[index].rendered_from.clone().unwrap_or_default();
        for mut found in std::mem::take(&mut entries[index].findings) {
            let Located { finding, file, line, .. } = &found;
            let workload = (entries[index].file.clone(), entries[index].line);
            let fault = (
                workload,
                file.clone(),
                *line,
                finding.rule.clone(),
                finding.container.clone(),
                finding.message.clone(),
            );
            let known = first.entry(fault).or_default();
            match known.iter().find(|(entry, place)| !entries[*entry].findings[*place].overlays.contains(&source)) {
                Some((entry, place)) if line.is_some() => {
                    entries[*entry].findings[*place].overlays.push(source.clone())
                }
                _ => {
                    known.push((index, entries[index].findings.len()));
                    found.overlays.push(source.clone());
                    entries[index].findings.push(found);
                }
            }
        }
    }
}
