//! The state of each list and watch, and what they add up to: loading, live, stale or incomplete.

use std::collections::{BTreeMap, BTreeSet};

use health::Time;
use health::view::{ClusterStatus, Gap, Loading, Outage};

use super::{Resource, Resources};

/// One resource, in one namespace or in all of them.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Feed {
    pub resource: Resource,
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum FeedState {
    #[default]
    Starting,
    Live,
    /// It may be listed but not watched, so it is listed again now and then.
    Polled,
    Forbidden,
    /// Whether its CRD is installed is not known yet.
    Undiscovered,
    /// Its CRD is not installed.
    Absent,
    Broken(String),
    /// It has been broken for some time, as a CRD is when its conversion webhook is down. The rest goes on without it.
    Failing(String),
}

pub struct Feeds {
    feeds: BTreeMap<Feed, Standing>,
    connection_error: Option<String>,
    /// The last moment at which the server answered and no feed was broken.
    current_at: Option<Time>,
}

#[derive(Default)]
struct Standing {
    state: FeedState,
    progress: (u64, Option<u64>),
    loaded: bool,
    /// The one namespace that was listed, if not all.
    covered: Option<String>,
    /// The namespaces that a first list, still under way, has left behind.
    finished: BTreeSet<String>,
}

impl Feed {
    pub fn all(namespaces: &[String]) -> Vec<Feed> {
        let scopes: Vec<Option<String>> =
            if namespaces.is_empty() { vec![None] } else { namespaces.iter().cloned().map(Some).collect() };
        Resource::all()
            .flat_map(|resource| scopes.iter().map(move |scope| Feed { resource, namespace: scope.clone() }))
            .collect()
    }

    pub fn includes(&self, namespace: &str) -> bool {
        self.namespace.as_deref().is_none_or(|own| own == namespace)
    }
}

impl FeedState {
    pub fn is_closed(&self) -> bool {
        matches!(self, FeedState::Forbidden | FeedState::Absent)
    }
}

impl Standing {
    fn is_loading(&self) -> bool {
        !self.loaded && !self.state.is_closed() && !matches!(self.state, FeedState::Failing(_))
    }

    fn covers(&self, namespace: &str) -> bool {
        let listed = self.loaded && self.covered.as_deref().is_none_or(|covered| covered == namespace);
        listed || self.finished.contains(namespace)
    }
}

impl Feeds {
    pub fn new(feeds: &[Feed]) -> Self {
        let feeds = feeds.iter().map(|feed| (feed.clone(), Standing::default())).collect();
        Self { feeds, connection_error: None, current_at: None }
    }

    pub fn heard(&mut self, now: Time) {
        if self.connection_error.take().is_some() {
            tracing::info!("the cluster answers again");
        }
        if self.broken().is_none() {
            self.current_at = Some(now);
        }
    }

    /// Each watch then stays broken until it has reopened.
    pub fn lose(&mut self, error: String) {
        if self.connection_error.as_ref() != Some(&error) {
            tracing::warn!(error, "the cluster is out of touch");
        }
        for standing in self.feeds.values_mut().filter(|standing| standing.state == FeedState::Live) {
            standing.state = FeedState::Broken("catching up".to_owned());
        }
        self.connection_error = Some(error);
    }

    /// `current_at` is when the feed was last known to miss nothing, which for a stalled one is well before now.
    pub fn fall_behind(&mut self, feed: &Feed, error: String, current_at: Option<Time>) {
        // What may not be read is not stale, and does not go back to loading.
        if self.feeds.get(feed).is_some_and(|standing| standing.state == FeedState::Forbidden && !standing.loaded) {
            return;
        }
        self.set(feed, FeedState::Broken(error));
        self.current_at = self.current_at.map(|all| current_at.map_or(all, |its| its.min(all)));
    }

    pub fn count(&self) -> usize {
        self.feeds.len()
    }

    pub fn await_discovery(&mut self, feed: &Feed) {
        self.set(feed, FeedState::Undiscovered);
    }

    pub(super) fn is_undiscovered(&self, feed: &Feed) -> bool {
        self.feeds.get(feed).is_some_and(|standing| standing.state == FeedState::Undiscovered)
    }

    pub fn progress(&mut self, feed: &Feed, loaded: u64, total: Option<u64>) {
        self.feeds.entry(feed.clone()).or_default().progress = (loaded, total);
    }

    pub(super) fn loaded(&mut self, feed: &Feed, covered: Option<String>) {
        let standing = self.feeds.entry(feed.clone()).or_default();
        (standing.loaded, standing.covered) = (true, covered);
        standing.finished.clear();
    }

    /// Returns whether that is news.
    pub(super) fn finish(&mut self, feed: &Feed, namespace: &str) -> bool {
        let standing = self.feeds.entry(feed.clone()).or_default();
        standing.is_loading() && standing.finished.insert(namespace.to_owned())
    }

    /// Returns whether that is a change.
    pub(super) fn set(&mut self, feed: &Feed, state: FeedState) -> bool {
        let standing = self.feeds.entry(feed.clone()).or_default();
        if state.is_closed() {
            standing.loaded = false;
            standing.finished.clear();
        }
        std::mem::replace(&mut standing.state, state) != standing.state
    }

    /// Whether all of `resource` in `namespace` has been read.
    pub fn covers(&self, resource: Resource, namespace: &str) -> bool {
        let feeds = [None, Some(namespace.to_owned())].map(|namespace| Feed { resource, namespace });
        feeds.iter().filter_map(|feed| self.feeds.get(feed)).any(|standing| standing.covers(namespace))
    }

    /// What has been read, in the namespace that was really listed.
    pub fn listed(&self) -> Vec<Feed> {
        let loaded = self.feeds.iter().filter(|(_, standing)| standing.loaded);
        loaded.map(|(feed, standing)| Feed { resource: feed.resource, namespace: standing.covered.clone() }).collect()
    }

    /// Those of which the index may hold objects.
    pub fn open_resources(&self) -> Resources {
        self.feeds.iter().filter(|(_, standing)| !standing.state.is_closed()).map(|(feed, _)| feed.resource).collect()
    }

    pub fn is_connected(&self) -> bool {
        self.connection_error.is_none()
    }

    /// When the data was last known to be current. `None` if it is current now.
    pub(super) fn stale_since(&self) -> Option<Time> {
        let is_broken = |standing: &Standing| matches!(standing.state, FeedState::Broken(_));
        self.current_at.filter(|_| self.connection_error.is_some() || self.feeds.values().any(is_broken))
    }

    pub fn awaits(&self, resource: Resource) -> bool {
        self.feeds.iter().any(|(feed, standing)| feed.resource == resource && standing.is_loading())
    }

    fn broken(&self) -> Option<String> {
        self.feeds.iter().find_map(|(feed, standing)| match &standing.state {
            FeedState::Broken(error) => Some(format!("{}: {error}", feed.resource.label())),
            _ => None,
        })
    }

    pub(super) fn status(&self) -> ClusterStatus {
        let data_from = self.current_at.filter(|_| self.feeds.values().any(|standing| standing.loaded));
        let error = self.connection_error.clone().or_else(|| self.broken());
        let mut namespaces: Vec<String> = self.feeds.keys().filter_map(|feed| feed.namespace.clone()).collect();
        namespaces.extend(self.only_namespace().cloned());
        namespaces.sort();
        namespaces.dedup();
        ClusterStatus {
            namespaces,
            loading: self.loading(),
            outage: error.map(|error| Outage { error, data_from }),
            gaps: self.gaps(),
            ..Default::default()
        }
    }

    fn loading(&self) -> Vec<Loading> {
        let mut by_resource: BTreeMap<Resource, (u64, Option<u64>)> = BTreeMap::new();
        for (feed, standing) in self.feeds.iter().filter(|(feed, it)| it.is_loading() && !self.is_undiscovered(feed)) {
            let (loaded, total) = by_resource.entry(feed.resource).or_insert((0, Some(0)));
            *loaded += standing.progress.0;
            *total = total.zip(standing.progress.1).map(|(sum, more)| sum + more);
        }
        let discovering = self.feeds.values().any(|standing| standing.state == FeedState::Undiscovered);
        by_resource
            .into_iter()
            .map(|(resource, (loaded, total))| Loading { resource: resource.label(), loaded, total })
            .chain(discovering.then(|| Loading { resource: "installed kinds".to_owned(), loaded: 0, total: None }))
            .collect()
    }

    /// The namespace that every readable feed had to fall back to.
    fn only_namespace(&self) -> Option<&String> {
        let mut readable = self.feeds.iter().filter(|(feed, standing)| feed.namespace.is_none() && standing.loaded);
        let first = readable.next()?.1.covered.as_ref();
        first.filter(|_| readable.all(|(_, standing)| standing.covered.is_some()))
    }

    /// One sentence for each resource.
    fn failing(&self) -> impl Iterator<Item = String> {
        let errors = self.feeds.iter().filter_map(|(feed, standing)| match &standing.state {
            FeedState::Failing(error) => Some((feed.resource, error)),
            _ => None,
        });
        errors.collect::<BTreeMap<_, _>>().into_iter().map(|(resource, error)| {
            format!("{} cannot be read, so they may be missing or stale: {error}.", resource.label())
        })
    }

    fn gaps(&self) -> Vec<Gap> {
        if self.feeds.values().all(|standing| standing.state.is_closed()) {
            let message = "You may not list any workloads, pods or events here. If you have rights in a namespace, name it with -n.";
            return vec![Gap { message: message.to_owned() }];
        }
        let only = self.only_namespace();
        // Feeds that lack the same thing in the same place share a sentence.
        let mut sentences: BTreeMap<(&str, String), Vec<String>> = BTreeMap::new();
        for (feed, standing) in &self.feeds {
            let place = feed.namespace.as_ref().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
            let loss = feed.resource.loss();
            let sentence = match (&standing.state, &standing.covered) {
                (FeedState::Forbidden, _) => ("list", format!("{place}, so {loss}")),
                (FeedState::Polled, _) => ("watch", format!("{place}, so they are refreshed only every 20 s")),
                (_, Some(covered)) if feed.namespace.is_none() && only.is_none() => {
                    ("list", format!(" outside {covered}, so elsewhere {loss}"))
                }
                _ => continue,
            };
            sentences.entry(sentence).or_default().push(feed.resource.label());
        }
        let narrowed = only.map(|namespace| {
            format!("You may not list all namespaces, so only {namespace} is shown. Name others with -n.")
        });
        let others = sentences
            .into_iter()
            .map(|((verb, rest), resources)| format!("You may not {verb} {}{rest}.", resources.join(", ")));
        narrowed.into_iter().chain(others).chain(self.failing()).map(|message| Gap { message }).collect()
    }
}
