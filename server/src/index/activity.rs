//! Remembers the last day of one cluster: failures, changes of health settings, and rollouts. Each list is bounded.

use std::collections::{BTreeMap, VecDeque};

use health::activity::episodes::Episodes;
use health::model::edit_record::ChangeRecord;
use health::ownership::FIELD_MANAGER;
use health::record::rollouts::RolloutRecord;
use health::view::activity::{Affected, Entry, RETENTION, Records};
use health::{Key, Kind, Seconds, Time, Workload};

use super::{Index, Resource, Resources, Visibility};

/// The most workloads whose failures are kept.
const MAX_FAILED: usize = 5_000;
/// Finding the oldest failures takes a pass over all, so this many are dropped at once.
const DROPPED_AT_ONCE: usize = MAX_FAILED / 10;
/// The limit for changes, and also for rollouts.
const MAX_RECORDS: usize = 2_000;
const EXPIRY_INTERVAL: Seconds = Seconds(60);

/// A record outlives its row, so it keeps the kind of the object that held the row's template. Only a caller who may
/// list that kind sees it.
struct Sourced<T> {
    source: Kind,
    record: T,
}

#[derive(Default)]
pub(crate) struct ActivityLog {
    /// The time at which the first workloads were assessed.
    pub(super) watched_since: Option<Time>,
    failures: BTreeMap<Key, Sourced<Episodes>>,
    /// The changes, oldest first.
    changes: VecDeque<Sourced<ChangeRecord>>,
    rollouts: BTreeMap<(Time, Key), Sourced<RolloutRecord>>,
    /// The latest time of anything that was dropped because a list was full.
    dropped_at: Option<Time>,
    /// The last time at which the failures were full and none of them had ended.
    full_at: Option<Time>,
    expired_at: Time,
}

impl ActivityLog {
    pub(super) fn failing_since(&self, key: &Key) -> Option<Time> {
        Some(self.failures.get(key)?.record.open()?.started)
    }

    pub(super) fn episodes_of(&self, key: &Key) -> Episodes {
        self.failures.get(key).map(|known| known.record.clone()).unwrap_or_default()
    }

    pub(super) fn put_episodes(&mut self, key: &Key, source: Option<Kind>, episodes: Episodes, now: Time) {
        if episodes.all().is_empty() {
            self.failures.remove(key);
        } else if let Some(known) = self.failures.get_mut(key) {
            *known = Sourced { source: source.unwrap_or(known.source), record: episodes };
        } else if self.make_room(now) {
            self.failures.insert(key.clone(), Sourced { source: source.unwrap_or(key.kind), record: episodes });
        }
    }

    /// A failure that goes on is never dropped for a newer one.
    fn make_room(&mut self, now: Time) -> bool {
        if self.failures.len() >= MAX_FAILED && self.full_at != Some(now) {
            let end_of = |episodes: &Episodes| episodes.all().last()?.ended;
            let mut ended: Vec<(Time, Key)> =
                self.failures.iter().filter_map(|(key, known)| Some((end_of(&known.record)?, key.clone()))).collect();
            ended.sort();
            for (at, key) in ended.into_iter().take(DROPPED_AT_ONCE) {
                self.failures.remove(&key);
                self.dropped_at = self.dropped_at.max(Some(at));
            }
        }
        let is_full = self.failures.len() >= MAX_FAILED;
        if is_full {
            (self.full_at, self.dropped_at) = (Some(now), Some(now));
        }
        !is_full
    }

    /// Notes a write that turned the row `before` into `after`.
    pub(super) fn note_write(&mut self, before: &Workload, after: &Workload, now: Time) {
        if (&before.uid, before.generation) == (&after.uid, after.generation) {
            return;
        }
        let source = after.source().kind;
        ChangeRecord::between(before, after, now).into_iter().for_each(|change| self.add_change(source, change));
        RolloutRecord::between(before, after, now).into_iter().for_each(|rollout| self.add_rollout(source, rollout));
    }

    /// Notes the rollout that made a ReplicaSet, if that was before the watch began.
    pub(super) fn note_replica_set(&mut self, set: &Workload, now: Time) {
        let was_missed = self.watched_since.is_none_or(|since| set.created < since);
        if was_missed
            && now - set.created <= RETENTION
            && let Some(rollout) = RolloutRecord::of_replica_set(set)
        {
            self.add_rollout(rollout.key.kind, rollout);
        }
    }

    /// One write can be heard of three times: from the edit itself, from the watch, and from the edit's Event.
    pub(crate) fn add_change(&mut self, source: Kind, new: ChangeRecord) {
        let is_same_write = |known: &Sourced<ChangeRecord>| {
            known.record.generation == new.generation && known.record.uid == new.uid && known.record.key == new.key
        };
        let known = self.changes.iter().rposition(is_same_write).and_then(|place| self.changes.remove(place));
        let record = match known {
            Some(known) => merged(known.record, new),
            None => new,
        };
        let place = self.changes.partition_point(|known| known.record.time <= record.time);
        self.changes.insert(place, Sourced { source, record });
        if self.changes.len() > MAX_RECORDS {
            self.dropped_at = self.dropped_at.max(self.changes.pop_front().map(|oldest| oldest.record.time));
        }
    }

    fn add_rollout(&mut self, source: Kind, record: RolloutRecord) {
        self.rollouts.insert((record.time, record.key.clone()), Sourced { source, record });
        if self.rollouts.len() > MAX_RECORDS {
            self.dropped_at = self.dropped_at.max(self.rollouts.pop_first().map(|((time, _), _)| time));
        }
    }

    pub(super) fn expire(&mut self, now: Time) {
        if now - self.expired_at < EXPIRY_INTERVAL {
            return;
        }
        self.expired_at = now;
        let oldest = now - RETENTION;
        self.failures.retain(|_, known| {
            known.record.forget_before(oldest);
            !known.record.all().is_empty()
        });
        self.changes.retain(|known| known.record.time >= oldest);
        self.rollouts.retain(|(time, _), _| *time >= oldest);
    }

    /// Returns, for each namespace, the kinds that its records are about.
    pub(crate) fn kinds_in_use(&self) -> BTreeMap<String, Resources> {
        let failed = self.failures.iter().map(|(key, known)| (key, known.source));
        let changed = self.changes.iter().map(|known| (&known.record.key, known.source));
        let rolled = self.rollouts.values().map(|known| (&known.record.key, known.source));
        let mut kinds: BTreeMap<&String, Resources> = BTreeMap::new();
        for (key, source) in failed.chain(changed).chain(rolled) {
            let known = kinds.entry(&key.namespace).or_default();
            *known = known.with(Resource::Workload(key.kind)).with(Resource::Workload(source));
        }
        kinds.into_iter().map(|(namespace, kinds)| (namespace.clone(), kinds)).collect()
    }

    /// Returns the changes of one workload, oldest first.
    pub(crate) fn changes_of(&self, key: &Key, sees_events: bool) -> Vec<ChangeRecord> {
        let own = self.changes.iter().filter(|known| known.record.key == *key);
        own.filter_map(|known| restricted(&known.record, sees_events)).collect()
    }
}

/// Adds what a caller may see of one cluster to `records`. With no `visibility`, they may see everything.
pub fn collect(index: &Index, visibility: Option<&Visibility>, namespace: Option<&str>, records: &mut Records) {
    let log = &index.activity;
    let Some(watched_since) = log.watched_since else { return };
    let cluster = index.cluster();
    let open = index.watches.open_resources();
    // What probescope itself may no longer list is hidden too, because nobody's right to it is checked any more.
    let may_list = |key: &Key, resource| {
        (resource == Resource::Event || open.has(resource))
            && visibility.is_none_or(|own| own.within(&key.namespace).has(resource))
    };
    let shows = |key: &Key, source: Kind| {
        namespace.is_none_or(|wanted| key.namespace == wanted)
            && [key.kind, source].into_iter().all(|kind| may_list(key, Resource::Workload(kind)))
    };
    records.watched_since = records.watched_since.max(Some(watched_since));
    records.dropped_at = records.dropped_at.max(log.dropped_at);
    for (key, known) in log.failures.iter().filter(|(key, known)| shows(key, known.source)) {
        let episodes = known.record.all().iter().filter(|_| may_list(key, Resource::POD));
        let affected = |episode| Affected::new(cluster, key, episode, watched_since, may_list(key, Resource::Event));
        records.affected.extend(episodes.filter_map(affected));
    }
    let changes = log.changes.iter().filter(|known| shows(&known.record.key, known.source));
    let changes = changes.filter_map(|known| restricted(&known.record, may_list(&known.record.key, Resource::Event)));
    records.changes.extend(changes.map(|change| Entry::of_change(cluster, &change)));
    // The owner of a ReplicaSet may be a part of another row.
    let is_of_row = |rollout: &RolloutRecord| !rollout.is_rebuilt || index.objects.workload(&rollout.key).is_some();
    let rollouts = log.rollouts.values().filter(|known| shows(&known.record.key, known.source));
    let rollouts = rollouts.map(|known| &known.record).filter(|rollout| is_of_row(rollout));
    records.rollouts.extend(rollouts.map(|rollout| Entry::of_rollout(cluster, rollout)));
}

/// The cluster shows the name of an editor only in an Event, so only those who may list Events see it here.
fn restricted(record: &ChangeRecord, sees_events: bool) -> Option<ChangeRecord> {
    (sees_events || !record.is_rebuilt)
        .then(|| ChangeRecord { user: record.user.clone().filter(|_| sees_events), ..record.clone() })
}

/// Other programs can write Events too, so an Event names a person only where the watch does not contradict it.
fn merged(known: ChangeRecord, new: ChangeRecord) -> ChangeRecord {
    let trust = |record: &ChangeRecord| (!record.is_rebuilt, record.user.is_some());
    let (surer, other) = if trust(&new) > trust(&known) { (new, known) } else { (known, new) };
    let agrees = surer.manager.as_deref().is_none_or(|manager| manager == FIELD_MANAGER);
    if surer.user.is_none() && agrees {
        ChangeRecord { user: other.user, manager: surer.manager.clone().or(other.manager), ..surer }
    } else {
        surer
    }
}
