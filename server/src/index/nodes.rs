//! Tracks the nodes that run probes. Nodes are known only through their pods.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use health::model::pod::Phase;
use health::{Container, Key, Pod};

use super::{Index, Namespace};

/// What a reading adds to one pod's memory.
pub(super) enum CounterUpdate {
    FirstCounts,
    /// The reading adds only passes, for probes that had passed before.
    MorePasses,
    Other,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Node {
    pub name: String,
    pub address: Option<IpAddr>,
}

/// One shared copy of each node, held by the pods that it probes. So nodes can be listed without unpacking a pod.
#[derive(Default)]
pub struct ProbedNodes(HashSet<Arc<Node>>);

impl ProbedNodes {
    pub(crate) fn share(&mut self, pod: &Pod) -> Option<Arc<Node>> {
        let node = probed_node(pod)?;
        self.0.get(&node).cloned().or_else(|| {
            let node = Arc::new(node);
            self.0.insert(node.clone());
            Some(node)
        })
    }

    pub(crate) fn sweep(&mut self) {
        self.0.retain(|node| pods_on(node) > 0);
    }

    pub fn all(&self) -> Vec<Node> {
        merge(self.0.iter().filter(|node| pods_on(node) > 0).map(Arc::as_ref))
    }

    pub fn pod_count(&self) -> usize {
        self.0.iter().map(pods_on).sum()
    }
}

fn pods_on(node: &Arc<Node>) -> usize {
    Arc::strong_count(node) - 1
}

pub fn probed_nodes_of(index: &Index, key: &Key) -> Vec<Node> {
    let Some(pods) = index.objects.namespace(&key.namespace).map(Namespace::pods) else { return Vec::new() };
    merge(index.rows.probed_pods(key).filter_map(|name| Some(pods.probed_node(name)?.1)))
}

/// Merges the entries of each node. A pod can have a node name before it has that node's address.
fn merge<'a>(nodes: impl Iterator<Item = &'a Node>) -> Vec<Node> {
    let mut addresses: HashMap<&str, Option<IpAddr>> = HashMap::new();
    for node in nodes {
        let address = addresses.entry(&node.name).or_default();
        *address = address.or(node.address);
    }
    addresses.into_iter().map(|(name, address)| Node { name: name.to_owned(), address }).collect()
}

/// Returns the node that runs the pod's probes. A pending pod counts, because it may be waiting for a sidecar's startup
/// probe.
fn probed_node(pod: &Pod) -> Option<Node> {
    let is_probed = matches!(pod.phase, Phase::Running | Phase::Pending)
        && !pod.stale
        && pod.template.containers.iter().any(Container::has_probe);
    Some(Node { name: pod.node.clone().filter(|_| is_probed)?, address: pod.host_address })
}
