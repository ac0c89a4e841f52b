//! Pods by name, which is how Prometheus knows them.

use std::collections::HashSet;

use health::trend::Subject;
use health::{Evidence, Key, Kind, Pod};

use super::Index;
use super::nodes::is_probed;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct PodName {
    pub namespace: String,
    pub name: String,
}

impl Index {
    pub fn probed_pod_count(&self) -> usize {
        self.namespaces.values().flat_map(|space| space.pods()).filter(|pod| is_counted(pod)).count()
    }

    pub fn probed_pods_in(&self, namespace: &str) -> Vec<PodName> {
        named(namespace, self.namespaces.get(namespace).into_iter().flat_map(|space| space.pods()))
    }

    pub fn probed_pods_of(&self, key: &Key) -> Vec<PodName> {
        self.evidence(key).map(|it| named(&key.namespace, it.pods().iter().map(|it| it.pod))).unwrap_or_default()
    }

    /// Has the row's open pages look again, for news that is not in the index.
    pub fn revisit(&mut self, key: Key) {
        self.unsettled.insert(key);
    }

    pub fn trend_subject(&self, evidence: &Evidence<'_>) -> Subject {
        let key = &evidence.workload.key;
        let first = Key { namespace: key.namespace.clone(), kind: Kind::ALL[0], name: String::new() };
        let neighbours = self.rows.range(first..).map(|(key, _)| key).take_while(|it| it.namespace == key.namespace);
        let own: HashSet<&str> = evidence.pods().iter().map(|it| it.pod.name.as_str()).collect();
        let pods = self.namespaces.get(&key.namespace).into_iter().flat_map(|space| space.pods());
        let their_pods = pods.map(|pod| pod.name.as_str()).filter(|name| !own.contains(name));
        Subject::new(evidence, neighbours.filter(|it| *it != key), their_pods)
    }
}

fn is_counted(pod: &Pod) -> bool {
    pod.node.is_some() && is_probed(pod)
}

fn named<'a>(namespace: &str, pods: impl Iterator<Item = &'a Pod>) -> Vec<PodName> {
    let name = |pod: &Pod| PodName { namespace: namespace.to_owned(), name: pod.name.clone() };
    pods.filter(|pod| is_counted(pod)).map(name).collect()
}
