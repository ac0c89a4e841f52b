//! The nodes that run probes, and what their kubelets have counted. Nodes are known only through their pods.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use health::history::counters::{Reading, Scrape};
use health::model::pod::Phase;
use health::{Health, Key, Pod, ProbeKind, Time};

use super::{Index, Namespace, Row};

/// New counts reach a row a second later for each so many pods, or a DaemonSet would be assessed for every node.
const PODS_PER_SECOND: u32 = 100;
/// Mere passes have a healthy row assessed no sooner than keeps the whole fleet to this many a second.
const ROUTINE_ROWS_PER_SECOND: usize = 200;
/// Seconds for which a resting row gathers its other pods' first counts, or the first sweep would assess it for each pod.
const MAX_GATHERING_SECONDS: i64 = 10;

/// What a reading adds to one pod's history.
pub(super) enum CounterUpdate {
    FirstCounts,
    /// Of probes that had passed before.
    MorePasses,
    Other,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Node {
    pub name: String,
    pub address: Option<IpAddr>,
}

/// One copy of each node, which the pods that it probes hold. So the nodes are known without unpacking a pod.
#[derive(Default)]
pub(super) struct ProbedNodes(HashSet<Arc<Node>>);

impl ProbedNodes {
    pub fn share(&mut self, pod: &Pod) -> Option<Arc<Node>> {
        let node = probed_node(pod)?;
        self.0.get(&node).cloned().or_else(|| {
            let node = Arc::new(node);
            self.0.insert(node.clone());
            Some(node)
        })
    }

    pub fn sweep(&mut self) {
        self.0.retain(|node| pods_on(node) > 0);
    }

    pub fn pod_count(&self) -> usize {
        self.0.iter().map(pods_on).sum()
    }
}

fn pods_on(node: &Arc<Node>) -> usize {
    Arc::strong_count(node) - 1
}

impl Index {
    pub fn probed_nodes(&self) -> Vec<Node> {
        merge(self.probed_nodes.0.iter().filter(|node| pods_on(node) > 0).map(Arc::as_ref))
    }

    pub fn probed_nodes_of(&self, key: &Key) -> Vec<Node> {
        let Some(pods) = self.namespaces.get(&key.namespace).map(Namespace::pods) else { return Vec::new() };
        merge(self.probed_in_row(key).filter_map(|name| Some(pods.probed_node(name)?.1)))
    }

    /// A scrape covers every namespace. What is not watched, or does not run on `node`, is passed over.
    pub fn record(&mut self, node: &str, scrape: &Scrape<'_>, reading: Reading) {
        let rest = i64::try_from(self.rows.len() / ROUTINE_ROWS_PER_SECOND).unwrap_or(i64::MAX);
        for (namespace, pod, series) in scrape.pods() {
            let row = self.namespaces.get_mut(namespace).and_then(|space| space.record(node, pod, series, reading));
            let Some((key, news)) = row.map(|(local, news)| (local.key(namespace), news)) else { continue };
            let row = self.rows.get(&key);
            let resting =
                row.filter(|row| row.summary.health == Health::Healthy && reading.at < row.assessed_at + rest);
            let has_counts = |row: &Row| row.summary.probes.iter().any(|(_, probe)| probe.passed.is_some());
            let gathering = match (news, resting) {
                (CounterUpdate::MorePasses, Some(_)) if rest > 0 => continue,
                (CounterUpdate::FirstCounts, Some(row)) if has_counts(row) => rest.min(MAX_GATHERING_SECONDS),
                _ => 0,
            };
            match i64::from(row.map_or(0, |row| row.summary.wanted / PODS_PER_SECOND)).max(gathering) {
                0 => self.unsettled.insert(key),
                step => self.deadlines.insert((Time(reading.at.0 / step * step) + step, key)),
            };
        }
    }
}

/// A pod can have a node before it has that node's address.
fn merge<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<Node> {
    let mut addresses: HashMap<&str, Option<IpAddr>> = HashMap::new();
    for node in nodes {
        let address = addresses.entry(&node.name).or_default();
        *address = address.or(node.address);
    }
    addresses.into_iter().map(|(name, address)| Node { name: name.to_owned(), address }).collect()
}

/// The node that runs the pod's probes. A pending pod counts, since a sidecar's startup probe can be what holds it back.
fn probed_node(pod: &Pod) -> Option<Node> {
    let mut containers = pod.template.containers.iter();
    let is_probed = matches!(pod.phase, Phase::Running | Phase::Pending)
        && !pod.stale
        && containers.any(|container| ProbeKind::ALL.into_iter().any(|kind| container.probe(kind).is_some()));
    Some(Node { name: pod.node.clone().filter(|_| is_probed)?, address: pod.host_address })
}
