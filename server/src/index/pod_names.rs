//! Pods by name, which is how Prometheus knows them.

use std::collections::HashSet;

use health::trend::Subject;
use health::{Evidence, Key};

use super::Index;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct PodName {
    pub namespace: String,
    pub name: String,
}

impl Index {
    pub fn probed_pod_count(&self) -> usize {
        self.probed_nodes.pod_count()
    }

    pub fn probed_pods_in(&self, namespace: &str) -> Vec<PodName> {
        named(namespace, self.namespaces.get(namespace).into_iter().flat_map(|space| space.pods().probed()))
    }

    pub fn probed_pods_of(&self, key: &Key) -> Vec<PodName> {
        named(&key.namespace, self.probed_in_row(key))
    }

    /// Has the row's open pages look again, for news that is not in the index.
    pub fn mark_changed(&mut self, key: Key) {
        self.unsettled.insert(key);
    }

    pub fn trend_subject(&self, evidence: &Evidence<'_>) -> Subject {
        let key = &evidence.workload.key;
        let neighbours = self.rows_in(&key.namespace).map(|(key, _)| key);
        let own: HashSet<&str> = evidence.pods().iter().map(|it| it.pod.name.as_str()).collect();
        let pods = self.namespaces.get(&key.namespace).into_iter().flat_map(|space| space.pods().names());
        let their_pods = pods.filter(|name| !own.contains(name));
        Subject::new(evidence, neighbours.filter(|it| *it != key), their_pods)
    }
}

fn named<'a>(namespace: &str, pods: impl Iterator<Item = &'a str>) -> Vec<PodName> {
    pods.map(|name| PodName { namespace: namespace.to_owned(), name: name.to_owned() }).collect()
}
