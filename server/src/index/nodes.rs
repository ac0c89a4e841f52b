//! The nodes that run probes, and what their kubelets have counted. Nodes are known only through their pods.

use std::collections::HashMap;
use std::net::IpAddr;

use health::counters::{Reading, Scrape};
use health::pod::Phase;
use health::{Health, Key, Pod, ProbeKind, Time};

use super::{Index, Row};

/// New counts reach a row a second later for each so many pods, or a DaemonSet would be assessed for every node.
const PODS_PER_SECOND: u32 = 100;
/// Mere passes have a healthy row assessed no sooner than keeps the whole fleet to this many a second.
const ROUTINE_ROWS_PER_SECOND: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub name: String,
    pub address: Option<IpAddr>,
}

impl Index {
    pub fn probed_nodes(&self) -> Vec<Node> {
        nodes_of(self.namespaces.values().flat_map(|space| space.pods()))
    }

    pub fn probed_nodes_of(&self, key: &Key) -> Vec<Node> {
        self.evidence(key).map(|evidence| nodes_of(evidence.pods().iter().map(|it| it.pod))).unwrap_or_default()
    }

    /// A scrape covers every namespace. What is not watched, or does not run on `node`, is passed over.
    pub fn record(&mut self, node: &str, scrape: &Scrape<'_>, reading: Reading) {
        let rest = i64::try_from(self.rows.len() / ROUTINE_ROWS_PER_SECOND).unwrap_or(i64::MAX);
        for (namespace, pod, series) in scrape.pods() {
            let row = self.namespaces.get_mut(namespace).and_then(|space| space.record(node, pod, series, reading));
            let Some((key, is_routine)) = row.map(|(local, it)| (local.key(namespace), it)) else { continue };
            let rests = |row: &Row| row.summary.health == Health::Healthy && reading.at < row.assessed_at + rest;
            if is_routine && rest > 0 && self.rows.get(&key).is_some_and(rests) {
                continue;
            }
            match i64::from(self.rows.get(&key).map_or(0, |row| row.summary.wanted / PODS_PER_SECOND)) {
                0 => self.unsettled.insert(key),
                step => self.deadlines.insert((Time(reading.at.0 / step * step) + step, key)),
            };
        }
    }
}

fn nodes_of<'a>(pods: impl Iterator<Item = &'a Pod>) -> Vec<Node> {
    let mut addresses: HashMap<&str, Option<IpAddr>> = HashMap::new();
    for pod in pods.filter(|pod| is_probed(pod)) {
        if let Some(name) = &pod.node {
            let address = addresses.entry(name).or_default();
            *address = address.or(pod.host_address);
        }
    }
    addresses.into_iter().map(|(name, address)| Node { name: name.to_owned(), address }).collect()
}

/// A pending pod counts, since a sidecar's startup probe can be what holds it back.
pub(super) fn is_probed(pod: &Pod) -> bool {
    let mut containers = pod.template.containers.iter();
    matches!(pod.phase, Phase::Running | Phase::Pending)
        && !pod.stale
        && containers.any(|container| ProbeKind::ALL.into_iter().any(|kind| container.probe(kind).is_some()))
}
