//! Says which workload is which. One workload in one environment is one thing, in every report and comparison.

use std::collections::HashMap;

use serde::Serialize;

use super::Entry;
use super::earlier::SavedEntry;
use crate::Kind;

/// The namespace of a manifest that names none.
const DEFAULT_NAMESPACE: &str = "default";

/// The cluster or the source of a workload, with its namespace, kind and name.
#[derive(Clone, Debug, Eq, Hash, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Identity {
    /// It is present only in a report of several clusters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    /// The overlay, the rendering of a chart, or the folder. It is present only for a workload from files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

impl Identity {
    pub fn of(entry: &Entry) -> Identity {
        Identity {
            cluster: entry.cluster.clone(),
            source: entry.source.clone(),
            namespace: entry.key.namespace.clone(),
            kind: entry.key.kind.slug().to_owned(),
            name: entry.key.name.clone(),
        }
    }

    pub(super) fn of_saved(entry: &SavedEntry) -> Identity {
        Identity {
            cluster: entry.cluster.clone(),
            source: entry.source(),
            namespace: entry.namespace.clone(),
            kind: entry.kind.clone(),
            name: entry.name.clone(),
        }
    }

    /// Returns a title such as `Deployment shop/cart on eu`.
    pub fn title(&self) -> String {
        let kind = Kind::parse(&self.kind).map_or(self.kind.as_str(), |kind| kind.title());
        let cluster = self.cluster.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        format!("{kind} {}/{}{cluster}", self.namespace, self.name)
    }

    /// Returns the title with the source, unless that is the working folder.
    pub fn full_title(&self) -> String {
        let source = self.source.as_ref().filter(|source| *source != ".");
        source.map_or(self.title(), |source| format!("{} in {source}", self.title()))
    }
}

/// Returns the source of a plain manifest. It is a folder, so that a file can be renamed.
pub fn folder_of(file: &str) -> String {
    let folder = file.trim_start_matches("./").rsplit_once(['/', '\\']).map(|(folder, _)| folder);
    folder.unwrap_or(".").to_owned()
}

/// A workload of one of the two reports that are compared.
pub(super) struct Candidate<'a> {
    pub(super) identity: Identity,
    /// Its cluster, if the two reports have one in common. Such a workload is never matched with another cluster's.
    pub(super) cluster: Option<&'a str>,
    pub(super) file: Option<&'a str>,
    pub(super) rules: Vec<&'a str>,
}

/// Ways to match two workloads of one kind and name, the surest first.
#[derive(Clone, Copy)]
enum Match {
    /// Two files of one folder can hold the same workload. Only then does the name of a file decide.
    SameFile,
    SameSource,
    /// The workload's folder or values file was renamed, or the workload has moved to another one.
    Moved,
    /// The manifest names no namespace, and only one of the reports knew where it is deployed.
    NamespaceLearnt,
}

/// Returns, for each workload of `now`, the position of its earlier self in `then`.
pub(super) fn pair(now: &[Candidate<'_>], then: &[Candidate<'_>]) -> Vec<Option<usize>> {
    let mut pairs = vec![None; now.len()];
    let mut is_taken = vec![false; then.len()];
    for way in [Match::SameFile, Match::SameSource, Match::Moved, Match::NamespaceLearnt] {
        let mut left: HashMap<_, Vec<usize>> = HashMap::new();
        for (row, old) in then.iter().enumerate().filter(|(row, _)| !is_taken[*row]) {
            left.entry(old.compared_parts(way)).or_default().push(row);
        }
        for (new, pair) in now.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            let Some(rows) = left.get_mut(&new.compared_parts(way)) else { continue };
            let possible = (0..rows.len()).filter(|place| new.may_be(&then[rows[*place]]));
            let best = possible.rev().max_by_key(|place| new.likeness(&then[rows[*place]]));
            *pair = best.map(|place| rows.remove(place)).inspect(|row| is_taken[*row] = true);
        }
    }
    pairs
}

impl Candidate<'_> {
    fn compared_parts(&self, way: Match) -> [Option<&str>; 6] {
        let Identity { source, namespace, kind, name, .. } = &self.identity;
        let source = source.as_deref().or(self.identity.cluster.as_deref()).filter(|_| self.cluster.is_none());
        let (namespace, source, file) = match way {
            Match::SameFile => (Some(namespace.as_str()), source, self.file.map(|file| file.trim_start_matches("./"))),
            Match::SameSource => (Some(namespace.as_str()), source, None),
            Match::Moved => (Some(namespace.as_str()), None, None),
            Match::NamespaceLearnt => (None, None, None),
        };
        [self.cluster, Some(kind), Some(name), namespace, source, file]
    }

    fn may_be(&self, old: &Candidate<'_>) -> bool {
        let names_none = |one: &Candidate<'_>| one.file.is_some() && one.identity.namespace == DEFAULT_NAMESPACE;
        self.identity.namespace == old.identity.namespace || names_none(self) || names_none(old)
    }

    /// Of several that could be the earlier self, the one with the most words of the source in common is taken, and
    /// then one with the same findings.
    fn likeness(&self, old: &Candidate<'_>) -> (usize, bool) {
        let [own, other] = [self, old].map(|one| one.identity.source.as_deref().unwrap_or_default());
        let words = |source| Vec::from_iter(str::split(source, |c: char| !c.is_alphanumeric()));
        let others = words(other);
        (words(own).iter().filter(|word| others.contains(word)).count(), self.rules == old.rules)
    }
}
