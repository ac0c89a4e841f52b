//! Everything known about one cluster, in slim form. It is synchronous, and gives the same result in whatever order objects arrive.
//!
//! ```text
//! Deployment ← ReplicaSet ← Pod ← Event        a row is the workload at the left of its chain
//! CronJob    ← Job        ← Pod
//! any other workload      ← Pod
//! ```
//!
//! A row of a custom kind takes in the chains that are made from it, which are then no rows of their own.

pub mod activity;
mod deleted_pods;
mod directory;
mod events;
mod explanations;
mod gaps;
mod investigations;
mod last_wanted;
mod links;
mod local;
mod namespace;
mod nodes;
mod objects;
mod pod_names;
mod recording;
mod rows;
mod slim_object;
pub mod store;
mod templates;
mod unpacked;
mod viewed;
mod viewer;
mod visibility;
mod visible;
mod watches;
mod windows;

use std::sync::Arc;

use health::model::edit_record::ChangeRecord;
use health::record::counters::{Reading, Scrape};
use health::record::readings::{Content, Readable};
use health::rules::Policy;
use health::view::{ClusterStatus, Counters, Summary};
use health::{ClusterFlags, Evidence, Key, Time, assess};

use self::activity::ActivityLog;
pub(crate) use self::directory::MAX_HOPS;
use self::explanations::{Explanation, Explanations, Headline};
use self::investigations::Investigations;
pub(crate) use self::investigations::{KeptInvestigation, TemplateVersion};
use self::local::LocalKey;
use self::namespace::Namespace;
pub use self::nodes::{Node, probed_nodes_of};
pub(crate) use self::objects::{ListGeneration, Objects};
pub(crate) use self::pod_names::{PodName, probed_pods_in, probed_pods_of, trend_subject};
pub(crate) use self::recording::Recording;
pub(crate) use self::rows::Rows;
use self::rows::{Following, Row};
pub use self::slim_object::{Resource, SlimObject};
pub(crate) use self::viewer::{LogRights, Viewer};
pub use self::visibility::{EVIDENCE, Resources, Visibility};
pub(crate) use self::visible::VisibleIndex;
pub use self::watches::{WatchState, WatchTarget, Watches};

/// A workload with fewer pods is assessed for each viewer.
pub(crate) const MIN_SHARED_PODS: u32 = 200;

/// The index has six parts: watches, objects, rows, activity, investigations and explanations. Its own methods are
/// those that need several parts.
pub struct Index {
    /// The progress of each list and watch.
    pub watches: Watches,
    /// The objects that the lists and watches have delivered.
    pub objects: Objects,
    /// The assessment of each workload.
    pub rows: Rows,
    /// What has happened to the workloads in the last day.
    pub(crate) activity: ActivityLog,
    pub(crate) investigations: Investigations,
    /// What logs and other workloads add to the rows that have a problem.
    pub(crate) explanations: Explanations,
    pub(crate) counters: Counters,
    cluster: String,
    simulated: bool,
    /// The status as of the last batch of rows.
    published: ClusterStatus,
    has_synced: bool,
    policy: Policy,
    /// Without a kubeconfig, the name of the cluster stands in for its context, so that no command reaches another.
    pub(crate) cluster_flags: ClusterFlags,
    /// This is set if the index was filled from files.
    recording: Option<Recording>,
}

impl Index {
    pub fn new(cluster: &str, simulated: bool, targets: &[WatchTarget]) -> Self {
        Self {
            watches: Watches::new(targets),
            objects: Objects::default(),
            rows: Rows::default(),
            activity: ActivityLog::default(),
            investigations: Investigations::default(),
            explanations: Explanations::default(),
            counters: Counters::default(),
            cluster: cluster.to_owned(),
            simulated,
            published: ClusterStatus::default(),
            has_synced: false,
            policy: Policy::default(),
            cluster_flags: ClusterFlags::of_context(cluster),
            recording: None,
        }
    }

    pub(crate) fn cluster(&self) -> &str {
        &self.cluster
    }

    /// Adds to the policy. A snapshot adds the one that it was taken with.
    pub fn add_policy(&mut self, more: &Policy) {
        if more != &Policy::default() {
            self.policy.add(more);
            self.rows.mark_all_changed();
        }
    }

    pub(crate) fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn apply(&mut self, object: SlimObject, now: Time) {
        // Events are not pruned until the pods are loaded, because any event may be about one of those pods.
        let may_prune_events = matches!(object, SlimObject::Event(..)) && !self.watches.awaits(Resource::POD);
        let object = match object {
            SlimObject::Edit(record) => {
                let source = self.objects.workload(&record.key).map_or(record.key.kind, |row| row.source().kind);
                // An Event from the future would never expire, and would push out the true records.
                return self.activity.add_change(source, ChangeRecord { time: record.time.min(now), ..*record });
            }
            other => other,
        };
        if let SlimObject::Workload(workload) = &object {
            self.activity.note_replica_set(workload, now);
        }
        // Files can hold one workload twice, which is no change.
        let is_watching = self.activity.watched_since.is_some();
        let rewritten = if is_watching { self.objects.rows_rewritten_by(&object) } else { Vec::new() };
        self.objects.apply(object, may_prune_events, now);
        for before in rewritten {
            self.objects.workload(&before.key).inspect(|after| self.activity.note_write(&before, after, now));
        }
    }

    /// Records a scrape, which covers every namespace. Pods that are not watched, or do not run on `node`, are skipped.
    pub fn record(&mut self, node: &str, scrape: &Scrape<'_>, reading: Reading) {
        for (namespace, pod, series) in scrape.pods() {
            if let Some((key, update)) = self.objects.record(node, namespace, pod, series, reading) {
                self.rows.schedule_for_counters(key, update, reading.at);
            }
        }
    }

    /// Ends a list. `covered` is the namespace that was really listed, which RBAC may have made narrower than the
    /// target.
    pub fn end_list(&mut self, target: &WatchTarget, generation: ListGeneration, covered: Option<String>) {
        let before = self.coverage(target);
        self.watches.loaded(target, covered);
        self.sweep(target, generation, before);
        if target.resource == Resource::POD && target.namespace.is_none() {
            self.rows.pack();
        }
    }

    /// Notes that a list has delivered all of `namespace`, so that its rows need not wait for the rest of the list.
    pub fn end_namespace(&mut self, target: &WatchTarget, generation: ListGeneration, namespace: &str) {
        if self.watches.finish(target, namespace) {
            self.objects.sweep(target.resource, namespace, generation, true);
        }
    }

    pub fn set_watch_state(&mut self, target: &WatchTarget, state: WatchState) {
        let before = state.is_closed().then(|| self.coverage(target));
        if self.watches.set(target, state)
            && let Some(before) = before
        {
            let everything = self.objects.begin_list();
            self.sweep(target, everything, before);
        }
    }

    /// Records whether a custom kind is installed. A kind that is installed later does not put the dashboard back into
    /// its starting state.
    pub fn discovered(&mut self, target: &WatchTarget, installed: bool) {
        if !installed {
            self.set_watch_state(target, WatchState::Absent);
        } else if self.watches.is_undiscovered(target) {
            self.set_watch_state(target, WatchState::Starting);
        }
    }

    /// Ends the loading of files. `whole` names the lists for which the files hold every item.
    pub(crate) fn freeze(&mut self, recording: Recording, whole: &[WatchTarget]) {
        whole.iter().for_each(|target| self.watches.loaded(target, target.namespace.clone()));
        (self.cluster, self.simulated) = (recording.name.clone(), recording.simulated);
        self.recording = Some(recording);
    }

    /// Returns each namespace of `target`, and whether the resource has been read there.
    fn coverage(&self, target: &WatchTarget) -> Vec<(String, bool)> {
        let names = self.objects.all_namespaces().map(|(name, _)| name).filter(|name| target.includes(name));
        names.map(|name| (name.clone(), self.watches.covers(target.resource, name))).collect()
    }

    fn sweep(&mut self, target: &WatchTarget, generation: ListGeneration, coverage_before: Vec<(String, bool)>) {
        for (name, was_covered) in coverage_before {
            let coverage_changed = self.watches.covers(target.resource, &name) != was_covered;
            self.objects.sweep(target.resource, &name, generation, coverage_changed);
        }
        self.objects.sweep_unreadable(target, generation);
    }

    /// Returns the time as of which workloads are assessed. While the data is stale, that is the time of the last
    /// contact, so that missing updates make a pod look neither broken nor recovered.
    pub(crate) fn assessed_at(&self, now: Time) -> Time {
        self.watches.stale_since().map_or(now, |current_at| current_at.max(self.objects.last_change).min(now))
    }

    /// Assesses a batch of the rows that have new evidence or an expired deadline. Returns whether anything changed.
    pub fn settle(&mut self, now: Time) -> bool {
        self.rows.expire_windows(now);
        let now = self.assessed_at(now);
        if self.recording.is_none() && self.published.is_synced() {
            self.objects.collect_garbage(now);
            self.activity.expire(now);
            self.explanations.expire(now);
        }
        if self.policy.expire(now) {
            self.rows.mark_all_changed();
        }
        for namespace in self.objects.rerouted() {
            self.explanations.needing(namespace).for_each(|key| self.rows.mark_changed(key.clone()));
        }
        let batch = self.rows.next_batch(self.objects.take_changed(), now);
        batch.iter().for_each(|key| self.assess_row(key, now));
        self.objects.repack();
        // A list counts as loaded only after its rows have been assessed.
        let mut status = self.current_status();
        if !self.rows.are_settled() && status.is_synced() {
            status.loading = self.published.loading.clone();
        }
        if status.is_synced() {
            self.activity.watched_since.get_or_insert(now);
            self.has_synced |= self.rows.are_settled();
        }
        let changed = self.rows.take_news() || status != self.published;
        self.published = status;
        changed
    }

    fn assess_row(&mut self, key: &Key, now: Time) {
        self.objects.expire_deleted_pods(&key.namespace, now);
        let watched_since = *self.activity.watched_since.get_or_insert(now);
        let mut episodes = self.activity.episodes_of(key);
        let row = self.evidence(key).zip(self.objects.namespace(&key.namespace)).map(|(evidence, namespace)| {
            let following = Following { previous: self.rows.get(key), episodes: &mut episodes, watched_since };
            Row::assess(&self.cluster, evidence, namespace, following, now)
        });
        if row.is_none() {
            episodes.end(now);
        }
        let has_recovered = row.as_ref().is_none_or(|row| row.has_recovered);
        self.investigations.drop_outdated(key, self.objects.workload(key).filter(|_| !has_recovered));
        // While the lists load, a part of a custom workload can be a row for a moment, and a row can lack its events.
        if !self.has_synced {
            episodes.forget_ended();
        }
        self.activity.put_episodes(key, row.as_ref().map(|row| row.source), episodes, now);
        let state = |row: &Row| (row.summary.health, row.summary.ready, row.summary.wanted);
        let has_changed = self.rows.get(key).map(state) != row.as_ref().map(state);
        let is_troubled = row.as_ref().is_some_and(|row| row.is_troubled);
        self.rows.replace(key, row);
        let explanation = is_troubled.then(|| self.explain(key, now)).flatten();
        self.explanations
            .replace(key, explanation, has_changed)
            .into_iter()
            .for_each(|key| self.rows.mark_changed(key));
    }

    /// Assesses a row once more, as a caller sees it who may see everything.
    fn explain(&self, key: &Key, now: Time) -> Option<Explanation> {
        let evidence = self.evidence_for(Viewer::WHOLE, key)?;
        let explanation = Explanation::of(&assess(&evidence, now));
        let hop = explanation.address.as_ref().and_then(|address| self.directory(Viewer::WHOLE).hop(key, address));
        Some(explanation.needing(hop))
    }

    /// Returns a row with what logs and other workloads add to it, as far as `viewer` may see them.
    pub(crate) fn explained_row(&self, viewer: &Viewer, row: &Summary, now: Time) -> Option<Arc<Summary>> {
        let explanation = self.explanations.get(&row.key)?;
        if *viewer == Viewer::WHOLE {
            return explanation.whole_row(&self.rows.get(&row.key)?.summary);
        }
        let assess = || Headline::of(&assess(&self.evidence_for(viewer.clone(), &row.key)?, now));
        let headline = if row.wanted < MIN_SHARED_PODS { assess() } else { explanation.remembered(viewer, assess) };
        Some(Arc::new(headline?.put_into(row)))
    }

    /// Keeps what was read for a row. The row is assessed at once, because a page may be waiting for it.
    pub fn keep_reading(&mut self, key: &Key, what: Readable, result: Result<Content, String>, now: Time) {
        self.explanations.add_reading(key, what, result, now);
        self.assess_row(key, self.assessed_at(now));
    }

    /// Returns whether there are pods to read from now.
    pub(crate) fn is_live(&self) -> bool {
        self.recording.is_none() && self.watches.is_connected()
    }

    /// Returns the evidence for a row, or `None` if `key` is not a row. It has no log, and nothing of other workloads.
    pub fn evidence(&self, key: &Key) -> Option<Evidence<'_>> {
        let mut evidence = self.objects.evidence(key, &self.watches)?;
        evidence.policy = &self.policy;
        evidence.cluster_flags = &self.cluster_flags;
        evidence.short_since = self.rows.get(key).and_then(|row| row.shortage.since());
        evidence.failing_since = self.activity.failing_since(key);
        evidence.investigations = self.investigations.of(evidence.workload).flat_map(|kept| &kept.probes).collect();
        Some(evidence)
    }

    /// Returns the evidence that `viewer` may see, or `None` if `key` is not a row that they may see.
    pub(crate) fn evidence_for<'a>(&'a self, viewer: Viewer, key: &Key) -> Option<Evidence<'a>> {
        let mut evidence = self.evidence(key)?;
        evidence.readings = self.explanations.readings(key);
        evidence.may_read_logs = viewer.may_read_logs(&key.namespace);
        if let Some(visibility) = &viewer.visibility {
            evidence = visibility.shows(key, &evidence.workload.source()).then(|| visibility.restrict(evidence))?;
        }
        evidence.directory = Some(Arc::new(self.directory(viewer)));
        Some(evidence)
    }

    pub(crate) fn keep_investigation(&mut self, key: &Key, investigation: KeptInvestigation) {
        self.investigations.keep(key, investigation).into_iter().for_each(|key| self.rows.mark_changed(key));
    }

    /// Returns the uid of every object that a row is made from.
    pub(crate) fn uids_of(&self, key: &Key) -> Vec<String> {
        let Some(evidence) = self.evidence(key) else { return Vec::new() };
        // A row that takes its template from another object has that object's uid, so its own uid is added here.
        let own =
            self.objects.namespace(&key.namespace).into_iter().flat_map(|space| space.holder_uids(&LocalKey::of(key)));
        let workloads = evidence.pod_owners.iter().chain([&evidence.workload]).map(|workload| &workload.uid);
        workloads.chain(own).chain(evidence.pods().iter().map(|observed| &observed.pod.uid)).cloned().collect()
    }

    pub fn visible_to<'a>(&'a self, visibility: &'a Visibility) -> VisibleIndex<'a> {
        VisibleIndex { index: self, visibility }
    }

    pub fn status(&self) -> ClusterStatus {
        if self.published.name.is_empty() { self.current_status() } else { self.published.clone() }
    }

    /// Returns the status, without naming any unreadable object outside `namespace`.
    pub(crate) fn status_in(&self, namespace: &str) -> ClusterStatus {
        let mut gaps = self.source_status().gaps;
        gaps.extend(gaps::unreadable(&self.objects, |_, place| place == namespace));
        ClusterStatus { gaps, ..self.status() }
    }

    fn current_status(&self) -> ClusterStatus {
        let mut status =
            ClusterStatus { name: self.cluster.clone(), simulated: self.simulated, ..self.source_status() };
        status.counters = self.counters.clone();
        status.gaps.extend(gaps::unreadable(&self.objects, |_, _| true));
        status
    }

    /// Returns the status of the watches, or of the files if the index was filled from files.
    fn source_status(&self) -> ClusterStatus {
        self.recording.as_ref().map_or_else(|| self.watches.status(), Recording::status)
    }
}
