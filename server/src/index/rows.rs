//! Keeps each row's summary assessed, as evidence arrives and as time passes.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use health::activity::episodes::{Episodes, LastAssessment};
use health::view::Summary;
use health::view::fleet::{Listing, Query};
use health::{Evidence, Health, Key, Kind, Seconds, Time, assess};

use super::nodes::CounterUpdate;
use super::visible::RestrictedSummaries;
use super::windows::Windows;
use super::{Namespace, Resource, Resources, links};

/// The number of rows assessed each time that the lock is taken. It is small, because a page takes the lock several
/// times and may wait for a batch each time.
const BATCH: usize = 8;
/// New counts are delayed by one second for every this many pods in the row. Otherwise a DaemonSet would be assessed
/// once for every node.
const PODS_PER_SECOND: u32 = 100;
/// After an assessment, a row rests for one second for every this many pods. So a large row whose pods change all the
/// time costs no more than a small one.
const PODS_PER_SECOND_OF_REST: usize = 2_000;
/// The rate limit, over the whole fleet, for assessing healthy rows whose counters only gained passes.
const ROUTINE_ROWS_PER_SECOND: usize = 200;
/// The most seconds that a recently assessed healthy row waits for the first counts of its other pods. Otherwise the
/// first sweep would assess the row once for each pod.
const MAX_GATHERING: Seconds = Seconds(10);

#[derive(Default)]
pub struct Rows {
    rows: BTreeMap<Key, Row>,
    /// The rows that wait to be assessed.
    unsettled: BTreeSet<Key>,
    deadlines: BTreeSet<(Time, Key)>,
    windows: Windows,
    assessments: u64,
    /// Whether a row has been assessed since open pages were last told.
    has_news: bool,
    /// The time as of which rows were last assessed.
    clock: Time,
}

pub(super) struct Row {
    pub(crate) summary: Arc<Summary>,
    version: u64,
    assessed_at: Time,
    look_again: Option<Time>,
    rest_seconds: u8,
    /// Whether the workload is known to be well, with no trouble that checks bear on. A restart alone is no recovery.
    pub(super) has_recovered: bool,
    /// Whether a log, a metric or another workload could add to the assessment.
    pub(super) is_troubled: bool,
    pub(super) serving_since: Option<Time>,
    pub(crate) shortage: Shortage,
    /// The kind of the object that holds the row's template.
    pub(crate) source: Kind,
    pub(crate) restricted: RestrictedSummaries,
    /// The row's pods that have counters. They are stored here because every viewed row is asked for them each second.
    probed: Box<[Arc<str>]>,
}

/// What is remembered of a row from its earlier assessments.
pub(super) struct Following<'a> {
    pub(super) previous: Option<&'a Row>,
    pub(super) episodes: &'a mut Episodes,
    pub(super) watched_since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shortage {
    None,
    Since(Time),
    /// The pods have not been seen yet, or the workload was already short of pods when they were first seen.
    Unknown,
}

impl Rows {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Summary>> {
        self.rows.values().map(|row| &row.summary)
    }

    /// Runs `query` over every row. Use it only for a caller who may see all rows.
    pub fn fleet(&self, query: &Query, now: Time) -> Listing {
        self.windows.listing(query, self.iter(), now)
    }

    /// Makes the row's open pages reload, after a change to data that is not in the index.
    pub(crate) fn mark_changed(&mut self, key: Key) {
        self.unsettled.insert(key);
    }

    pub(super) fn mark_all_changed(&mut self) {
        self.unsettled.extend(self.rows.keys().cloned());
    }

    /// Decides how soon a row is assessed after one of its pods has had its counters read.
    pub(super) fn schedule_for_counters(&mut self, key: Key, update: CounterUpdate, read_at: Time) {
        let rest = Seconds(i64::try_from(self.rows.len() / ROUTINE_ROWS_PER_SECOND).unwrap_or(i64::MAX));
        let row = self.rows.get(&key);
        let resting = row.filter(|row| row.summary.health == Health::Healthy && read_at < row.assessed_at + rest);
        let has_counts = |row: &Row| row.summary.probes.iter().any(|(_, probe)| probe.passed.is_some());
        let gathering = match (update, resting) {
            (CounterUpdate::MorePasses, Some(_)) if rest > Seconds::ZERO => return,
            (CounterUpdate::FirstCounts, Some(row)) if has_counts(row) => rest.min(MAX_GATHERING),
            _ => Seconds::ZERO,
        };
        match Seconds::from(row.map_or(0, |row| row.summary.wanted / PODS_PER_SECOND)).max(gathering) {
            Seconds::ZERO => self.unsettled.insert(key),
            step => self.deadlines.insert((Time(read_at.0 / step.0 * step.0) + step, key)),
        };
    }

    /// Returns the rows to assess next. `changed` holds the rows with new evidence since the last batch.
    pub(super) fn next_batch(&mut self, changed: BTreeSet<Key>, now: Time) -> Vec<Key> {
        for key in changed {
            match self.rows.get(&key).and_then(Row::rests_until).filter(|end| now < *end) {
                Some(end) => self.deadlines.insert((end, key)),
                None => self.unsettled.insert(key),
            };
        }
        // The clock moves back when an outage is noticed, some seconds after it began. Rows that were assessed in those
        // seconds are assessed again.
        if now < std::mem::replace(&mut self.clock, now) {
            let ahead = self.rows.iter().filter(|(_, row)| row.assessed_at > now);
            self.unsettled.extend(ahead.map(|(key, _)| key.clone()));
        }
        while self.deadlines.first().is_some_and(|(deadline, _)| *deadline <= now) {
            self.unsettled.extend(self.deadlines.pop_first().map(|(_, key)| key));
        }
        std::iter::from_fn(|| self.unsettled.pop_first()).take(BATCH).collect()
    }

    /// Stores a row, or removes it if `row` is `None`.
    pub(super) fn replace(&mut self, key: &Key, row: Option<Row>) {
        let summary = row.as_ref().map(|row| row.summary.clone());
        let look_again = row.as_ref().and_then(|row| row.look_again);
        self.assessments += 1;
        self.has_news = true;
        let previous = match row {
            Some(row) => self.rows.insert(key.clone(), Row { version: self.assessments, ..row }),
            None => self.rows.remove(key),
        };
        if let Some(deadline) = previous.as_ref().and_then(|row| row.look_again) {
            self.deadlines.remove(&(deadline, key.clone()));
        }
        self.deadlines.extend(look_again.map(|deadline| (deadline, key.clone())));
        let previous = previous.map(|row| row.summary);
        if previous.as_ref().map(Arc::as_ptr) != summary.as_ref().map(Arc::as_ptr) {
            self.windows.replace(previous.as_ref(), summary.as_ref());
        }
    }

    pub(super) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    pub(super) fn expire_windows(&mut self, now: Time) {
        self.windows.expire(now);
    }

    pub(super) fn pack(&mut self) {
        links::pack(&mut self.rows);
    }

    pub(crate) fn are_settled(&self) -> bool {
        self.unsettled.is_empty()
    }

    pub(super) fn get(&self, key: &Key) -> Option<&Row> {
        self.rows.get(key)
    }

    /// Returns, for each namespace, the kinds of its rows and of the objects that hold their templates.
    pub fn kinds_in_use(&self) -> BTreeMap<String, Resources> {
        let mut kinds: BTreeMap<String, Resources> = BTreeMap::new();
        let mut next = self.rows.first_key_value();
        while let Some((key, row)) = next {
            let known = kinds.entry(key.namespace.clone()).or_default();
            *known = known.with(Resource::Workload(key.kind)).with(Resource::Workload(row.source));
            // Rows are sorted by namespace, kind and name. No name sorts after `char::MAX`, so it skips the rest of a
            // kind.
            let name = if key.kind.is_custom() { key.name.clone() } else { char::MAX.to_string() };
            let passed = Key { namespace: key.namespace.clone(), kind: key.kind, name };
            next = self.rows.range((Excluded(passed), Unbounded)).next();
        }
        kinds
    }

    pub(super) fn in_namespace<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = (&'a Key, &'a Row)> {
        let first = Key { namespace: namespace.to_owned(), kind: Kind::ALL[0], name: String::new() };
        self.rows.range(first..).take_while(move |(key, _)| key.namespace == namespace)
    }

    pub(super) fn probed_pods(&self, key: &Key) -> impl Iterator<Item = &str> {
        self.rows.get(key).into_iter().flat_map(|row| &row.probed).map(Arc::as_ref)
    }

    /// Returns a number that increases each time that the row is assessed.
    pub(crate) fn version(&self, key: &Key) -> Option<u64> {
        self.rows.get(key).map(|row| row.version)
    }
}

impl Row {
    fn rests_until(&self) -> Option<Time> {
        (self.rest_seconds > 0).then(|| self.assessed_at + Seconds(self.rest_seconds.into()))
    }

    fn last_assessment(&self) -> LastAssessment {
        LastAssessment {
            at: self.assessed_at,
            health: self.summary.health,
            cause: self.summary.causes.first().copied(),
        }
    }

    pub(crate) fn assess(
        cluster: &str,
        mut evidence: Evidence<'_>,
        namespace: &Namespace,
        Following { previous, episodes, watched_since }: Following<'_>,
        now: Time,
    ) -> Row {
        let shortage = match previous.map_or(Shortage::Unknown, |row| row.shortage) {
            _ if evidence.pods.is_none() => Shortage::Unknown,
            _ if !evidence.is_short_of_pods() => Shortage::None,
            Shortage::None => Shortage::Since(now),
            known => known,
        };
        evidence.short_since = shortage.since();
        // New evidence can show that the failure began earlier than was known.
        evidence.failing_since = None;
        let mut assessment = assess(&evidence, now);
        episodes.observe(&evidence, &assessment, previous.map(Row::last_assessment), watched_since, now);
        if let Some(open) = episodes.open().filter(|_| assessment.health == Health::Failing) {
            assessment.since = Some(open.started);
        }
        let summary = Summary::new(cluster, &evidence, &assessment);
        let probed = evidence.pods().iter().filter_map(|observed| namespace.pods().probed_node(&observed.pod.name));
        // The list is collected twice, so that the stored list is allocated at its exact size.
        let probed: Vec<_> = probed.map(|(name, _)| name).collect();
        let rest_seconds = u8::try_from(evidence.pods().len() / PODS_PER_SECOND_OF_REST).unwrap_or(u8::MAX);
        let serving = evidence.pods().iter().map(|observed| observed.pod).filter(|pod| pod.is_serving());
        let is_well = matches!(assessment.health, Health::Healthy | Health::AtRisk | Health::Idle);
        Row {
            rest_seconds,
            serving_since: serving.filter_map(|pod| pod.ready_changed).min(),
            is_troubled: !assessment.diagnoses.is_empty() || !assessment.wanted.is_empty(),
            has_recovered: is_well
                && assessment.diagnoses.iter().all(|it| it.probe.is_none() && it.investigated.is_none()),
            summary: match previous.map(|row| &row.summary) {
                // The `Arc` is reused, because open pages detect an unchanged row by comparing pointers.
                Some(known) if **known == summary => known.clone(),
                _ => Arc::new(summary),
            },
            version: 0,
            assessed_at: now,
            look_again: assessment.look_again.map(|time| time.max(now + Seconds(rest_seconds.into()))),
            shortage,
            source: evidence.workload.reference().map_or(evidence.workload.key.kind, |holder| holder.kind),
            restricted: RestrictedSummaries::default(),
            probed: probed.iter().map(|name| Arc::clone(name)).collect(),
        }
    }
}

impl Shortage {
    pub(crate) fn since(self) -> Option<Time> {
        match self {
            Shortage::Since(time) => Some(time),
            _ => None,
        }
    }
}
