//! Reads a repository into one index, or into one for each of its parts.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::load::{Kept, Loader};
use crate::index::{Index, Resource};
use crate::manifest::{self, Found, Object, name_of, shared_depth};
use crate::report_formats::inert;
use crate::repository::Repository;

pub(super) fn indexes(repository: &Repository) -> Result<Vec<(Index, Kept)>> {
    let names: Vec<String> = repository.paths.iter().map(|path| name_of(path)).collect();
    let namespaces = &repository.options.namespaces;
    let mut whole = Loader::default();
    let mut fatal = None;
    let mut take = |file: &str, found: Found| {
        let is_snapshot = matches!(found, Found::Snapshot(_) | Found::IncompleteSnapshot(_));
        if let Err(fault) = whole.take(file, found) {
            // A named file that cannot be read at all is fatal, because it is probably a mistake on the command line.
            let is_whole = is_snapshot || (fault.line.is_none() && names.iter().any(|name| name == file));
            let unread = fault.in_file(file);
            if is_whole { fatal = Some(unread) } else { whole.unread.push(unread) }
        }
    };
    let plan = repository.read(&mut take);
    let read_rendered = |take: &mut dyn FnMut(&str, Found)| {
        for (source, rendering) in plan.renderings() {
            rendering.iter().for_each(|it| it.read_objects(namespaces, &mut |found| take(&source.path(), found)));
        }
    };
    read_rendered(&mut take);
    whole
        .unread
        .extend(plan.renderings().filter_map(|(_, rendering)| rendering.err()).chain(&plan.unrendered).cloned());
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
    let mut services = Vec::new();
    let mut take = |file: &str, found: Found| match found {
        Found::Object(object) if object.resource == Resource::Service => services.push((file.to_owned(), object)),
        _ => _ = parts.entry(whole.split.part_of(file)).or_default().take(file, found),
    };
    repository.read_loose(&mut take);
    read_rendered(&mut take);
    parts.retain(|_, part| !part.is_empty());
    let is_rendered = |file: &str| plan.renderings().any(|(source, _)| source.path() == file);
    for (name, part) in &mut parts {
        // The Service of another part's rendering is for that part alone. A plain one can be for any.
        let is_for_it = |(file, _): &&(String, Object)| {
            let owner = whole.split.part_of(file);
            owner == *name || owner.is_none() || !is_rendered(file)
        };
        // Of Services with one name, the nearest is read last, and so takes the place of the others.
        let mut own = Vec::from_iter(services.iter().filter(is_for_it));
        let nearness = |file: &str| shared_depth(Path::new(file), Path::new(name.as_deref().unwrap_or_default()));
        own.sort_by_key(|(file, _)| {
            (whole.split.part_of(file) == *name, nearness(file), whole.split.part_of(file).is_none())
        });
        own.into_iter().for_each(|(file, object)| _ = part.take_object(file, object));
    }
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
