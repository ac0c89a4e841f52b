//! Tracks the state of each list and watch, and the overall status: loading, live, stale or incomplete.

use std::collections::{BTreeMap, BTreeSet};

use health::Time;
use health::view::{ClusterStatus, Loading, Outage};

use super::gaps::{Grantee, Restriction, WatchGap};
use super::{Resource, Resources};

/// One resource, in one namespace or in all of them.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct WatchTarget {
    pub resource: Resource,
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum WatchState {
    #[default]
    Starting,
    Live,
    /// The resource may be listed but not watched, so it is listed again periodically.
    Polled,
    Forbidden,
    /// It is not known yet whether the kind's CRD is installed.
    Undiscovered,
    /// The kind's CRD is not installed.
    Absent,
    Broken(String),
    /// The watch has been broken for some time, as when a CRD's conversion webhook is down. The other watches continue.
    Failing(String),
}

pub struct Watches {
    watches: BTreeMap<WatchTarget, WatchStatus>,
    connection_error: Option<String>,
    is_awaiting_login: bool,
    /// The last moment at which the server answered and no watch was broken.
    current_at: Option<Time>,
}

#[derive(Default)]
struct WatchStatus {
    state: WatchState,
    progress: (u64, Option<u64>),
    loaded: bool,
    /// The one namespace that was listed, or `None` for all namespaces.
    covered: Option<String>,
    /// The namespaces that the first list has already delivered in full, while that list is still running.
    finished: BTreeSet<String>,
}

impl WatchTarget {
    pub fn all(namespaces: &[String]) -> Vec<WatchTarget> {
        let scopes: Vec<Option<String>> =
            if namespaces.is_empty() { vec![None] } else { namespaces.iter().cloned().map(Some).collect() };
        Resource::all()
            .flat_map(|resource| scopes.iter().map(move |scope| WatchTarget { resource, namespace: scope.clone() }))
            .collect()
    }

    pub(crate) fn includes(&self, namespace: &str) -> bool {
        self.namespace.as_deref().is_none_or(|own| own == namespace)
    }
}

impl WatchState {
    pub(crate) fn is_closed(&self) -> bool {
        matches!(self, WatchState::Forbidden | WatchState::Absent)
    }
}

impl WatchStatus {
    fn is_loading(&self) -> bool {
        !self.loaded && !self.state.is_closed() && !matches!(self.state, WatchState::Failing(_))
    }

    fn covers(&self, namespace: &str) -> bool {
        let listed = self.loaded && self.covered.as_deref().is_none_or(|covered| covered == namespace);
        listed || self.finished.contains(namespace)
    }
}

impl Watches {
    pub(crate) fn new(watches: &[WatchTarget]) -> Self {
        let watches = watches.iter().map(|target| (target.clone(), WatchStatus::default())).collect();
        Self { watches, connection_error: None, is_awaiting_login: false, current_at: None }
    }

    pub fn heard(&mut self, now: Time) {
        self.is_awaiting_login = false;
        if self.connection_error.take().is_some() {
            tracing::info!("the cluster answers again");
        }
        if self.broken().is_none() {
            self.current_at = Some(now);
        }
    }

    /// Records that the connection is lost. Each watch then counts as broken until it has reopened.
    pub fn lose(&mut self, error: String) {
        if self.connection_error.as_ref() != Some(&error) {
            tracing::warn!(error, "the cluster is out of touch");
        }
        for status in self.watches.values_mut().filter(|status| status.state == WatchState::Live) {
            status.state = WatchState::Broken("catching up".to_owned());
        }
        self.connection_error = Some(error);
        self.is_awaiting_login = false;
    }

    /// Records that a login plugin has not answered yet. `message` holds its output, such as a sign-in link.
    pub(crate) fn await_login(&mut self, message: String) {
        self.lose(message);
        self.is_awaiting_login = true;
    }

    /// Marks a watch as broken. `current_at` is when it was last up to date, which is long ago for a stalled watch.
    pub(crate) fn fall_behind(&mut self, target: &WatchTarget, error: String, current_at: Option<Time>) {
        // A forbidden resource is not stale, and must not go back to loading.
        if self.watches.get(target).is_some_and(|status| status.state == WatchState::Forbidden && !status.loaded) {
            return;
        }
        self.set(target, WatchState::Broken(error));
        self.current_at = self.current_at.map(|all| current_at.map_or(all, |its| its.min(all)));
    }

    pub(crate) fn count(&self) -> usize {
        self.watches.len()
    }

    pub(crate) fn await_discovery(&mut self, target: &WatchTarget) {
        self.set(target, WatchState::Undiscovered);
    }

    pub(super) fn is_undiscovered(&self, target: &WatchTarget) -> bool {
        self.watches.get(target).is_some_and(|status| status.state == WatchState::Undiscovered)
    }

    pub(crate) fn progress(&mut self, target: &WatchTarget, loaded: u64, total: Option<u64>) {
        self.watches.entry(target.clone()).or_default().progress = (loaded, total);
    }

    pub(super) fn loaded(&mut self, target: &WatchTarget, covered: Option<String>) {
        let status = self.watches.entry(target.clone()).or_default();
        (status.loaded, status.covered) = (true, covered);
        status.finished.clear();
    }

    /// Marks `namespace` as complete in a list that is still loading. Returns whether it was newly marked.
    pub(super) fn finish(&mut self, target: &WatchTarget, namespace: &str) -> bool {
        let status = self.watches.entry(target.clone()).or_default();
        status.is_loading() && status.finished.insert(namespace.to_owned())
    }

    /// Sets the state of a watch. Returns whether the state changed.
    pub(super) fn set(&mut self, target: &WatchTarget, state: WatchState) -> bool {
        let status = self.watches.entry(target.clone()).or_default();
        if state.is_closed() {
            status.loaded = false;
            status.finished.clear();
        }
        std::mem::replace(&mut status.state, state) != status.state
    }

    /// Returns whether all of `resource` in `namespace` has been read.
    pub(crate) fn covers(&self, resource: Resource, namespace: &str) -> bool {
        let watches = [None, Some(namespace.to_owned())].map(|namespace| WatchTarget { resource, namespace });
        watches.iter().filter_map(|target| self.watches.get(target)).any(|status| status.covers(namespace))
    }

    /// Returns the loaded lists, each with the namespace that was really listed.
    pub(crate) fn listed(&self) -> Vec<WatchTarget> {
        let loaded = self.watches.iter().filter(|(_, status)| status.loaded);
        loaded
            .map(|(target, status)| WatchTarget { resource: target.resource, namespace: status.covered.clone() })
            .collect()
    }

    /// Returns the resources of which the index may hold objects.
    pub(crate) fn open_resources(&self) -> Resources {
        self.watches.iter().filter(|(_, status)| !status.state.is_closed()).map(|(target, _)| target.resource).collect()
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.connection_error.is_none()
    }

    /// Returns when the data was last known to be current, or `None` if it is current now.
    pub(super) fn stale_since(&self) -> Option<Time> {
        let is_broken = |status: &WatchStatus| matches!(status.state, WatchState::Broken(_));
        self.current_at.filter(|_| self.connection_error.is_some() || self.watches.values().any(is_broken))
    }

    pub(crate) fn awaits(&self, resource: Resource) -> bool {
        self.watches.iter().any(|(target, status)| target.resource == resource && status.is_loading())
    }

    fn broken(&self) -> Option<String> {
        self.watches.iter().find_map(|(target, status)| match &status.state {
            WatchState::Broken(error) => Some(format!("{}: {error}", target.resource.label())),
            _ => None,
        })
    }

    pub(super) fn status(&self) -> ClusterStatus {
        let data_from = self.current_at.filter(|_| self.watches.values().any(|status| status.loaded));
        let error = self.connection_error.clone().or_else(|| self.broken());
        let mut namespaces: Vec<String> = self.watches.keys().filter_map(|target| target.namespace.clone()).collect();
        namespaces.extend(self.only_namespace().cloned());
        namespaces.sort();
        namespaces.dedup();
        ClusterStatus {
            namespaces,
            loading: self.loading(),
            outage: error.map(|error| Outage { error, data_from, is_awaiting_login: self.is_awaiting_login }),
            gaps: self.gaps().iter().map(|gap| gap.describe(Grantee::Reader)).collect(),
            ..Default::default()
        }
    }

    fn loading(&self) -> Vec<Loading> {
        let mut by_resource: BTreeMap<Resource, (u64, Option<u64>)> = BTreeMap::new();
        for (target, status) in
            self.watches.iter().filter(|(target, status)| status.is_loading() && !self.is_undiscovered(target))
        {
            let (loaded, total) = by_resource.entry(target.resource).or_insert((0, Some(0)));
            *loaded += status.progress.0;
            *total = total.zip(status.progress.1).map(|(sum, more)| sum + more);
        }
        let discovering = self.watches.values().any(|status| status.state == WatchState::Undiscovered);
        by_resource
            .into_iter()
            .map(|(resource, (loaded, total))| Loading { resource: resource.label(), loaded, total })
            .chain(discovering.then(|| Loading { resource: "installed kinds".to_owned(), loaded: 0, total: None }))
            .collect()
    }

    /// Returns the namespace that every readable watch had to fall back to, if they all did.
    fn only_namespace(&self) -> Option<&String> {
        let mut readable = self.watches.iter().filter(|(target, status)| target.namespace.is_none() && status.loaded);
        let first = readable.next()?.1.covered.as_ref();
        first.filter(|_| readable.all(|(_, status)| status.covered.is_some()))
    }

    pub(super) fn gaps(&self) -> Vec<WatchGap> {
        if self.watches.values().all(|status| status.state.is_closed()) {
            return vec![WatchGap::NothingListable];
        }
        let only = self.only_namespace();
        let mut restricted: BTreeMap<Restriction, Vec<Resource>> = BTreeMap::new();
        let mut failing = BTreeMap::new();
        for (target, status) in &self.watches {
            if let WatchState::Failing(error) = &status.state {
                failing.insert(target.resource, error.clone());
            }
            let loss = target.resource.loss();
            let restriction = match (&status.state, &status.covered) {
                (WatchState::Forbidden, _) => Restriction::NoList { namespace: target.namespace.clone(), loss },
                (WatchState::Polled, _) => Restriction::NoWatch { namespace: target.namespace.clone() },
                (_, Some(covered)) if target.namespace.is_none() && only.is_none() => {
                    Restriction::ListOnlyIn { namespace: covered.clone(), loss }
                }
                _ => continue,
            };
            restricted.entry(restriction).or_default().push(target.resource);
        }
        let restricted =
            restricted.into_iter().map(|(restriction, resources)| WatchGap::Restricted { restriction, resources });
        let failing = failing.into_iter().map(|(resource, error)| WatchGap::Failing { resource, error });
        only.cloned().map(WatchGap::OnlyNamespace).into_iter().chain(restricted).chain(failing).collect()
    }
}
