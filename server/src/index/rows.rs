//! Keeps each row's summary assessed, as evidence arrives and as time passes.

use std::sync::Arc;

use health::view::Summary;
use health::{Key, Kind, Time, assess};

use super::visibility::RestrictedSummaries;
use super::{Index, Namespace};

/// Rows assessed under one hold of the lock. A page takes the lock several times, and may wait for a batch at each.
const BATCH: usize = 8;

pub(super) struct Row {
    pub summary: Arc<Summary>,
    version: u64,
    pub assessed_at: Time,
    look_again: Option<Time>,
    pub shortage: Shortage,
    /// The kind of the object that holds its template.
    pub source: Kind,
    pub restricted: RestrictedSummaries,
    /// Its pods that have counters. Those of every row that is looked at are asked for each second.
    pub probed: Box<[Arc<str>]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shortage {
    None,
    Since(Time),
    /// It was short of pods when they were first seen, or they have not been.
    Unknown,
}

impl Index {
    /// The time as of which workloads are assessed. While the data is stale, that is the last contact: a pod that
    /// nobody hears from is not failing to start, and no news is not good news.
    pub fn assessed_at(&self, now: Time) -> Time {
        self.watches.stale_since().map_or(now, |current_at| current_at.max(self.last_change).min(now))
    }

    /// Assesses a batch of the rows that have new evidence or a deadline behind them. Returns whether anything changed.
    pub fn settle(&mut self, now: Time) -> bool {
        self.windows.expire(now);
        let now = self.assessed_at(now);
        // An outage is noticed some seconds after it began, and rows may have moved on meanwhile.
        if now < std::mem::replace(&mut self.clock, now) {
            let ahead = self.rows.iter().filter(|(_, row)| row.assessed_at > now);
            self.unsettled.extend(ahead.map(|(key, _)| key.clone()));
        }
        self.collect_garbage(now);
        while self.deadlines.first().is_some_and(|(deadline, _)| *deadline <= now) {
            self.unsettled.extend(self.deadlines.pop_first().map(|(_, key)| key));
        }
        let batch: Vec<Key> = std::iter::from_fn(|| self.unsettled.pop_first()).take(BATCH).collect();
        batch.iter().for_each(|key| self.assess_row(key, now));
        self.repack();
        // A list counts as loaded only once its rows show it.
        let mut status = self.current_status();
        if !self.unsettled.is_empty() && status.is_synced() {
            status.loading = self.published.loading.clone();
        }
        let changed = !batch.is_empty() || status != self.published;
        self.published = status;
        changed
    }

    fn assess_row(&mut self, key: &Key, now: Time) {
        let previous = self.rows.get(key).map(|row| (row.look_again, row.shortage));
        if let Some((Some(deadline), _)) = previous {
            self.deadlines.remove(&(deadline, key.clone()));
        }
        if let Some(space) = self.namespaces.get_mut(&key.namespace) {
            space.forget_departed(now);
        }
        let Some(mut evidence) = self.evidence(key) else {
            self.windows.replace(self.rows.remove(key).map(|row| row.summary).as_ref(), None);
            return;
        };
        let shortage = match previous.map_or(Shortage::Unknown, |(_, shortage)| shortage) {
            _ if evidence.pods.is_none() => Shortage::Unknown,
            _ if !evidence.is_short_of_pods() => Shortage::None,
            Shortage::None => Shortage::Since(now),
            known => known,
        };
        evidence.short_since = shortage.since();
        let assessment = assess(&evidence, now);
        let summary = Summary::new(&self.cluster, &evidence, &assessment);
        let (look_again, source) =
            (assessment.look_again, evidence.workload.reference().map_or(key.kind, |it| it.kind));
        let pods = self.namespaces.get(&key.namespace).map(Namespace::pods);
        let probed: Vec<_> = evidence.pods().iter().filter_map(|it| Some(pods?.probed_node(&it.pod.name)?.0)).collect();
        let probed = probed.iter().map(|name| Arc::clone(name)).collect();
        let summary = match self.rows.get(key).map(|row| &row.summary) {
            // Open pages tell an unchanged row by its address, without reading it.
            Some(known) if **known == summary => known.clone(),
            known => {
                let summary = Arc::new(summary);
                self.windows.replace(known, Some(&summary));
                summary
            }
        };
        self.deadlines.extend(look_again.map(|deadline| (deadline, key.clone())));
        self.assessments += 1;
        let (version, restricted) = (self.assessments, RestrictedSummaries::default());
        let row = Row { summary, version, assessed_at: now, look_again, shortage, source, restricted, probed };
        self.rows.insert(key.clone(), row);
    }

    pub(super) fn rows_in<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = (&'a Key, &'a Row)> {
        let first = Key { namespace: namespace.to_owned(), kind: Kind::ALL[0], name: String::new() };
        self.rows.range(first..).take_while(move |(key, _)| key.namespace == namespace)
    }

    pub(super) fn probed_in_row(&self, key: &Key) -> impl Iterator<Item = &str> {
        self.rows.get(key).into_iter().flat_map(|row| &row.probed).map(Arc::as_ref)
    }

    /// Rises each time that the row is assessed.
    pub fn version(&self, key: &Key) -> Option<u64> {
        self.rows.get(key).map(|row| row.version)
    }
}

impl Shortage {
    pub fn since(self) -> Option<Time> {
        match self {
            Shortage::Since(time) => Some(time),
            _ => None,
        }
    }
}
