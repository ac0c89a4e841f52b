//! Keeps what logs, metrics and other workloads add to the rows that have a problem.
//!
//! It is kept apart from the rows, because reports, metrics and Activity read those, and so does a caller who may not
//! read logs.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use health::clues::Address;
use health::record::directory::Hop;
use health::record::readings::{Content, Readable, Readings, Wanted};
use health::view::Summary;
use health::{Assessment, Certainty, Key, Kind, Seconds, Time};
use parking_lot::Mutex;

use super::Viewer;

/// The log of a stop is read before there is a diagnosis. So readings outlive a problem by this long.
const LINGER: Seconds = Seconds(120);
const MAX_REMEMBERED_VIEWERS: usize = 64;

#[derive(Default)]
pub(crate) struct Explanations {
    /// An entry is large, and half of the places in a tree may be empty.
    entries: BTreeMap<Key, Box<Entry>>,
    /// Each row that fails on an address, after what is at that address.
    dependents: BTreeSet<(Needed, Key)>,
    /// Each row with a probe that times out, after the node.
    timeouts: BTreeSet<(String, Key)>,
    last_expired: Time,
}

#[derive(Default)]
struct Entry {
    readings: Readings,
    explanation: Option<Explanation>,
    due_at: Option<Time>,
}

/// The result of an assessment with all that is known.
pub(super) struct Explanation {
    pub(super) headline: Option<Headline>,
    pub(super) address: Option<Address>,
    /// Whether the cluster agrees that nothing can answer at `address`.
    pub(super) is_blocked: bool,
    needed: Option<Needed>,
    node_of_timeout: Option<String>,
    wanted: Box<[Wanted]>,
    /// The row with the headline. Open lists share it, and can see from its address that it has not changed.
    row: OnceLock<Arc<Summary>>,
    /// The headline of a large workload, for each of the last callers who may not see everything.
    restricted: Mutex<Vec<(Viewer, Option<Headline>)>>,
}

/// The parts of a row that a clue changes.
#[derive(Clone, PartialEq)]
pub(super) struct Headline {
    pub(super) title: Box<str>,
    problem: Box<str>,
    certainty: Certainty,
}

/// A namespace, and the workload there if the address leads to one.
type Needed = (String, Option<Key>);

impl Headline {
    pub(super) fn of(assessment: &Assessment) -> Option<Headline> {
        let first = assessment.diagnoses.first()?;
        Some(Headline {
            title: first.title.as_str().into(),
            problem: first.summary.as_str().into(),
            certainty: first.certainty,
        })
    }

    pub(super) fn put_into(self, row: &Summary) -> Summary {
        let Headline { title, problem, certainty } = self;
        Summary { title: Some(title), problem: Some(problem.into()), certainty: Some(certainty), ..row.clone() }
    }
}

impl Explanation {
    pub(super) fn of(assessment: &Assessment) -> Explanation {
        let leads = || assessment.diagnoses.iter().map(|diagnosis| &diagnosis.leads);
        Explanation {
            headline: Headline::of(assessment),
            address: leads().next().and_then(|first| first.address.clone()),
            is_blocked: leads().next().is_some_and(|first| first.is_blocked),
            needed: None,
            node_of_timeout: leads().find_map(|lead| lead.node_of_timeout.clone()),
            wanted: assessment.wanted.as_slice().into(),
            row: OnceLock::new(),
            restricted: Mutex::default(),
        }
    }

    /// Returns `row` for a caller who may see everything.
    pub(super) fn whole_row(&self, row: &Summary) -> Option<Arc<Summary>> {
        let headline = self.headline.as_ref()?;
        Some(self.row.get_or_init(|| Arc::new(headline.clone().put_into(row))).clone())
    }

    /// Calls `assess` only once for each viewer, until the row is assessed again.
    pub(super) fn remembered(&self, viewer: &Viewer, assess: impl FnOnce() -> Option<Headline>) -> Option<Headline> {
        let mut known = self.restricted.lock();
        if let Some((_, headline)) = known.iter().find(|(its, _)| its == viewer) {
            return headline.clone();
        }
        let headline = assess();
        known.truncate(MAX_REMEMBERED_VIEWERS - 1);
        known.insert(0, (viewer.clone(), headline.clone()));
        headline
    }

    pub(super) fn needing(self, hop: Option<Hop>) -> Explanation {
        let needed = |hop: Hop| (hop.namespace.clone(), hop.needed_workload().cloned());
        Explanation { needed: hop.map(needed), ..self }
    }
}

impl Entry {
    fn due(&self) -> impl Iterator<Item = (Time, &Wanted)> {
        let wanted = self.explanation.iter().flat_map(|explanation| &explanation.wanted);
        wanted.filter_map(|wanted| Some((self.readings.due_at(wanted)?, wanted)))
    }
}

impl Explanations {
    /// Returns the other rows whose explanation may have changed. `has_changed` says whether the row's own health or
    /// number of pods has.
    pub(super) fn replace(&mut self, key: &Key, new: Option<Explanation>, has_changed: bool) -> Vec<Key> {
        let old = self.entries.get_mut(key).and_then(|entry| entry.explanation.take());
        let [before, after] = [&old, &new].map(Option::as_ref);
        let mut affected: Vec<Key> = Vec::new();
        let [nodes_before, nodes_after] = [before, after].map(|it| it.and_then(|it| it.node_of_timeout.clone()));
        if nodes_before != nodes_after {
            nodes_before.iter().for_each(|node| _ = self.timeouts.remove(&(node.clone(), key.clone())));
            affected.extend(nodes_before.iter().chain(&nodes_after).flat_map(|node| self.timing_out_on(node)).cloned());
            self.timeouts.extend(nodes_after.map(|node| (node, key.clone())));
        }
        // The page of a dependency lists the rows that fail because of it.
        let [link_before, link_after] =
            [before, after].map(|it| it.and_then(|it| Some((it.needed.clone()?, it.is_blocked))));
        if link_before != link_after {
            affected.extend(link_before.iter().chain(&link_after).filter_map(|((_, provider), _)| provider.clone()));
            link_before.into_iter().for_each(|(needed, _)| _ = self.dependents.remove(&(needed, key.clone())));
            self.dependents.extend(link_after.map(|(needed, _)| (needed, key.clone())));
        }
        if has_changed || before.map(|it| &it.headline) != after.map(|it| &it.headline) {
            affected.extend(
                self.needing_exactly((key.namespace.clone(), Some(key.clone()))).filter(|it| *it != key).cloned(),
            );
        }
        if has_changed {
            affected.extend(self.needing_exactly((key.namespace.clone(), None)).filter(|it| *it != key).cloned());
        }
        if new.is_some() || old.is_some() {
            let entry = self.entries.entry(key.clone()).or_default();
            entry.explanation = new;
            entry.due_at = entry.due().map(|(at, _)| at).min();
        }
        affected
    }

    pub(super) fn add_reading(&mut self, key: &Key, what: Readable, result: Result<Content, String>, now: Time) {
        self.entries.entry(key.clone()).or_default().readings.add(what, now, result);
    }

    pub(super) fn expire(&mut self, now: Time) {
        if now - self.last_expired >= LINGER / 4 {
            self.last_expired = now;
            let lingers = |entry: &Entry| entry.readings.last_read_at().is_some_and(|at| now - at < LINGER);
            self.entries.retain(|_, entry| entry.explanation.is_some() || lingers(entry));
        }
    }

    pub(super) fn get(&self, key: &Key) -> Option<&Explanation> {
        self.entries.get(key)?.explanation.as_ref()
    }

    pub(crate) fn has(&self, key: &Key) -> bool {
        self.get(key).is_some()
    }

    /// Returns the workload at the address on which the row fails.
    pub(crate) fn provider_of(&self, key: &Key) -> Option<&Key> {
        self.get(key)?.needed.as_ref()?.1.as_ref()
    }

    pub(super) fn readings(&self, key: &Key) -> &Readings {
        self.entries.get(key).map_or(Readings::NONE, |entry| &entry.readings)
    }

    /// Returns what is worth reading now for one row.
    pub(crate) fn due(&self, key: &Key, now: Time) -> Vec<Readable> {
        let due = self.entries.get(key).into_iter().flat_map(|entry| entry.due()).filter(|(at, _)| *at <= now);
        due.map(|(_, wanted)| wanted.what.clone()).collect()
    }

    /// Returns the row to read next: a pod that is about to be removed, then a row on an open page, then the row that
    /// has waited longest.
    pub(crate) fn next_due(&self, now: Time, viewed: impl FnOnce() -> Vec<Key>, busy: &[Key]) -> Option<&Key> {
        let viewed = LazyCell::new(|| BTreeSet::from_iter(viewed()));
        let due =
            self.entries.iter().filter(|(key, entry)| entry.due_at.is_some_and(|at| at <= now) && !busy.contains(key));
        let rank = |key: &Key, entry: &Entry| {
            let is_urgent = entry.explanation.iter().flat_map(|it| &it.wanted).any(Wanted::is_urgent);
            (!is_urgent, !viewed.contains(key), entry.readings.last_read_at())
        };
        due.min_by_key(|(key, entry)| rank(key, entry)).map(|(key, _)| key)
    }

    /// Returns the rows that fail on an address in `namespace`.
    pub(super) fn needing<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Key> {
        let from = self.dependents.range(((namespace.to_owned(), None), first_key())..);
        from.take_while(move |((its, _), _)| its == namespace).map(|(_, key)| key)
    }

    fn needing_exactly(&self, needed: Needed) -> impl Iterator<Item = &Key> {
        let from = self.dependents.range((needed.clone(), first_key())..);
        from.take_while(move |(its, _)| *its == needed).map(|(_, key)| key)
    }

    /// Returns the rows that fail because nothing of `key` answers.
    pub(super) fn blocked_by(&self, key: &Key) -> impl Iterator<Item = &Key> {
        let needing = self.needing_exactly((key.namespace.clone(), Some(key.clone())));
        needing.filter(|dependent| self.get(dependent).is_some_and(|explanation| explanation.is_blocked))
    }

    pub(super) fn timing_out_on<'a>(&'a self, node: &'a str) -> impl Iterator<Item = &'a Key> {
        let from = self.timeouts.range((node.to_owned(), first_key())..);
        from.take_while(move |(its, _)| its == node).map(|(_, key)| key)
    }
}

fn first_key() -> Key {
    Key { namespace: String::new(), kind: Kind::ALL[0], name: String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::LogRights;

    #[test]
    fn a_headline_is_made_once_for_each_viewer_and_never_given_to_another() {
        let explanation = Explanation {
            headline: None,
            address: None,
            is_blocked: false,
            needed: None,
            node_of_timeout: None,
            wanted: Box::default(),
            row: OnceLock::new(),
            restricted: Mutex::default(),
        };
        let title = |may_read_logs, fresh: &str| {
            let log_rights = LogRights { everywhere: may_read_logs, ..LogRights::default() };
            let assess = || Some(Headline { title: fresh.into(), problem: "".into(), certainty: Certainty::Likely });
            explanation.remembered(&Viewer { visibility: None, log_rights }, assess).unwrap().title
        };
        assert_eq!(&*title(true, "from the log"), "from the log");
        assert_eq!(&*title(false, "from the kubelet"), "from the kubelet");
        assert_eq!(&*title(true, "made again"), "from the log");
    }
}
