//! Reads a repository into one index, or into one for each of its parts.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use health::view::report::Unread;

use super::load::{Kept, Loader};
use crate::export::inert;
use crate::index::Index;
use crate::manifest::{self, Found, name_of};
use crate::repository::{Repository, Source};

pub(super) fn indexes(repository: &Repository) -> Result<Vec<(Index, Kept)>> {
    let names: Vec<String> = repository.paths.iter().map(|path| name_of(path)).collect();
    let namespaces = &repository.options.namespaces;
    let rendered: Vec<(Source, Result<String, Unread>)> = repository.render_each(|source, text| (source.clone(), text));
    let read = |take: &mut dyn FnMut(&str, Found)| {
        repository.read_loose(take);
        for (source, text) in &rendered {
            let name = source.name();
            text.iter().for_each(|text| source.read(text, namespaces, &mut |found| take(&name, found)));
        }
    };
    let mut whole = Loader::default();
    let mut fatal = None;
    read(&mut |file, found| {
        let is_snapshot = matches!(found, Found::Snapshot(_) | Found::IncompleteSnapshot(_));
        if let Err(fault) = whole.take(file, found) {
            // A named file that cannot be read at all is fatal, because it is probably a mistake on the command line.
            let is_whole = is_snapshot || (fault.line.is_none() && names.iter().any(|name| name == file));
            let unread = fault.in_file(file);
            if is_whole { fatal = Some(unread) } else { whole.unread.push(unread) }
        }
    });
    whole.unread.extend(rendered.iter().filter_map(|(_, text)| text.as_ref().err().cloned()));
    if let Some(unread) = fatal.as_ref().or(whole.unread.first().filter(|_| whole.is_empty())) {
        bail!(inert(&unread.describe()));
    }
    ensure!(!whole.is_empty(), "no workload was found in {}", names.join(", "));
    ensure!(!whole.mixes_snapshots(), "a snapshot is of one moment, so it cannot be opened with other files");
    whole.unread.iter().for_each(|unread| eprintln!("probescope: {}", inert(&unread.describe())));
    if !whole.split.is_needed() {
        return Ok(vec![whole.finish(&names, namespaces)]);
    }
    ensure!(
        !names.iter().any(|name| name == "<stdin>"),
        "standard input and a file hold workloads of the same name. Save the input to a file"
    );

    let mut parts: BTreeMap<Option<String>, Loader> = BTreeMap::new();
    read(&mut |file, found| _ = parts.entry(whole.split.part_of(file)).or_default().take(file, found));
    parts.retain(|_, part| !part.is_empty());
    parts.values_mut().take(1).for_each(|first| first.unread = whole.unread.clone());
    let finish =
        |(name, part): (Option<String>, Loader)| part.finish(&[name.unwrap_or("other files".to_owned())], namespaces);
    Ok(parts.into_iter().map(finish).collect())
}

/// Returns the index and the filters of a snapshot, or `None` if `input` is something else.
pub(super) fn snapshot(input: &[u8]) -> Result<Option<(Index, Vec<String>)>> {
    const NAME: &str = "the snapshot";
    let mut loader = Loader::default();
    let mut fatal = None;
    manifest::read(input, &[], &mut |found| {
        let is_snapshot = matches!(found, Found::Snapshot(_) | Found::IncompleteSnapshot(_));
        match loader.take(NAME, found) {
            Err(fault) if is_snapshot => fatal = Some(fault),
            result => loader.unread.extend(result.err().map(|fault| fault.in_file(NAME))),
        }
    });
    fatal.map_or(Ok(()), Err)?;
    ensure!(!loader.mixes_snapshots(), "it holds several snapshots");
    Ok(loader.take_filters().map(|filters| (loader.finish(&[], &[]).0, filters)))
}
